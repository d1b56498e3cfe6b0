/* A disk whose reads and writes may fail, and the few bytes of a page that it keeps. */
#ifndef BUFFERS_DISK_H
#define BUFFERS_DISK_H

LC_PROPERTY("wrong-page", "a buffer holds another page's bytes, or the table and a tag disagree");
LC_PROPERTY("stale-page", "a page is in a buffer, or is written, after it was dropped");
LC_PROPERTY("log-behind", "a page is written before the WAL for its last change is flushed");
LC_PATH("write", "a dirty page is written");

typedef struct {
  BlockNumber stamp; /* a pin is enough to read this */
  int changes;       /* and this needs the content lock; it also serves as the page's LSN */
} Contents;

#define CONTENTS_IN(page) ((Contents*)((char*)(page) + SizeOfPageHeaderData))
#define contents_of(buffer) CONTENTS_IN(BufHdrGetBlock(buffer))
#define DROPPED (-1)

static int* changes_on_disk;                       /* by page, or DROPPED */
static BlockNumber new_block = InvalidBlockNumber; /* the one that an extension adds */
static int* is_extended;
static XLogRecPtr log_flushed; /* by this process, for the page that it is writing */

/* What tells a page's bytes from another's. A new page is all zeros. */
static BlockNumber stamp_of(BlockNumber block) { return block == new_block ? 0 : block + 1; }

static void require_page(const Contents* held, BlockNumber block) {
  lc_require(held->stamp == stamp_of(block), "wrong-page", "block %u has the bytes of block %d",
             block, (int)held->stamp - 1);
}

static void set_up_disk(void) {
  changes_on_disk = lc_ghost(page_count * sizeof(int), "changes_on_disk");
  is_extended = lc_shared(sizeof *is_extended, "is_extended");
}

static int page_at(BlockNumber block) {
  for (int page = 0; page < page_count; page++) {
    if (block_of[page] == block) return page;
  }
  lc_fail("wrong-page", "the relation has no block %u", block);
}

static void read_from_disk(BlockNumber block, void* into) {
  if (IsUnderPostmaster) maybe_raise_error("the disk fails to read");
  CONTENTS_IN(into)->stamp = stamp_of(block);
  CONTENTS_IN(into)->changes = changes_on_disk[page_at(block)];
}

static void write_to_disk(BlockNumber block, const void* from) {
  lc_require(PageGetLSN((Page)from) <= log_flushed, "log-behind",
             "block %u is written ahead of its WAL", block);
  log_flushed = InvalidXLogRecPtr;
  maybe_raise_error("the disk fails to write");
  require_page(CONTENTS_IN(from), block);
  const int before = __atomic_exchange_n(&changes_on_disk[page_at(block)],
                                         CONTENTS_IN(from)->changes, __ATOMIC_RELAXED);
  lc_require(before != DROPPED, "stale-page", "block %u is written after it was dropped", block);
  lc_reached("write");
}

static void extend_disk(BlockNumber block) {
  maybe_raise_error("the disk fails to extend the file");
  lc_require(block == new_block, "wrong-page", "the relation is extended at block %u", block);
  __atomic_store_n(is_extended, true, __ATOMIC_RELEASE);
}

BlockNumber LC_STAND_IN(smgrnblocks)(void) {
  return new_block + __atomic_load_n(is_extended, __ATOMIC_ACQUIRE);
}

SMgrRelation LC_STAND_IN(smgropen)(void) { return &relation; }
BlockNumber LC_STAND_IN(smgrnblocks_cached)(void) { return InvalidBlockNumber; }
void LC_STAND_IN(XLogFlush)(XLogRecPtr position) { log_flushed = position; }

#endif
