/* How the buffer manager's interface differs between versions. pool.h includes this. */
#ifndef BUFFERS_VERSIONS_H
#define BUFFERS_VERSIONS_H

/* ---- Names */

#if PG_VERSION_NUM >= 160000
#define LOCATOR relation.smgr_rlocator.locator
#define BACKEND relation.smgr_rlocator.backend
#else
#define LOCATOR relation.smgr_rnode.node
#define BACKEND relation.smgr_rnode.backend
#define InitBufferTag(tag, locator, fork, block) INIT_BUFFERTAG(*(tag), *(locator), fork, block)
#define DropRelationBuffers DropRelFileNodeBuffers
#define FindAndDropRelationBuffers FindAndDropRelFileNodeBuffers
#endif

#if PG_VERSION_NUM >= 190000
#define state_of(buffer) pg_atomic_read_u64(&(buffer)->state)
#else
#define state_of(buffer) pg_atomic_read_u32(&(buffer)->state)
#endif

#if PG_VERSION_NUM >= 160000
#define STRATEGY_PARAMETERS BufferAccessStrategy ring, void *state, bool *from_ring
#define STRATEGY_ARGUMENTS ring, state, from_ring
#else
#define STRATEGY_PARAMETERS BufferAccessStrategy ring, void *state
#define STRATEGY_ARGUMENTS ring, state
#endif

static BufferTag tag_of(BlockNumber block) {
  BufferTag tag;
  InitBufferTag(&tag, &LOCATOR, MAIN_FORKNUM, block);
  return tag;
}

static void show_other_flags(BufferDesc* buffer) {
#if PG_VERSION_NUM >= 190000
  lc_show_field(buffer->state, "sharers", BM_LOCK_VAL_SHARE_EXCLUSIVE - BM_LOCK_VAL_SHARED);
  lc_show_flag(buffer->state, BM_LOCK_VAL_SHARE_EXCLUSIVE);
  lc_show_flag(buffer->state, BM_LOCK_VAL_EXCLUSIVE);
  lc_show_flag(buffer->state, BM_LOCK_HAS_WAITERS);
  lc_show_flag(buffer->state, BM_LOCK_WAKE_IN_PROGRESS);
#else
  lc_show_flag(buffer->state, BM_JUST_DIRTIED);
#endif
}

/* ---- Starting and aborting */

static void start_buffer_manager(void) {
  LOCATOR = (__typeof__(LOCATOR)){1, 1, 1};
  BACKEND = -1;
#if PG_VERSION_NUM >= 190000
  set_up_shared_memory(&BufferManagerShmemCallbacks);
  set_up_shared_memory(&BufTableShmemCallbacks);
  set_up_shared_memory(&StrategyCtlShmemCallbacks);
#elif PG_VERSION_NUM >= 180000
  BufferManagerShmemInit();
#else
  InitBufferPool();
#endif
#if PG_VERSION_NUM >= 180000
  InitBufferManagerAccess();
  io_method = IOMETHOD_SYNC;
#else
  InitBufferPoolAccess();
#endif
#if PG_VERSION_NUM < 190000
  lc_racy(StrategyControl->firstFreeBuffer,
          "an empty free list is noticed without its spinlock, which is taken before any use");
#endif
#if PG_VERSION_NUM >= 170000
  MyProcNumber = FIRST_PROC_NUMBER;
  lc_assume("a backend reads a page itself, between StartBufferIO and TerminateBufferIO");
#endif
}

/* A second failed write names its file in a warning, which nobody reads. */
#if PG_VERSION_NUM < 180000
char* LC_STAND_IN(GetRelationPath)(void) { return palloc(1); }
#endif

/* From 16 the resource owner does this. */
static void abort_io(void) {
#if PG_VERSION_NUM < 160000
  AbortBufferIO();
#endif
}

/* From 17 SyncOneBuffer does this. */
static inline void make_room_for_pin(void) {
#if PG_VERSION_NUM < 170000
  ResourceOwnerEnlargeBuffers(CurrentResourceOwner);
#endif
}

