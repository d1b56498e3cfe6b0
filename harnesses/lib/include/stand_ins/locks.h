/* LWLocks and spinlocks: PostgreSQL's own, or built-in ones, which make a search far smaller. */
#ifndef STAND_INS_LOCKS_H
#define STAND_INS_LOCKS_H

#include "miscadmin.h"
#include "storage/lwlock.h"
#include "storage/s_lock.h"

/* A harness that is about LWLocks defines this first. */
#ifdef LWLOCKS_ARE_REAL
static const bool lwlocks_are_real = true;
#else
LC_CHOICE(lwlocks, "built-in|real", "whether an LWLock runs lwlock.c");
#define lwlocks_are_real (lwlocks == 1)
#endif
LC_CHOICE(spinlocks, "built-in|real", "whether a spinlock runs s_lock.h");

bool spinlocks_are_real;

static inline enum lc_mode mode_of(LWLockMode mode) {
  return mode == LW_EXCLUSIVE ? LC_EXCLUSIVE : LC_SHARED;
}

/* ---- Built in */

bool LC_DEFAULT(LWLockAcquire)(LWLock* lock, LWLockMode mode) {
  HOLD_INTERRUPTS();
  lc_lock(lock, mode_of(mode));
  return true;
}

bool LC_DEFAULT(LWLockConditionalAcquire)(LWLock* lock, LWLockMode mode) {
  if (!lc_try_lock(lock, mode_of(mode))) return false;
  HOLD_INTERRUPTS();
  return true;
}

bool LC_DEFAULT(LWLockAcquireOrWait)(LWLock* lock, LWLockMode mode) {
  if (LC_DEFAULT(LWLockConditionalAcquire)(lock, mode)) return true;
  lc_lock(lock, mode_of(mode));
  lc_unlock(lock);
  return false;
}

void LC_DEFAULT(LWLockRelease)(LWLock* lock) {
  lc_unlock(lock);
  RESUME_INTERRUPTS();
}

void LC_DEFAULT(LWLockReleaseAll)(void) {
  while (lc_held_lock(0) != NULL) lc_unlock(lc_held_lock(0));
}

bool LC_DEFAULT(LWLockHeldByMe)(LWLock* lock) { return lc_held(lock) != LC_NOT_HELD; }
bool LC_DEFAULT(LWLockHeldByMeInMode)(LWLock* lock, LWLockMode mode) {
  return lc_held(lock) == mode_of(mode);
}
bool LC_DEFAULT(LWLockAnyHeldByMe)(LWLock* first, int count, size_t stride) {
  for (int each = 0; each < count; each++) {
    if (lc_held((char*)first + each * stride) != LC_NOT_HELD) return true;
  }
  return false;
}

static void needs_real_lwlocks(void) {
  lc_fail("error", "a lock with a variable needs lwlocks=real");
}
void LC_DEFAULT(LWLockWaitForVar)(void) { needs_real_lwlocks(); }
void LC_DEFAULT(LWLockUpdateVar)(void) { needs_real_lwlocks(); }
void LC_DEFAULT(LWLockReleaseClearVar)(void) { needs_real_lwlocks(); }

/* ---- Real. These only say who holds and who waits, and how a trace shows a lock's state */

/* lwlock.c keeps its layout to itself, so a harness that does not include it needs this one. */
#ifndef LW_FLAG_HAS_WAITERS
#define LW_FLAG_HAS_WAITERS (1U << (PG_VERSION_NUM >= 180000 ? 31 : 30))
#define LW_FLAG_LOCKED (LW_FLAG_HAS_WAITERS >> 2)
#if PG_VERSION_NUM >= 190000
#define LW_FLAG_WAKE_IN_PROGRESS (LW_FLAG_HAS_WAITERS >> 1)
#else
#define LW_FLAG_RELEASE_OK (LW_FLAG_HAS_WAITERS >> 1)
#endif
#define LW_VAL_EXCLUSIVE (1U << (PG_VERSION_NUM >= 180000 ? 18 : 24))
#endif

