/* ProcSignalBarrier: procsignal.c, on PostgreSQL's own condition variables and latches. */
#include "storage/ipc/procsignal.c"

#include "postgres_harness.h"

#include "full_barriers.h"
#include "settings.h"
#include "storage/proclist.h"
#include "versions.h"

LC_HARNESS("harnesses/signal-barrier", "Every process absorbs a barrier before its wait ends");

LC_INTEGER(emitters, 1, 1, 3, "how many processes change a setting, emit a barrier and wait");
LC_INTEGER(barriers, 1, 1, 2, "how many barriers each emits");
LC_FLAG(overlap, false, "an emitter emits all its barriers before it waits for any");
LC_FLAG(own_slot, true, "an emitter has a slot, and absorbs barriers too");
LC_FLAG(cancels, false, "an emitter first tries a wrong cancel key on the last process");
LC_INTEGER(workers, 1, 0, 3, "how many have a slot from the start, and keep it");
LC_INTEGER(leavers, 0, 0, 2, "how many have a slot from the start, and give it up");
LC_INTEGER(joiners, 0, 0, 2, "how many take a slot while others run");
LC_FLAG(reuse, false, "each joiner takes the slot that a leaver has given up");
LC_FLAG(returns, false, "a leaver takes its slot again, as a new process would");
LC_FLAG(excuse_late_pid, false,
        "a joiner looks for a barrier unasked, if its release can miss one");
LC_INTEGER(failures, 0, 0, 2, "how often a process may put a barrier off, or raise an ERROR in it");

LC_PROPERTY("left-pending", "a process has come to rest, and its slot is behind the last barrier");
LC_PROPERTY("left-listed", "a process that has stopped waiting is on a slot's list of waiters");

LC_PATH("absorbed", "a process absorbs a barrier");
LC_PATH("waited", "an emitter waits on a slot's condition variable");
LC_PATH("put-off", "a process cannot absorb a barrier yet");
LC_PATH("raised", "absorbing a barrier raises an ERROR");
LC_PATH("joined", "a process takes a slot while others run");
LC_PATH("left", "a process gives up its slot");

#define ABSORB_ERROR "the barrier could not be absorbed"

static int processes, slots;
static int my_number, my_slot;
static int failures_so_far;
static bool is_waiting;
static int* vacancies; /* a semaphore for each slot */
static pg_on_exit_callback give_up_slot;
static Datum give_up_argument;

void LC_STAND_IN(on_shmem_exit)(pg_on_exit_callback callback, Datum argument) {
  give_up_slot = callback;
  give_up_argument = argument;
}

void LC_STAND_IN(ProcessInterrupts)(void) {
  if (InterruptHoldoffCount > 0 || CritSectionCount > 0) return;
  InterruptPending = false;
  if (ProcSignalBarrierPending) ProcessProcSignalBarrier();
}

bool LC_AROUND(ConditionVariableTimedSleep)(ConditionVariable* variable, long limit, uint32 event) {
  lc_reached("waited");
  restart_clock();
  return LC_INNER(ConditionVariableTimedSleep)(variable, limit, event);
}

static bool absorb(int kind) {
  if (failures_so_far < failures && lc_maybe("fails to absorb the barrier")) {
    failures_so_far++;
    /* A waiter that puts its own barrier off tries again only when its sleep times out. */
    if ((is_waiting && !timeouts) || lc_maybe("raises an ERROR")) elog(ERROR, ABSORB_ERROR);
    lc_reached("put-off");
    return false;
  }
  load_setting(kind);
  lc_reached("absorbed");
  return true;
}

/* Checks for interrupts, and then waits for that generation unless it is 0. False after an ERROR.
 */
static bool run_step(uint64 generation) {
  volatile bool finished = false;
  PG_TRY();
  {
    CHECK_FOR_INTERRUPTS();
    if (generation > 0) WaitForProcSignalBarrier(generation);
    finished = true;
  }
  PG_CATCH();
  {
    if (!error_was(ABSORB_ERROR)) PG_RE_THROW();
    ConditionVariableCancelSleep();
    lc_reached("raised");
  }
  PG_END_TRY();
  return finished;
}

