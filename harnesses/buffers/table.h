/* The buffer table: the real one, made small enough that its limits show, or an array. */
#ifndef BUFFERS_TABLE_H
#define BUFFERS_TABLE_H

LC_CHOICE(table, "dynahash|array", "the buffer table; an array has far fewer states");
LC_PROPERTY("table-corrupted", "a page that the table does not have is deleted from it");

static int table_size; /* as the buffer manager asked */
static int* mapped_to; /* by page, if the table is an array: the buffer, or -1 */

int LC_AROUND(BufTableLookup)(BufferTag* tag, uint32 hash) {
  if (mapped_to == NULL) return LC_INNER(BufTableLookup)(tag, hash);
  return mapped_to[page_at(tag->blockNum)];
}

static int insert_in_array(const BufferTag* tag, int buffer) {
  int* entry = &mapped_to[page_at(tag->blockNum)];
  const int existing = *entry;
  if (existing < 0) *entry = buffer;
  return existing;
}

static void delete_from_array(const BufferTag* tag) {
  int* entry = &mapped_to[page_at(tag->blockNum)];
  lc_require(*entry >= 0, "table-corrupted", "block %u is not in the table", tag->blockNum);
  *entry = -1;
}

static uint32 hash_of(BlockNumber block) {
  BufferTag tag = tag_of(block);
  return BufTableHashCode(&tag);
}

/* The pages take the partitions in turn, and those of one partition share a bucket and a free list.
 * If there are more partitions than lists, as in a server, they take two that share a list. */
#define SHARED_LIST 1

static bool suits(int page, uint32 hash) {
  if (partitions <= NUM_FREELISTS) return hash % NUM_FREELISTS == page % partitions;
  return hash % partitions == SHARED_LIST + page % 2 * NUM_FREELISTS;
}

/* The hash function is the real one, so the blocks are picked to suit it. */
static void pick_blocks(void) {
  BlockNumber block = 0;
  for (int page = 0; page < page_count; page++) {
    while (!suits(page, hash_of(block))) block++;
    block_of[page] = block++;
  }
}

HTAB* LC_AROUND(hash_create)(const char* name, long size, const HASHCTL* options, int flags) {
  if ((flags & HASH_PARTITION) != 0) table_size = size;
  return LC_INNER(hash_create)(name, size, options, flags);
}

/* dynahash gives each of its free lists an entry, which would hide a small table's overflow. */
static void trim_table(void) {
  FreeListData* lists = SharedBufHash->hctl->freeList;
  if (table_size >= NUM_FREELISTS) return;
  for (int each = partitions; each < NUM_FREELISTS; each++) {
    HASHELEMENT* entry = lists[each].freeList;
    lists[each].freeList = NULL;
    if (each >= table_size) continue;
    entry->link = lists[each % partitions].freeList;
    lists[each % partitions].freeList = entry;
  }
  lc_assume("the buffer table has the %d entries that were asked for, and cannot grow", table_size);
}

/* As if the next list had borrowed every entry, so that insertions must borrow. Call it last, since
 * the set-up would grow the table instead. */
static inline void drain_shared_list(void) {
  if (partitions <= NUM_FREELISTS) return;
  FreeListData* list = &SharedBufHash->hctl->freeList[SHARED_LIST];
  while (list->freeList != NULL) {
    HASHELEMENT* entry = list->freeList;
    list->freeList = entry->link;
    entry->link = list[1].freeList;
    list[1].freeList = entry;
  }
}

static void name_table(void) {
  int entries = 0;
  for (int list = 0; list < NUM_FREELISTS; list++) {
    FreeListData* data = &SharedBufHash->hctl->freeList[list];
    lc_name(&data->mutex, sizeof data->mutex, "freeList[%d].mutex", list);
    lc_name(&data->nentries, sizeof data->nentries, "freeList[%d].nentries", list);
    lc_name(&data->freeList, sizeof data->freeList, "freeList[%d].freeList", list);
    for (HASHELEMENT* entry = data->freeList; entry != NULL; entry = entry->link, entries++) {
      BufferLookupEnt* mapping = (BufferLookupEnt*)ELEMENTKEY(entry);
      lc_name(&entry->link, sizeof entry->link, "entry[%d].link", entries);
      lc_name(&entry->hashvalue, sizeof entry->hashvalue, "entry[%d].hashvalue", entries);
      lc_name(&mapping->key.blockNum, sizeof(BlockNumber), "entry[%d].key.blockNum", entries);
      lc_name(&mapping->id, sizeof mapping->id, "entry[%d].id", entries);
    }
  }
  for (int bucket = 0; bucket < partitions; bucket++)
    lc_name(&SharedBufHash->dir[0][bucket], sizeof(HASHBUCKET), "bucket[%d]", bucket);
  for (int list = 0; list < partitions; list++) {
    lc_name(BufMappingPartitionLock(list), sizeof(LWLock), "BufMappingPartitionLock(%d)", list);
  }
}

static void set_up_table(void) {
  pick_blocks();
  if (table == 1) {
    mapped_to = lc_shared(page_count * sizeof(int), "mapped_to");
    for (int page = 0; page < page_count; page++) mapped_to[page] = -1;
    lc_assume("the buffer table is an array that has room for every page");
  } else {
    trim_table();
  }
  name_table();
  lc_racy(SharedBufHash->hctl->freeList[0].nentries,
          "each insertion reads it with no lock, and a partitioned table ignores what it read");
}

#endif
