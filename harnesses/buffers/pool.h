/* The buffer manager's own files, and a small pool for one relation. Include this first. */
#ifndef BUFFERS_POOL_H
#define BUFFERS_POOL_H

#include "postgres.h"

#include "lockcheck/harness.h"

LC_INTEGER(partitions, 2, 1, 128, "NUM_BUFFER_PARTITIONS, a power of two");
LC_INTEGER(max_usage, 1, 1, 5, "BM_MAX_USAGE_COUNT");

#include "storage/lwlock.h"
#undef NUM_BUFFER_PARTITIONS
#define NUM_BUFFER_PARTITIONS partitions

#include "storage/buf_internals.h"
#undef BM_MAX_USAGE_COUNT
#define BM_MAX_USAGE_COUNT max_usage

#include "storage/buffer/buf_table.c"
#include "storage/buffer/bufmgr.c"
#include "storage/buffer/freelist.c"
#include "utils/hash/dynahash.c"

/* Resource owners sort with this, and only a macro defines it. */
#include "../port/qsort.c"

#include "postgres_harness.h"

#define MOST_PAGES 8

static SMgrRelationData relation;
static int page_count;
static BlockNumber block_of[MOST_PAGES]; /* rising */

static void read_from_disk(BlockNumber block, void* into);
static void write_to_disk(BlockNumber block, const void* from);
static void extend_disk(BlockNumber block);

#include "versions.h"

#include "disk.h"
#include "table.h"

static void describe_buffer(BufferDesc* buffer) {
  lc_show_field(buffer->state, "refcount", BUF_REFCOUNT_MASK);
  lc_show_field(buffer->state, "usagecount", BUF_USAGECOUNT_MASK);
  lc_show_flag(buffer->state, BM_LOCKED);
  lc_show_flag(buffer->state, BM_DIRTY);
  lc_show_flag(buffer->state, BM_VALID);
  lc_show_flag(buffer->state, BM_TAG_VALID);
  lc_show_flag(buffer->state, BM_IO_IN_PROGRESS);
  lc_show_flag(buffer->state, BM_IO_ERROR);
  lc_show_flag(buffer->state, BM_PIN_COUNT_WAITER);
  lc_show_flag(buffer->state, BM_CHECKPOINT_NEEDED);
  lc_show_flag(buffer->state, BM_PERMANENT);
  show_other_flags(buffer);
  lc_name(contents_of(buffer), sizeof(Contents), "the page in buffer %d", buffer->buf_id);
}

/* Afterwards the set-up may call the buffer manager, as the first process. */
static void set_up_pool(int processes, int buffers, int pages) {
  if ((partitions & (partitions - 1)) != 0) lc_refuse("partitions", "it must be a power of two");
  lc_assume("NUM_BUFFER_PARTITIONS is %d, and BM_MAX_USAGE_COUNT is %d", partitions, max_usage);
  set_up_server_with_procs(processes);
  NBuffers = buffers;
  page_count = pages;
  MyProc = proc_of(0);
  start_buffer_manager();
  CurrentResourceOwner = ResourceOwnerCreate(NULL, "harness");
  set_up_table();
  set_up_disk();
  for (int each = 0; each < NBuffers; each++) describe_buffer(GetBufferDescriptor(each));
}

/* Only the background writer reads these. */
static void leave_out_clock_counters(void) {
  lc_statistic(StrategyControl->completePasses);
  lc_statistic(StrategyControl->numBufferAllocs);
}

static void start_backend(int number) {
  become_backend(number);
  own_latch();
}

static Buffer pin_page(int page) {
  return ReadBufferWithoutRelcache(LOCATOR, MAIN_FORKNUM, block_of[page], RBM_NORMAL, NULL, true);
}

/* This releases nothing, and asserts that nothing is held. */
static void renew_resource_owner(void) {
  ResourceOwner owner = CurrentResourceOwner;
  CurrentResourceOwner = NULL;
  ResourceOwnerDelete(owner);
  CurrentResourceOwner = ResourceOwnerCreate(NULL, "harness");
}

/* The buffer manager's share of AbortTransaction. */
static void abort_transaction(void) {
  LWLockReleaseAll();
  abort_io();
  UnlockBuffers();
  ConditionVariableCancelSleep();
  ResourceOwner owner = CurrentResourceOwner;
  ResourceOwnerRelease(owner, RESOURCE_RELEASE_BEFORE_LOCKS, false, true);
  ResourceOwnerRelease(owner, RESOURCE_RELEASE_LOCKS, false, true);
  ResourceOwnerRelease(owner, RESOURCE_RELEASE_AFTER_LOCKS, false, true);
  renew_resource_owner();
}

#endif