static inline void declare_races_of_recent_buffers(BufferDesc* buffer) {
#if PG_VERSION_NUM >= 190000
  lc_racy(buffer->tag, "a remembered buffer's tag is compared with no lock, and again once pinned");
#endif
}

/* ---- Extending */

static inline Buffer extend_and_lock(void) {
#if PG_VERSION_NUM >= 160000
  return ExtendBufferedRel(BMR_SMGR(&relation, RELPERSISTENCE_PERMANENT), MAIN_FORKNUM, NULL,
                           EB_SKIP_EXTENSION_LOCK | EB_LOCK_FIRST);
#else
  return ReadBufferWithoutRelcache(LOCATOR, MAIN_FORKNUM, P_NEW, RBM_ZERO_AND_LOCK, NULL, true);
#endif
}

/* ---- Dropping */

static inline void declare_races_of_dropping(BufferDesc* buffer) {
  const char* reason = "a drop skips other relations' buffers without their header locks";
#if PG_VERSION_NUM >= 160000
  lc_racy(buffer->tag.spcOid, reason);
  lc_racy(buffer->tag.dbOid, reason);
  lc_racy(buffer->tag.relNumber, reason);
#else
  lc_racy(buffer->tag.rnode, reason);
#endif
}

/* Whether a buffer with no page is where the next request will look. 15 leaves a victim that it did
 * not need to the clock sweep, and 19 has no free list. */
static inline bool is_kept_for_reuse(BufferDesc* buffer) {
#if PG_VERSION_NUM >= 160000 && PG_VERSION_NUM < 190000
  int listed = StrategyControl->firstFreeBuffer;
  for (int steps = 0; listed >= 0 && listed != buffer->buf_id && steps < NBuffers; steps++)
    listed = GetBufferDescriptor(listed)->freeNext;
  return listed == buffer->buf_id;
#else
  return true;
#endif
}

/* ---- The way to the disk */

#if PG_VERSION_NUM >= 160000
void LC_STAND_IN(smgrzeroextend)(SMgrRelation file, ForkNumber fork, BlockNumber block) {
  extend_disk(block);
}
#else
void LC_STAND_IN(smgrextend)(SMgrRelation file, ForkNumber fork, BlockNumber block) {
  extend_disk(block);
}
#endif

#if PG_VERSION_NUM >= 170000
void LC_STAND_IN(smgrwritev)(SMgrRelation file, ForkNumber fork, BlockNumber block,
                             const void** pages) {
  write_to_disk(block, pages[0]);
}

/* This leaves out asynchronous I/O, which is a protocol of its own. */
static void read_synchronously(ReadBuffersOperation* operation) {
  BufferDesc* buffer = GetBufferDescriptor(operation->buffers[0] - 1);
#if PG_VERSION_NUM >= 190000
  if (StartSharedBufferIO(buffer, true, true, NULL) == BUFFER_IO_ALREADY_DONE) return;
#else
  if (!StartBufferIO(buffer, true, false)) return;
#endif
  read_from_disk(operation->blocknum, BufHdrGetBlock(buffer));
#if PG_VERSION_NUM >= 180000
  TerminateBufferIO(buffer, false, BM_VALID, true, false);
#else
  TerminateBufferIO(buffer, false, BM_VALID, true);
#endif
}

#if PG_VERSION_NUM >= 190000
bool LC_STAND_IN(WaitReadBuffers)(ReadBuffersOperation* operation) {
  read_synchronously(operation);
  return true;
}
LC_IGNORE(pgaio_submit_staged)
LC_IGNORE(pgaio_have_staged)
#else
void LC_STAND_IN(WaitReadBuffers)(ReadBuffersOperation* operation) {
  read_synchronously(operation);
}
#endif

#else
void LC_STAND_IN(smgrwrite)(SMgrRelation file, ForkNumber fork, BlockNumber block, char* page) {
  write_to_disk(block, page);
}
void LC_STAND_IN(smgrread)(SMgrRelation file, ForkNumber fork, BlockNumber block, char* page) {
  read_from_disk(block, page);
}
bool LC_STAND_IN(PageIsVerifiedExtended)(void) { return true; }
#endif

#endif
