/* Where the harness adds to locks and waits. */
#ifndef CLOG_GROUP_UPDATE_LOCKING_H
#define CLOG_GROUP_UPDATE_LOCKING_H

#include "versions.h"

LC_FLAG(crowded, true, "a page's lock may be busy at any time, as if other backends were reading");
LC_FLAG(lock_barriers, true, "a read barrier follows a built-in LWLock, and a compare-exchange");
LC_FLAG(fenced_wakeup, false, "a follower passes a read barrier when it stops waiting");

/* PostgreSQL promises more than this. Without it, a search under Arm ends incomplete. */
static bool after_barrier(bool result) {
  if (lock_barriers) pg_read_barrier();
  return result;
}

bool LC_STAND_IN(LWLockAcquire)(LWLock* lock, LWLockMode mode) {
  return after_barrier(LC_DEFAULT(LWLockAcquire)(lock, mode));
}

/* A busy lock lets two backends form a group, with no third to hold it. */
bool LC_STAND_IN(LWLockConditionalAcquire)(LWLock* lock, LWLockMode mode) {
  const bool is_for_page = lock == LOCK_OF_PAGE(0) || lock == LOCK_OF_PAGE(1);
  if (crowded && is_for_page && lc_maybe("finds the lock busy")) return false;
  return LC_DEFAULT(LWLockConditionalAcquire)(lock, mode) && after_barrier(true);
}

bool LC_AROUND(pg_atomic_compare_exchange_u32)(volatile pg_atomic_uint32* word, uint32* expected,
                                               uint32 value) {
  return after_barrier(LC_INNER(pg_atomic_compare_exchange_u32)(word, expected, value));
}

/* A follower that a stray post wakes has no barrier between seeing that it is free and asserting
 * that it is unlinked. This call lies between the two. */
void LC_STAND_IN(pgstat_report_wait_end)(void) {
  if (fenced_wakeup) pg_read_barrier();
}

static void declare_barriers(void) {
  if (lock_barriers) lc_assume("taking an LWLock is a read barrier, and so is a compare-exchange");
  if (fenced_wakeup) lc_assume("a follower passes a read barrier, which clog.c does not have");
}

#endif
