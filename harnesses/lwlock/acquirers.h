/* Processes that take the lock and use what it guards. If it fails to exclude them, or to order
 * them, their accesses race. */
#ifndef LWLOCK_ACQUIRERS_H
#define LWLOCK_ACQUIRERS_H

#include "contract.h"
#include "versions.h"

LC_INTEGER(rounds, 1, 0, 8, "how often each acquirer asks for the lock; 0 is for ever");
LC_FLAG(hand_over_hand, false, "a holder takes a second lock before it releases the first");
LC_FLAG(disown, false, "a holder disowns the lock before it releases it, if this version can");

LC_PROPERTY("no-wait", "LWLockAcquireOrWait returns false, though no holder has let go meanwhile");
LC_PATH("waited", "LWLockAcquire slept");
LC_PATH("read-after-write", "a shared holder saw an exclusive holder's write");
LC_PATH("refused", "LWLockConditionalAcquire found the lock busy");
LC_PATH("waited-until-free", "LWLockAcquireOrWait returned false");
LC_PATH("released-after-error", "LWLockReleaseAll cleaned up after an ERROR");

static bool* data;
static int* releases; /* how many have begun and ended, or NULL if they are not counted */
enum { BEGUN, ENDED };

static int count_releases(int which, int more) {
  return releases == NULL ? 0 : __atomic_add_fetch(&releases[which], more, __ATOMIC_RELAXED);
}

static void use_and_release(LWLockMode mode) {
  lc_require(LWLockHeldByMeInMode(lock, mode) && LWLockAnyHeldByMe(lock, 1, sizeof *lock),
             "assertion", "the holder does not list the lock as its own, in that mode");
  lc_require(InterruptHoldoffCount > 0, "assertion", "the holder can be interrupted");
  if (mode == LW_EXCLUSIVE) *data = true;
  if (mode == LW_SHARED && *data) lc_reached("read-after-write");
  if (hand_over_hand) LWLockAcquire(next_lock, LW_EXCLUSIVE);
  count_releases(BEGUN, 1);
  maybe_raise_error("the holder fails");
  if (disown) {
    disown_and_release(lock, mode);
  } else {
    LWLockRelease(lock);
  }
  count_releases(ENDED, 1);
  if (hand_over_hand) LWLockRelease(next_lock);
}

static void wait_for_lock(LWLockMode mode) {
  if (!LWLockAcquire(lock, mode)) lc_reached("waited");
  use_and_release(mode);
}

static void write_once(void) { wait_for_lock(LW_EXCLUSIVE); }
static void read_once(void) { wait_for_lock(LW_SHARED); }

static void try_once(void) {
  const LWLockMode mode = lc_maybe("shared") ? LW_SHARED : LW_EXCLUSIVE;
  if (LWLockConditionalAcquire(lock, mode)) {
    use_and_release(mode);
  } else {
    lc_reached("refused");
  }
}

static void flush_once(void) {
  const int ended = count_releases(ENDED, 0);
  if (LWLockAcquireOrWait(lock, LW_EXCLUSIVE)) {
    use_and_release(LW_EXCLUSIVE);
  } else {
    lc_require(releases == NULL || count_releases(BEGUN, 0) > ended, "no-wait",
               "LWLockAcquireOrWait gives up, and no holder has released the lock");
    lc_reached("waited-until-free");
  }
}

static void run_round(void (*work)(void)) {
  PG_TRY();
  { work(); }
  PG_CATCH();
  {
    LWLockReleaseAll();
    lc_reached("released-after-error");
  }
  PG_END_TRY();
  require_nothing_held();
  lc_progress();
}

static void repeat(void (*work)(void)) {
  maybe_get_stray_post();
  for (int round = 0; round < rounds; round++) run_round(work);
  while (rounds == 0) {
    lc_idle();
    run_round(work);
  }
}

static void writer(void) { repeat(write_once); }
static void reader(void) { repeat(read_once); }
static void trier(void) { repeat(try_once); }
static void flusher(void) { repeat(flush_once); }

static void set_up_acquirers(bool counts_releases) {
  data = lc_shared(sizeof *data, "data");
  if (counts_releases) releases = lc_ghost(2 * sizeof *releases, "releases");
}

#endif
