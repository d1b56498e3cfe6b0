/* Wakers count events with no lock and no barrier, and announce each on a condition variable.
 * After broadcasts, a waiter wants them all. After signals, it takes one for itself. */
#ifndef LATCHES_EVENTS_H
#define LATCHES_EVENTS_H

#include "storage/proclist.h"
#include "versions.h"
#include "workload.h"

LC_INTEGER(wakers, 1, 1, 4, "how many of the processes signal or broadcast");
LC_FLAG(prepare, true, "a waiter prepares to sleep, and does not leave that to its first sleep");

LC_PROPERTY("left-listed", "a process that has stopped waiting is on a condition variable's list");

static ConditionVariable* condition;
static int* events;
static bool broadcasts;
static int events_each;

static bool condition_holds(void) {
  int count = __atomic_load_n(events, __ATOMIC_RELAXED);
  if (broadcasts) return count == wakers * events_each;
  while (count > 0) {
    if (__atomic_compare_exchange_n(events, &count, count - 1, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
      return true;
  }
  return false;
}

static void sleep_once(void) {
  if (!timeouts) {
    ConditionVariableSleep(condition, 0);
  } else if (ConditionVariableTimedSleep(condition, TIMEOUT_MS, 0)) {
    lc_require(milliseconds_waited >= TIMEOUT_MS, "assertion", "the sleep times out early");
    lc_reached("timed-out");
  }
  restart_clock();
}

static void await_condition(void) {
  if (prepare) ConditionVariablePrepareToSleep(condition);
  while (!condition_holds()) {
    sleep_once();
    lc_reached("woken");
  }
}

static void waiter(void) {
  run_query(await_condition);
  if (broadcasts) {
    ConditionVariableCancelSleep();
  } else {
    cancel_sleep_and_pass_on(condition);
  }
}

static void waker(void) {
  for (int event = 0; event < events_each; event++) {
    __atomic_fetch_add(events, 1, __ATOMIC_RELAXED);
    if (broadcasts) {
      ConditionVariableBroadcast(condition);
    } else {
      ConditionVariableSignal(condition);
    }
  }
}

static void require_nobody_listed(ConditionVariable* variable) {
  lc_require(proclist_is_empty(&variable->wakeup), "left-listed",
             "the condition variable still lists a waiter");
  for (int number = 0; number < processes; number++) {
    const proclist_node link = proc_of(number)->cvWaitLink;
    lc_require(link.next == 0 && link.prev == 0, "left-listed", "a process's link is not cleared");
  }
}

static void check_events(void) { require_nobody_listed(condition); }

static void set_up_events(bool by_broadcast) {
  const int waiters = processes - wakers;
  if (waiters < 1) lc_refuse("wakers", "no process is left to wait");
  broadcasts = by_broadcast;
  /* No spare signal may make up for a lost one. */
  events_each = broadcasts ? rounds : (waiters + wakers - 1) / wakers;
  condition = lc_shared(sizeof *condition, "condition");
  events = lc_shared(sizeof *events, "events");
  ConditionVariableInit(condition);
  lc_processes("waiter", waiters, start, waiter);
  lc_processes("waker", wakers, start, waker);
  lc_at_end(check_events);
}

#endif
