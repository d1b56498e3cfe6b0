/* Workers go through phases together, at a barrier. */
#ifndef LATCHES_PHASES_H
#define LATCHES_PHASES_H

#include "events.h"
#include "storage/barrier.h"
#include "workload.h"

LC_FLAG(dynamic, false, "workers attach to the barrier when they like, and may detach early");

LC_PROPERTY("early-release", "a worker leaves a phase in which another is still at work");
LC_PROPERTY("election", "a phase that was waited for does not elect exactly one worker");
LC_PATH("not-elected", "another worker was elected");
LC_PATH("saw-result", "a worker read what the last phase's elected worker wrote");
LC_PATH("joined-late", "a worker attached after the first phase");
LC_PATH("left-early", "a worker detached before the last phase");

static Barrier* barrier;
/* These are by phase. The elected worker writes with no lock, so the barrier must order it. */
static int* elected;
static int* at_work;
static int* waited_for;

static int count_at_work(int phase, int change) {
  return __atomic_add_fetch(&at_work[phase], change, __ATOMIC_RELAXED);
}

static void finish_phase(int phase) {
  __atomic_fetch_or(&waited_for[phase], 1, __ATOMIC_RELAXED);
  if (BarrierArriveAndWait(barrier, 0)) {
    elected[phase]++;
  } else {
    lc_reached("not-elected");
  }
  lc_require(count_at_work(phase, 0) == 0, "early-release",
             "a worker leaves the barrier before phase %d is over", phase);
  lc_require(BarrierPhase(barrier) == phase + 1, "early-release", "the phase is not %d", phase + 1);
  if (phase > 0 && elected[phase - 1] > 0) lc_reached("saw-result");
}

static void static_worker(void) {
  for (int phase = 0; phase < rounds; phase++) {
    count_at_work(phase, -1);
    finish_phase(phase);
  }
}

static bool maybe_leave(void) {
  const int way = lc_choose(3, "stays, detaches, or arrives and detaches");
  if (way == 1) BarrierDetach(barrier);
  if (way == 2) BarrierArriveAndDetach(barrier);
  if (way > 0) lc_reached("left-early");
  return way > 0;
}

static void dynamic_worker(void) {
  int phase = BarrierAttach(barrier);
  if (phase > 0) lc_reached("joined-late");
  const int attached = BarrierParticipants(barrier);
  lc_require(attached >= 1 && attached <= processes, "assertion",
             "the barrier counts %d participants", attached);
  for (; phase < rounds; phase++) {
    count_at_work(phase, 1);
    count_at_work(phase, -1);
    if (maybe_leave()) return;
    finish_phase(phase);
  }
  if (BarrierArriveAndDetachExceptLast(barrier)) BarrierDetach(barrier);
}

static void check_phases(void) {
  for (int phase = 0; phase < rounds; phase++) {
    lc_require(elected[phase] == waited_for[phase], "election", "phase %d elects %d workers", phase,
               elected[phase]);
  }
  lc_require(barrier->participants == (dynamic ? 0 : processes) && barrier->arrived == 0,
             "assertion", "the barrier ends with %d attached and %d arrived", barrier->participants,
             barrier->arrived);
  require_nobody_listed(&barrier->condition_variable);
}

static void set_up_phases(void) {
  if (interrupts) lc_refuse("interrupts", "a barrier has no way out for a worker that has arrived");
  barrier = lc_shared(sizeof *barrier, "barrier");
  elected = lc_shared(rounds * sizeof *elected, "elected");
  at_work = lc_ghost(rounds * sizeof *at_work, "at_work");
  waited_for = lc_ghost(rounds * sizeof *waited_for, "waited_for");
  for (int phase = 0; !dynamic && phase < rounds; phase++) at_work[phase] = processes;
  BarrierInit(barrier, dynamic ? 0 : processes);
  lc_processes("worker", processes, start, dynamic ? dynamic_worker : static_worker);
  lc_at_end(check_phases);
}

#endif
