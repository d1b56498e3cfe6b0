/* What must be true of the pool while nobody is in a request. */
#ifndef BUFFERS_IDLE_CHECKS_H
#define BUFFERS_IDLE_CHECKS_H

LC_PROPERTY("duplicate-mapping", "two buffers carry one tag");
LC_PROPERTY("lost-write", "a change is neither on disk nor in a dirty buffer");
LC_PROPERTY("leaked-pin", "a buffer is pinned while nobody is at work");
LC_PROPERTY("leaked-entry", "an entry of the table is neither in use for a buffer nor free");
LC_PROPERTY("leaked-buffer", "a buffer stays locked or under I/O, or is empty and not listed free");

static int* changes_made; /* by page */

static void check_buffer(BufferDesc* buffer) {
  const uint64 state = state_of(buffer);
  lc_require(BUF_STATE_GET_REFCOUNT(state) == 0, "leaked-pin", "buffer %d is still pinned",
             buffer->buf_id);
  lc_require((state & (BM_LOCKED | BM_IO_IN_PROGRESS)) == 0, "leaked-buffer",
             "buffer %d stays locked, or under I/O", buffer->buf_id);
  /* An extension lists its spare victim before it unpins it. Another may then take it off the list
   * and pass it over, which leaves it to the clock sweep. */
  const bool may_be_unlisted = new_block != InvalidBlockNumber;
  lc_require((state & BM_TAG_VALID) != 0 || may_be_unlisted || is_kept_for_reuse(buffer),
             "leaked-buffer", "buffer %d has no page, and is not on the free list", buffer->buf_id);
  if ((state & BM_TAG_VALID) != 0) page_at(buffer->tag.blockNum);
}

static BufferDesc* buffer_tagged(BlockNumber block) {
  BufferDesc* found = NULL;
  for (int each = 0; each < NBuffers; each++) {
    BufferDesc* buffer = GetBufferDescriptor(each);
    if ((state_of(buffer) & BM_TAG_VALID) == 0 || buffer->tag.blockNum != block) continue;
    lc_require(found == NULL, "duplicate-mapping", "buffers %d and %d are both tagged block %u",
               found->buf_id, each, block);
    found = buffer;
  }
  return found;
}

static void check_mapping(BlockNumber block, BufferDesc* buffer) {
  BufferTag tag = tag_of(block);
  const int mapped = BufTableLookup(&tag, hash_of(block));
  if (buffer == NULL) {
    lc_require(mapped < 0, "leaked-entry", "the table maps block %u to buffer %d, which let it go",
               block, mapped);
  } else {
    lc_require(mapped == buffer->buf_id, "wrong-page",
               "buffer %d is tagged block %u, for which the table has %d", buffer->buf_id, block,
               mapped);
  }
}

static void check_contents(int page, BufferDesc* buffer) {
  const BlockNumber block = block_of[page];
  if (changes_on_disk[page] == DROPPED) {
    lc_require(buffer == NULL, "stale-page", "block %u was dropped, and is in a buffer", block);
    return;
  }
  const uint64 state = buffer == NULL ? 0 : state_of(buffer);
  if ((state & BM_VALID) != 0) {
    const Contents* held = contents_of(buffer);
    require_page(held, block);
    lc_require(held->changes == changes_made[page], "lost-write",
               "block %u has %d of its %d changes", block, held->changes, changes_made[page]);
  }
  lc_require((state & BM_DIRTY) != 0 || changes_on_disk[page] == changes_made[page], "lost-write",
             "block %u is in no dirty buffer, and the disk has %d of its %d changes", block,
             changes_on_disk[page], changes_made[page]);
}

static int count_free_entries(void) {
  int count = 0;
  for (int list = 0; list < NUM_FREELISTS; list++) {
    HASHELEMENT* entry = SharedBufHash->hctl->freeList[list].freeList;
    for (; entry != NULL && count <= table_size; entry = entry->link) count++;
  }
  return count;
}

static void check_pool(void) {
  for (int each = 0; each < NBuffers; each++) check_buffer(GetBufferDescriptor(each));
  int entries = count_free_entries();
  for (int page = 0; page < page_count; page++) {
    BufferDesc* buffer = buffer_tagged(block_of[page]);
    check_mapping(block_of[page], buffer);
    check_contents(page, buffer);
    entries += buffer != NULL;
  }
  lc_require(mapped_to != NULL || entries == table_size, "leaked-entry",
             "%d of the table's %d entries are in use or free", entries, table_size);
}

#endif
