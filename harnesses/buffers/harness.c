/* Backends ask for more pages than the pool has buffers. Others may truncate or extend the
 * relation, or write its pages out. */
#include "pool.h"

#include "clock.h"
#include "idle_checks.h"

LC_HARNESS("harnesses/buffers", "Backends read, change and evict pages through bufmgr.c");

LC_INTEGER(backends, 2, 1, 6, "how many processes ask for pages");
LC_INTEGER(buffers, 2, 1, 6, "NBuffers");
LC_INTEGER(pages, 3, 1, MOST_PAGES, "how many pages they choose from");
LC_INTEGER(requests, 1, 0, 4, "how many pages each asks for; 0 is for ever");
LC_CHOICE(pool, "clean|dirty|empty", "what the buffers hold at first");
LC_CHOICE(io_waits, "sleep|spin", "how a backend waits for another's I/O; a spin has fewer states");
LC_FLAG(writes, false, "a request may change its page");
LC_FLAG(reads, false, "a request that does not change its page reads it under the content lock");
LC_FLAG(recent, false,
        "a request first tries the first buffer, as recovery tries a remembered one");
LC_FLAG(extend, false, "one more process adds a page, which backends may then ask for");
LC_FLAG(checkpoint, false, "one more process writes out each dirty buffer");
LC_FLAG(drop, false, "one more process drops one more page, which begins in a buffer");

LC_PROPERTY("table-overflow", "the buffer table has no entry left: out of shared memory");
LC_PROPERTY("needless-eviction", "a request for a page that is in a buffer evicts another");
LC_PATH("recent-hit", "a remembered buffer still has its page");
LC_PATH("new-page", "a backend asks for the page that was added");
LC_PATH("checkpoint-write", "the checkpointer writes a page");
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
  lc_require(pool == 2 || drop || extend || pages > buffers, "needless-eviction",
             "block %u is evicted, though every page has a buffer", tag->blockNum);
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

void LC_AROUND(ConditionVariableBroadcast)(ConditionVariable* variable) {
  if (io_waits == 0) LC_INNER(ConditionVariableBroadcast)(variable);
}

static void change_and_unlock(int page, Buffer buffer) {
  const int made = __atomic_fetch_add(&changes_made[page], 1, __ATOMIC_RELAXED);
  const int held = CONTENTS_IN(BufferGetPage(buffer))->changes++;
  lc_require(held == made, "lost-write", "block %u has %d of its %d changes", block_of[page], held,
             made);
  MarkBufferDirty(buffer);
  PageSetLSN(BufferGetPage(buffer), held + 1);
  LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
}

static void change(int page, Buffer buffer) {
  LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
  change_and_unlock(page, buffer);
}

static void look_at(int page, Buffer buffer) {
  LockBuffer(buffer, BUFFER_LOCK_SHARE);
  const int held = CONTENTS_IN(BufferGetPage(buffer))->changes;
  const int made = __atomic_load_n(&changes_made[page], __ATOMIC_RELAXED);
  lc_require(held == made, "lost-write", "block %u has %d of its %d changes", block_of[page], held,
             made);
  LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
}

static Buffer find_page(int page) {
  const Buffer first = 1;
  if (!recent || !ReadRecentBuffer(LOCATOR, MAIN_FORKNUM, block_of[page], first))
    return pin_page(page);
  lc_reached("recent-hit");
  return first;
}

static void request(int page) {
  if (block_of[page] == new_block) {
    if (smgrnblocks(&relation, MAIN_FORKNUM) == new_block) return;
    lc_reached("new-page");
  }
  const Buffer buffer = find_page(page);
  require_page(CONTENTS_IN(BufferGetPage(buffer)), block_of[page]);
  if (writes && lc_maybe("the request changes its page")) {
    change(page, buffer);
  } else if (reads) {
    look_at(page, buffer);
  }
  ReleaseBuffer(buffer);
}

