/* Where the releases of xlog.c differ. */
#ifndef WAL_VERSIONS_H
#define WAL_VERSIONS_H

/* Before 17, a flusher that finds an insertion lock free has only a compare-exchange on another
 * lock between that and its write. PostgreSQL promises that to be a full barrier, and C11 does not.
 */
LC_FLAG(ordered_write, PG_VERSION_NUM < 170000, "the system call that writes is a read barrier");

static void make_wal_memory(void) {
#if PG_VERSION_NUM >= 190000
  set_up_shared_memory(&XLOGShmemCallbacks);
#else
  XLOGShmemInit();
#endif
}

static void publish_flushed_position(XLogRecPtr position) {
#if PG_VERSION_NUM >= 170000
  pg_atomic_write_u64(&XLogCtl->logInsertResult, position);
  pg_atomic_write_u64(&XLogCtl->logWriteResult, position);
  pg_atomic_write_u64(&XLogCtl->logFlushResult, position);
#else
  XLogCtl->LogwrtResult = (XLogwrtResult){position, position};
#endif
}

static void map_first_page(int buffer) {
  XLogPageHeader page = (XLogPageHeader)&XLogCtl->pages[buffer * XLOG_BLCKSZ];
  page->xlp_magic = XLOG_PAGE_MAGIC;
  page->xlp_tli = XLogCtl->InsertTimeLineID;
  page->xlp_pageaddr = FIRST_PAGE;
#ifdef XLP_BKP_REMOVABLE
  page->xlp_info = XLP_BKP_REMOVABLE;
#endif
#if PG_VERSION_NUM >= 170000
  pg_atomic_write_u64(&XLogCtl->xlblocks[buffer], FIRST_PAGE + XLOG_BLCKSZ);
#else
  XLogCtl->xlblocks[buffer] = FIRST_PAGE + XLOG_BLCKSZ;
#endif
}

static void declare_races_of_release(void) {
#if PG_VERSION_NUM < 170000
  for (int buffer = 0; buffer < XLOGbuffers; buffer++)
    lc_racy(XLogCtl->xlblocks[buffer],
            "an inserter looks for its page with no lock, and a barrier follows if it is there");
#endif
}

/* `page_lsn` is that of a page of which the record has no image. */
static XLogRecPtr insert_record(XLogRecData* data, XLogRecPtr page_lsn) {
#if PG_VERSION_NUM >= 190000
  return XLogInsertRecord(data, page_lsn, 0, 0, 0, false);
#else
  return XLogInsertRecord(data, page_lsn, 0, 0, false);
#endif
}

#define HAS_REDO_RECORDS (PG_VERSION_NUM >= 170000)

static void mark_as_redo(Record* record) {
#if HAS_REDO_RECORDS
  record->header.xl_rmid = RM_XLOG_ID;
  record->header.xl_info = XLOG_CHECKPOINT_REDO;
#endif
}

/* How far a reader of the buffers may go. */
static XLogRecPtr inserted_position(void) {
#if PG_VERSION_NUM >= 170000
  return pg_atomic_read_u64(&XLogCtl->logInsertResult);
#else
  return LogwrtResult.Flush;
#endif
}

static void advertise_wal_writer(int number) {
#if PG_VERSION_NUM >= 180000
  ProcGlobal->walwriterProc = FIRST_PROC_NUMBER + number;
#else
  ProcGlobal->walwriterLatch = &proc_of(number)->procLatch;
#endif
}

/* Before 17 a WAL sender reads only files, so the expected log stands for one. */
static bool read_from_buffers(uint64* word, XLogRecPtr position) {
#if PG_VERSION_NUM >= 170000
  return WALReadFromBuffers((char*)word, position, sizeof *word, XLogCtl->InsertTimeLineID) > 0;
#else
  *word = expected_log.words[(position - FIRST_PAGE) / sizeof *word];
  return true;
#endif
}

#endif