static void show_lwlock_state(LWLock* lock) {
  lc_show_flag(lock->state, LW_FLAG_HAS_WAITERS);
#ifdef LW_FLAG_RELEASE_OK
  lc_show_flag(lock->state, LW_FLAG_RELEASE_OK);
#else
  lc_show_flag(lock->state, LW_FLAG_WAKE_IN_PROGRESS);
#endif
  lc_show_flag(lock->state, LW_FLAG_LOCKED);
  lc_show_flag(lock->state, LW_VAL_EXCLUSIVE);
  lc_show_field(lock->state, "shared", LW_VAL_EXCLUSIVE - 1);
}

void LC_AROUND(LWLockInitialize)(LWLock* lock, int tranche) {
  LC_INNER(LWLockInitialize)(lock, tranche);
  if (lwlocks_are_real && !IsUnderPostmaster) show_lwlock_state(lock);
}

bool LC_AROUND(LWLockAcquire)(LWLock* lock, LWLockMode mode) {
  if (!lwlocks_are_real) return LC_INNER(LWLockAcquire)(lock, mode);
  lc_note_waiting(lock, mode_of(mode));
  const bool at_once = LC_INNER(LWLockAcquire)(lock, mode);
  lc_note_waiting(lock, LC_NOT_HELD);
  lc_note_acquired(lock, mode_of(mode));
  return at_once;
}

bool LC_AROUND(LWLockConditionalAcquire)(LWLock* lock, LWLockMode mode) {
  const bool got = LC_INNER(LWLockConditionalAcquire)(lock, mode);
  if (got && lwlocks_are_real) lc_note_acquired(lock, mode_of(mode));
  return got;
}

bool LC_AROUND(LWLockAcquireOrWait)(LWLock* lock, LWLockMode mode) {
  if (!lwlocks_are_real) return LC_INNER(LWLockAcquireOrWait)(lock, mode);
  lc_note_waiting(lock, mode_of(mode));
  const bool got = LC_INNER(LWLockAcquireOrWait)(lock, mode);
  lc_note_waiting(lock, LC_NOT_HELD);
  if (got) lc_note_acquired(lock, mode_of(mode));
  return got;
}

bool LC_AROUND(LWLockWaitForVar)(LWLock* lock, void* variable, uint64 old, uint64* changed) {
  lc_note_waiting(lock, LC_WATCH);
  const bool is_free = LC_INNER(LWLockWaitForVar)(lock, variable, old, changed);
  lc_note_waiting(lock, LC_NOT_HELD);
  return is_free;
}

void LC_AROUND(LWLockRelease)(LWLock* lock) {
  if (lwlocks_are_real) lc_note_released(lock);
  LC_INNER(LWLockRelease)(lock);
}

#define NAME_LWLOCK(lock) lc_name(lock, sizeof(LWLock), #lock)

/* Before any lock is used. */
static inline void set_up_locks(void) {
  static const char* const built_in[] = {
      "LWLockAcquire",    "LWLockConditionalAcquire", "LWLockAcquireOrWait",  "LWLockRelease",
      "LWLockReleaseAll", "LWLockHeldByMe",           "LWLockHeldByMeInMode", "LWLockAnyHeldByMe",
      "LWLockWaitForVar", "LWLockUpdateVar",          "LWLockReleaseClearVar"};
  for (size_t each = 0; lwlocks_are_real && each < lengthof(built_in); each++)
    lc_use_real(built_in[each]);
  spinlocks_are_real = spinlocks == 1;
  if (!spinlocks_are_real) lc_assume("a spinlock is a lock with acquire and release order");

  MainLWLockArray = lc_shared(NUM_FIXED_LWLOCKS * sizeof(LWLockPadded), "MainLWLockArray");
  for (int each = 0; lwlocks_are_real && each < NUM_FIXED_LWLOCKS; each++)
    LWLockInitialize(&MainLWLockArray[each].lock, 0);
  NAME_LWLOCK(ProcArrayLock);
  NAME_LWLOCK(SInvalReadLock);
  NAME_LWLOCK(SInvalWriteLock);
  NAME_LWLOCK(SyncRepLock);
  NAME_LWLOCK(WALBufMappingLock);
  NAME_LWLOCK(WALWriteLock);
  NAME_LWLOCK(XidGenLock);
}

#endif