static void recover(void) {
  lc_require(!error_was("out of shared memory"), "table-overflow", "the table has no entry left");
  if (error_was("no unpinned buffers")) {
    lc_require(backends + extend + checkpoint > 1, "error",
               "no buffer is found, and none is pinned");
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
    request(lc_choose(pages + extend, "the page"));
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
  /* A pool this small is always scanned, so the other way is called directly. */
  if (lc_maybe("the drop looks its page up")) {
    FindAndDropRelationBuffers(LOCATOR, fork, block_of[pages] + 1, block_of[pages]);
  } else {
    DropRelationBuffers(&relation, &fork, 1, &block_of[pages]);
  }
  changes_on_disk[pages] = DROPPED;
}

static void add_page(void) {
  const Buffer buffer = extend_and_lock();
  require_page(CONTENTS_IN(BufferGetPage(buffer)), new_block);
  change_and_unlock(pages, buffer);
  ReleaseBuffer(buffer);
}

/* It is the only one, so it needs no extension lock. After an error it tries once more, and then
 * finds the buffer that it left behind. */
static void extender(void) {
  for (volatile int tries = 0; tries < 2 && !*is_extended; tries++) {
    lc_idle();
    PG_TRY();
    add_page();
    PG_CATCH();
    recover();
    PG_END_TRY();
  }
}

/* What the set-up changed must be on disk afterwards, whoever wrote it. */
static void sync_buffers(void) {
  for (int each = 0; each < NBuffers; each++) {
    make_room_for_pin();
    if ((SyncOneBuffer(each, false, &BackendWritebackContext) & BUF_WRITTEN) != 0)
      lc_reached("checkpoint-write");
  }
  for (int page = 0; pool == 1 && page < Min(pages, buffers - drop); page++) {
    lc_require(__atomic_load_n(&changes_on_disk[page], __ATOMIC_RELAXED) > 0, "lost-write",
               "a checkpoint ends with block %u not written", block_of[page]);
  }
}

static void checkpointer(void) {
  lc_idle();
  PG_TRY();
  sync_buffers();
  PG_CATCH();
  recover();
  PG_END_TRY();
}

static void load(int page) {
  const Buffer buffer = pin_page(page);
  if (pool == 1) change(page, buffer);
  ReleaseBuffer(buffer);
}

void lc_setup(void) {
  if (drop && extend) lc_refuse("extend", "the relation's lock keeps it apart from a drop");
  if (pages + drop + extend > MOST_PAGES)
    lc_refuse("pages", "the dropped or added page makes one too many");
  if (bgwriter && (requests != 1 || writes || backends >= buffers))
    lc_refuse("bgwriter", "the clock loses a pass if it goes right round while it is wound back");
  if (requests == 0 && writes) lc_refuse("writes", "a page's count of changes would have no end");
  set_up_pool(backends + drop + extend + checkpoint + bgwriter, buffers, pages + drop + extend);
  set_up_clock_sweep(requests == 0);
  if (extend) new_block = block_of[pages];
  changes_made = lc_ghost(page_count * sizeof(int), "changes_made");
  if (drop) load(pages);
  for (int page = 0; pool != 2 && page < Min(pages, buffers - drop); page++) load(page);
  drain_shared_list();
  if (bgwriter) bring_hand_to_end();
  for (int each = 0; each < buffers; each++) {
    if (drop) declare_races_of_dropping(GetBufferDescriptor(each));
    if (recent) declare_races_of_recent_buffers(GetBufferDescriptor(each));
  }
  if (io_waits == 1) lc_assume("WaitIO spins on BM_IO_IN_PROGRESS, and needs no wakeup");

  lc_processes("backend", backends, start_backend, backend);
  if (drop) {
    lc_processes("dropper", 1, start_backend, dropper);
    lc_assume("InvalidateBuffer's retries do not keep a pin's holder from its lock for ever");
  }
  lc_processes("extender", extend, start_backend, extender);
  lc_processes("checkpointer", checkpoint, start_backend, checkpointer);
  lc_processes("bgwriter", bgwriter, become_backend, watch_clock);
  if (bgwriter) lc_at_end(check_clock);
  lc_when_idle(check_pool);
}
