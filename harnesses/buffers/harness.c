/* Backends ask for more pages than the pool has buffers, while another may truncate the relation.
 */
#include "pool.h"

#include "idle_checks.h"

LC_HARNESS("harnesses/buffers", "Backends read, change and evict pages through bufmgr.c");

LC_INTEGER(backends, 2, 1, 6, "how many processes ask for pages");
LC_INTEGER(buffers, 2, 1, 6, "NBuffers");
LC_INTEGER(pages, 3, 1, MOST_PAGES, "how many pages they choose from");
LC_INTEGER(requests, 1, 0, 4, "how many pages each asks for; 0 is for ever");
LC_CHOICE(pool, "clean|dirty|empty", "what the buffers hold at first");
LC_CHOICE(io_waits, "sleep|spin", "how a backend waits for another's I/O; a spin has fewer states");
LC_FLAG(writes, false, "a request may change its page");
LC_FLAG(drop, false, "one more process drops one more page, which begins in a buffer");

LC_PROPERTY("table-overflow", "the buffer table has no entry left: out of shared memory");
LC_PATH("eviction", "a page leaves its buffer to make room");
LC_PATH("collision", "a backend that has a victim finds that another has mapped its page");
LC_PATH("io-wait", "a backend waits for another's I/O");
LC_PATH("all-pinned", "the clock sweep finds no unpinned buffer");
LC_PATH("io-error", "a failed read or write is cleaned up");
LC_PATH("drop", "a dropped page is taken out of its buffer");
LC_PATH("drop-wait", "a drop finds its buffer pinned");

static bool is_dropper;

int LC_AROUND(BufTableInsert)(BufferTag* tag, uint32 hash, int buffer) {
  const int existing = mapped_to != NULL ? insert_in_array(tag, buffer)
                                         : LC_INNER(BufTableInsert)(tag, hash, buffer);
  if (existing >= 0) lc_reached("collision");
  return existing;
}

void LC_AROUND(BufTableDelete)(BufferTag* tag, uint32 hash) {
  if (mapped_to != NULL) {
    delete_from_array(tag);
  } else {
    LC_INNER(BufTableDelete)(tag, hash);
  }
  lc_reached(is_dropper ? "drop" : "eviction");
}

/* A drop spins until a pin goes, and could keep the pin's holder from the partition lock. So a
 * retry counts as progress. The dropper may also stop, so that a pin which never goes is still
 * found. */
void LC_AROUND(WaitIO)(BufferDesc* buffer) {
  lc_reached(is_dropper ? "drop-wait" : "io-wait");
  if (io_waits == 0) LC_INNER(WaitIO)(buffer);
  while (io_waits == 1 && (state_of(buffer) & BM_IO_IN_PROGRESS) != 0) {
  }
  if (!is_dropper) return;
  if (lc_maybe("the dropper stops waiting")) lc_exit();
  lc_progress();
}

/* While one backend puts off winding the real hand back, the others make it grow without end. So an
 * endless workload has a hand that wraps in one step. It points at the same buffers. */
static uint32* wrapping_hand;

uint32 LC_AROUND(ClockSweepTick)(void) {
  if (wrapping_hand == NULL) return LC_INNER(ClockSweepTick)();
  uint32 hand = __atomic_load_n(wrapping_hand, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(wrapping_hand, &hand, (hand + 1) % NBuffers, false,
                                      __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
  }
  return hand;
}

void LC_AROUND(ConditionVariableBroadcast)(ConditionVariable* variable) {
  if (io_waits == 0) LC_INNER(ConditionVariableBroadcast)(variable);
}

static void change(int page, Buffer buffer) {
  LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
  const int made = __atomic_fetch_add(&changes_made[page], 1, __ATOMIC_RELAXED);
  const int held = CONTENTS_IN(BufferGetPage(buffer))->changes++;
  lc_require(held == made, "lost-write", "block %u has %d of its %d changes", block_of[page], held,
             made);
  MarkBufferDirty(buffer);
  LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
}

static void request(int page) {
  const Buffer buffer = pin_page(page);
  const BlockNumber held = CONTENTS_IN(BufferGetPage(buffer))->block;
  lc_require(held == block_of[page], "wrong-page", "block %u was asked for, and buffer %d holds %u",
             block_of[page], buffer - 1, held);
  if (writes && lc_maybe("the request changes its page")) change(page, buffer);
  ReleaseBuffer(buffer);
}

static void recover(void) {
  lc_require(!error_was("out of shared memory"), "table-overflow", "the table has no entry left");
  if (error_was("no unpinned buffers")) {
    lc_reached("all-pinned");
  } else if (error_was("the disk fails")) {
    lc_reached("io-error");
  } else if (!error_was("the query was cancelled")) {
    fail_with_error();
  }
  abort_transaction();
}

static void backend(void) {
  for (int served = 0; requests == 0 || served < requests; served += requests != 0) {
    lc_idle();
    PG_TRY();
    request(lc_choose(pages, "the page"));
    PG_CATCH();
    recover();
    PG_END_TRY();
    /* An old owner remembers what it once held, which would multiply the states. */
    if (requests != 1) renew_resource_owner();
    lc_progress();
  }
}

/* No backend asks for this page, as the relation's lock would see to. One may still evict it. */
static void dropper(void) {
  ForkNumber fork = MAIN_FORKNUM;
  is_dropper = true;
  lc_idle();
  DropRelationBuffers(&relation, &fork, 1, &block_of[pages]);
  changes_on_disk[pages] = DROPPED;
}

static void load(int page) {
  const Buffer buffer = pin_page(page);
  if (pool == 1) change(page, buffer);
  ReleaseBuffer(buffer);
}

void lc_setup(void) {
  if (pages + drop > MOST_PAGES) lc_refuse("pages", "the dropped page makes one too many");
  if (requests == 0 && writes) lc_refuse("writes", "a page's count of changes would have no end");
  set_up_pool(backends + drop, buffers, pages + drop);
  changes_made = lc_ghost(page_count * sizeof(int), "changes_made");
  if (drop) load(pages);
  for (int page = 0; pool != 2 && page < Min(pages, buffers - drop); page++) load(page);
  for (int each = 0; drop && each < buffers; each++)
    declare_races_of_dropping(GetBufferDescriptor(each));
  if (io_waits == 1) lc_assume("WaitIO spins on BM_IO_IN_PROGRESS, and needs no wakeup");
  if (requests == 0) {
    wrapping_hand = lc_shared(sizeof *wrapping_hand, "nextVictimBuffer");
    lc_assume("ClockSweepTick wraps the clock hand in one step");
  }

  lc_processes("backend", backends, start_backend, backend);
  if (drop) {
    lc_processes("dropper", 1, start_backend, dropper);
    lc_assume("InvalidateBuffer's retries do not keep a pin's holder from its lock for ever");
  }
  lc_when_idle(check_pool);
}
