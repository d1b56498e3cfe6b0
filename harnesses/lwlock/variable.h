/* The lock's variable, used as WAL insertion uses it. An updater takes the lock, reserves its work
 * under a spinlock and announces its steps. A watcher waits for all that was reserved before it. */
#ifndef LWLOCK_VARIABLE_H
#define LWLOCK_VARIABLE_H

#include "contract.h"
#include "storage/spin.h"
#include "versions.h"

LC_INTEGER(steps, 1, 1, 3, "how many values an updater announces");

LC_PROPERTY("early-return",
            "a watcher goes on before a holder that it must wait for has got there");
LC_PATH("saw-value", "LWLockWaitForVar returned a new value");
LC_PATH("saw-free", "LWLockWaitForVar found the lock free");

static struct {
  LockVariable value;
  slock_t mutex;
  int reserved;
  int there;         /* how many updaters have done their work, which the lock must publish */
  int watchers_done; /* a semaphore */
}* variable;
static int watcher_count;

/* Without this, the release would make up for a wakeup that the update lost. */
static void wait_for_watchers(void) {
  for (int each = 0; each < watcher_count; each++) lc_semaphore_wait(&variable->watchers_done);
  for (int each = 0; each < watcher_count; each++) lc_semaphore_post(&variable->watchers_done);
}

static void updater(void) {
  maybe_get_stray_post();
  LWLockAcquire(lock, LW_EXCLUSIVE);
  SpinLockAcquire(&variable->mutex);
  variable->reserved++;
  SpinLockRelease(&variable->mutex);
  for (int step = 1; step <= steps; step++) {
    if (step == steps) __atomic_store_n(&variable->there, variable->there + 1, __ATOMIC_RELAXED);
    LWLockUpdateVar(lock, &variable->value, step);
  }
  if (lc_maybe("holds on until the watchers are done")) wait_for_watchers();
  LWLockReleaseClearVar(lock, &variable->value, 0);
  require_nothing_held();
}

static void watcher(void) {
  maybe_get_stray_post();
  SpinLockAcquire(&variable->mutex);
  const int reserved = variable->reserved;
  SpinLockRelease(&variable->mutex);
  for (uint64 seen = 0; seen < steps;) {
    const uint64 old = seen;
    if (LWLockWaitForVar(lock, &variable->value, old, &seen)) {
      lc_reached("saw-free");
      break;
    }
    lc_require(seen != old && seen <= steps, "assertion",
               "LWLockWaitForVar reports %d as a new value", (int)seen);
    lc_reached("saw-value");
  }
  /* LWLockWaitForVar only loads, so ordering what is read next is left to its caller. */
  pg_read_barrier();
  const int there = __atomic_load_n(&variable->there, __ATOMIC_RELAXED);
  lc_require(there >= reserved, "early-return", "%d had reserved, and only %d have got there",
             reserved, there);
  require_nothing_held();
  lc_semaphore_post(&variable->watchers_done);
}

static void check_variable(void) {
  lc_require(*(uint64*)&variable->value == 0, "assertion", "a free lock's variable is not cleared");
}

static void set_up_variable(int watchers) {
  watcher_count = watchers;
  variable = lc_shared(sizeof *variable, "variable");
  SpinLockInit(&variable->mutex);
  lc_at_end(check_variable);
}

#endif
