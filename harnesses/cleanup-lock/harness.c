/* Vacuum takes a cleanup lock on a page that other backends pin and unpin. The differences between
 * versions are in ../buffers/versions.h. */
#include "../buffers/pool.h"

LC_HARNESS("harnesses/cleanup-lock",
           "LockBufferForCleanup waits for the other pins to go, and is woken when they have");

LC_INTEGER(backends, 2, 1, 6, "how many processes pin vacuum's page");
LC_INTEGER(requests, 1, 1, 4, "how many times each does so");
LC_CHOICE(method, "wait|try", "whether vacuum waits for its lock, or gives up as pruning does");
LC_FLAG(latch_set, false, "vacuum's latch is already set, so that its first wait ends at once");
LC_FLAG(stray_wakeup, false, "one more process sets vacuum's latch, once");

LC_PROPERTY("leaked-pin", "a pin, a lock or the waiter's flag is left when all have finished");
LC_PROPERTY("needless-refusal", "a cleanup lock is refused before anyone else has used the page");
LC_PATH("cleanup", "vacuum gets its cleanup lock");
LC_PATH("woken", "vacuum waits, and is woken");
LC_PATH("gave-up", "vacuum does not wait, and leaves the page alone");
LC_PATH("cancelled", "vacuum is cancelled, and cleans up");

static int* scans_begun; /* counted only if vacuum may give up */

void LC_AROUND(ProcWaitForSignal)(uint32 event) {
  LC_INNER(ProcWaitForSignal)(event);
  lc_reached("woken");
}

static bool lock_for_cleanup(Buffer buffer) {
  if (method == 0) {
    LockBufferForCleanup(buffer);
    return true;
  }
  if (lc_maybe("vacuum tries both locks at once")) return ConditionalLockBufferForCleanup(buffer);
  LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
  if (IsBufferCleanupOK(buffer)) return true;
  LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
  return false;
}

static void prune(void) {
  const Buffer buffer = pin_page(0);
  if (!lock_for_cleanup(buffer)) {
    lc_require(*scans_begun > 0, "needless-refusal", "vacuum gives up on a page that is its alone");
    lc_reached("gave-up");
    ReleaseBuffer(buffer);
    return;
  }
  lc_reached("cleanup");
  CONTENTS_IN(BufferGetPage(buffer))->changes++;
  MarkBufferDirty(buffer);
  UnlockReleaseBuffer(buffer);
}

static void vacuum(void) {
  if (latch_set) SetLatch(MyLatch);
  PG_TRY();
  prune();
  PG_CATCH();
  if (!error_was("the query was cancelled")) fail_with_error();
  lc_reached("cancelled");
  abort_transaction();
  PG_END_TRY();
}

/* A scan finds a tuple under the content lock, and goes on reading it with only its pin. So pruning
 * that does not wait for the pin is a data race. */
static void scan(void) {
  if (method == 1) __atomic_fetch_add(scans_begun, 1, __ATOMIC_RELAXED);
  const Buffer buffer = pin_page(0);
  const Contents* page = CONTENTS_IN(BufferGetPage(buffer));
  LockBuffer(buffer, BUFFER_LOCK_SHARE);
  const int seen = page->changes;
  LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
  lc_require(page->changes == seen, "wrong-page", "the page is pruned under a scan's pin");
  ReleaseBuffer(buffer);
}

static void backend(void) {
  for (int served = 0; served < requests; served++) scan();
}

static void bystander(void) { SetLatch(&proc_of(0)->procLatch); }

static void check_nothing_is_left(void) {
  const uint64 state = state_of(GetBufferDescriptor(0));
  lc_require(BUF_STATE_GET_REFCOUNT(state) == 0, "leaked-pin", "the buffer is still pinned");
  lc_require((state & (BM_LOCKED | BM_PIN_COUNT_WAITER)) == 0, "leaked-pin",
             "the buffer is still locked, or flagged as having a waiter");
}

void lc_setup(void) {
  set_up_pool(1 + backends + stray_wakeup, 1, 1);
  leave_out_clock_counters();
  ReleaseBuffer(pin_page(0));
  scans_begun = lc_ghost(sizeof *scans_begun, "scans_begun");
  lc_processes("vacuum", 1, start_backend, vacuum);
  lc_processes("backend", backends, become_backend, backend);
  if (stray_wakeup) lc_processes("bystander", 1, become_backend, bystander);
  lc_at_end(check_nothing_is_left);
}
