/* The latch that a waiter sleeps on, and the timer for its deadlock check. */
#ifndef HEAVYWEIGHT_LOCKS_WAITING_H
#define HEAVYWEIGHT_LOCKS_WAITING_H

#include "utils/timeout.h"

LC_PATH("waited", "a backend waits for a lock");

static bool timer_is_set;
/* If there is this semaphore, one backend's timer fires once the others sleep, and theirs never. */
static int* sleepers;
static int sleepers_awaited;

void LC_STAND_IN(enable_timeout_after)(void) { timer_is_set = timeouts; }
void LC_STAND_IN(disable_timeout)(void) { timer_is_set = false; }
void LC_STAND_IN(disable_timeouts)(void) { timer_is_set = false; }
LC_IGNORE(get_timeout_start_time)

/* A latch is one word here, which orders no more than a real one does. */
void LC_STAND_IN(SetLatch)(Latch* latch) {
  __atomic_exchange_n(&latch->is_set, true, __ATOMIC_RELEASE);
}
void LC_STAND_IN(ResetLatch)(Latch* latch) {
  __atomic_exchange_n(&latch->is_set, false, __ATOMIC_ACQUIRE);
}

static void settle_timer(void) {
  timer_is_set = false;
  if (sleepers_awaited == 0) {
    lc_semaphore_post(sleepers);
    return;
  }
  for (int each = 0; each < sleepers_awaited; each++) lc_semaphore_wait(sleepers);
  CheckDeadLockAlert();
}

/* While the timer is set, a backend never sleeps: a run in which it gets here later stands for
 * that. The timer fires once, so it cannot hide a wakeup that is lost afterwards. */
int LC_STAND_IN(WaitLatch)(Latch* latch) {
  lc_reached("waited");
  if (maybe_cancel()) return WL_LATCH_SET;
  if (timer_is_set && sleepers != NULL) settle_timer();
  if (!timer_is_set) {
    lc_wait_while((int*)&latch->is_set, false);
  } else if (!__atomic_load_n(&latch->is_set, __ATOMIC_RELAXED) ||
             lc_maybe("the deadlock timer fires too")) {
    timer_is_set = false;
    CheckDeadLockAlert();
  }
  return WL_LATCH_SET;
}

#endif