static void work(void) {
  for (;;) {
    use_resources();
    if (!run_step(0) || InterruptPending) continue;
    use_resources();
    lc_resting(true);
    WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, -1, 0);
    lc_resting(false);
    ResetLatch(MyLatch);
  }
}

typedef struct {
  int kind, old;
  uint64 generation;
} Change;

static Change announce_change(int round) {
  Change change = {.kind = (my_number + round) % kinds};
  change.old = change_setting(change.kind);
  change.generation = EmitProcSignalBarrier(barrier_types[change.kind]);
  return change;
}

static void finish_change(const Change* change) {
  is_waiting = true;
  while (!run_step(change->generation)) continue;
  is_waiting = false;
  remove_resource(change->kind, change->old);
}

static void emitter(void) {
  Change changes[MOST_CHANGES];
  if (cancels) try_wrong_cancel_key(FIRST_PID + processes - 1);
  for (int round = 0; round < barriers; round++) {
    changes[round] = announce_change(round);
    if (!overlap) finish_change(&changes[round]);
  }
  for (int round = 0; overlap && round < barriers; round++) finish_change(&changes[round]);
  if (own_slot) work();
}

static void leaver(void) {
  use_resources();
  if (lc_maybe("checks for interrupts before it exits")) run_step(0);
  pg_memory_barrier();
  give_up_slot(0, give_up_argument);
  lc_reached("left");
  if (reuse) lc_semaphore_post(&vacancies[my_slot]);
}

static void join(void) {
  take_slot(my_slot);
  load_settings();
}

static void joiner(void) {
  if (reuse) lc_semaphore_wait(&vacancies[my_slot]);
  join();
  if (excuse_late_pid && SHOWS_PID_LATE) {
    pg_memory_barrier();
    HandleProcSignalBarrierInterrupt();
  }
  lc_reached("joined");
  work();
}

/* This reuses a slot with no third process. */
static void returner(void) {
  leaver();
  joiner();
}

static void start(int number) {
  become_backend(number);
  own_latch();
  const bool joins_later = number >= processes - joiners;
  my_number = number;
  my_slot = number - (own_slot ? 0 : emitters) - (joins_later && reuse ? leavers : 0);
  if (my_slot >= 0 && !joins_later) join();
}

static void check_end(void) {
  const uint64 last = pg_atomic_read_u64(&ProcSignal->psh_barrierGeneration);
  for (int slot = 0; slot < slots; slot++) {
    lc_require(pg_atomic_read_u64(&ProcSignal->psh_slot[slot].pss_barrierGeneration) >= last,
               "left-pending", "slot %d is behind", slot);
    lc_require(proclist_is_empty(&ProcSignal->psh_slot[slot].pss_barrierCV.wakeup), "left-listed",
               "slot %d has a waiter", slot);
  }
}

void lc_setup(void) {
  if (reuse && joiners > leavers) lc_refuse("reuse", "there are more joiners than leavers");
  if (reuse && returns) lc_refuse("returns", "a joiner takes the slot");
  processes = emitters + workers + leavers + joiners;
  slots = processes - (own_slot ? 0 : emitters) - (reuse ? joiners : 0);
  signals = true;
  signal_handlers[SIGUSR1] = handle_signal;
  set_up_server_with_procs(processes);
  make_slots(slots);
  lc_assume("there are no more slots than the processes need");
  if (leavers > 0) lc_assume("a process that exits passes a barrier before it gives up its slot");
  if (excuse_late_pid && SHOWS_PID_LATE)
    lc_assume("a process that joins looks for a barrier unasked, which a real one does not");
  set_up_full_barriers();
  set_up_settings();
  vacancies = lc_shared(slots * sizeof *vacancies, "vacancies");

  lc_processes("emitter", emitters, start, emitter);
  lc_processes("worker", workers, start, work);
  lc_processes("leaver", leavers, start, returns ? returner : leaver);
  lc_processes("joiner", joiners, start, joiner);
  lc_at_end(check_end);
}
