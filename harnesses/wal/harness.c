/* WAL insertion and flush: xlog.c on the real lwlock.c. */
#include "postgres.h"

/* Small pages, so that a few short records fill one. */
#undef XLOG_BLCKSZ
#define XLOG_BLCKSZ 128

#include "access/transam/xlog.c"

#define LWLOCKS_ARE_REAL
#include "postgres_harness.h"

#include "disk.h"
#include "versions.h"

LC_HARNESS("harnesses/wal", "Backends insert WAL records across a page boundary, and flush them");

LC_INTEGER(committers, 2, 0, 4, "how many backends insert a record and flush it");
LC_INTEGER(inserters, 0, 0, 4, "how many only insert one");
LC_INTEGER(checkpointers, 0, 0, 1, "how many take all the insertion locks, to move the redo point");
LC_FLAG(redo_record, false, "from 17, a checkpointer moves the redo point by inserting a record");
LC_INTEGER(lockers, 0, 0, 1, "how many take an insertion lock twice, as refused insertions do");
LC_FLAG(wal_writer, false, "each record is an asynchronous commit, and the WAL writer hibernates");
LC_FLAG(wal_sender, false, "one more process asks how far the log is flushed, and reads from it");
LC_INTEGER(length, 32, 24, LONGEST_RECORD, "each record's bytes, a multiple of 8");
LC_INTEGER(room, 40, 8, 96, "the bytes left on the first page, a multiple of 8");
LC_INTEGER(buffers, 2, 1, 4, "how many pages the WAL buffers hold");
LC_FLAG(same_lock, false, "backends come in pairs that try the same insertion lock");
LC_FLAG(stall, false,
        "whoever announces its position goes no further until the first record is flushed, so that "
        "its release cannot make up for a lost wakeup");

LC_PROPERTY("missing-image", "a page's first record after the redo point has no image of it");
LC_PROPERTY("positions", "the positions requested, written and flushed are out of order");
LC_PATH("announced", "an inserter announces its position");
LC_PATH("slept", "a process sleeps on an LWLock or its variable");
LC_PATH("flushed-by-another", "XLogFlush returns with no write of its own");
LC_PATH("buffers-full", "an inserter writes out an old page to make room");
LC_PATH("all-locks", "a process holds all the insertion locks");
LC_PATH("refused", "a record is built again, since the redo point has moved");
LC_PATH("writer-woken", "the WAL writer sleeps, and is woken");
LC_PATH("sent", "the WAL sender gets what it asked for");

static XLogRecPtr end_of_first_record, end_of_last_record;
static int* first_is_flushed;
static XLogRecPtr* lacks_image; /* by process: its record's end, if that has no page image */

bool LC_STAND_IN(RecoveryInProgress)(void) { return false; }
LC_IGNORE(MarkCurrentTransactionIdLoggedIfAny)
LC_IGNORE(WalSndWakeup)

void LC_AROUND(WALInsertLockUpdateInsertingAt)(XLogRecPtr position) {
  LC_INNER(WALInsertLockUpdateInsertingAt)(position);
  lc_reached("announced");
  if (stall) lc_wait_while(first_is_flushed, false);
}

void LC_AROUND(WALInsertLockAcquireExclusive)(void) {
  LC_INNER(WALInsertLockAcquireExclusive)();
  lc_reached("all-locks");
}

void LC_AROUND(PGSemaphoreLock)(PGSemaphore semaphore) {
  LC_INNER(PGSemaphoreLock)(semaphore);
  lc_reached("slept");
}

static bool has_redo_record(void) { return checkpointers > 0 && redo_record && HAS_REDO_RECORDS; }

static XLogRecPtr insert(void) {
  Record record;
  make_record(&record, length);
  XLogRecData data = {.data = record.bytes, .len = length};
  /* It changes a page that was last logged just after the old redo point. */
  XLogRecPtr end = insert_record(&data, FIRST_PAGE + 1);
  if (end == InvalidXLogRecPtr) {
    lc_reached("refused");
    end = insert_record(&data, InvalidXLogRecPtr);
  } else if (checkpointers > 0) {
    lacks_image[MyProcPid - FIRST_PID] = end;
  }
  if (writes > 0) lc_reached("buffers-full");
  if (wal_writer) XLogSetAsyncXactLSN(end);
  return end;
}

static void inserter(void) { insert(); }

static void committer(void) {
  const XLogRecPtr end = insert();
  XLogFlush(end);
  require_durable(end);
  if (writes == 0) lc_reached("flushed-by-another");
  if (stall && end == end_of_first_record)
    __atomic_store_n(first_is_flushed, true, __ATOMIC_RELAXED);
}

static void checkpointer(void) {
  if (has_redo_record()) {
    Record record;
    make_record(&record, length);
    mark_as_redo(&record);
    insert_record(&(XLogRecData){.data = record.bytes, .len = length}, InvalidXLogRecPtr);
    return;
  }
  WALInsertLockAcquireExclusive();
  XLogCtl->Insert.RedoRecPtr = XLogBytePosToRecPtr(XLogCtl->Insert.CurrBytePos);
  WALInsertLockRelease();
}

static void locker(void) {
  for (int round = 0; round < 2; round++) {
    WALInsertLockAcquire();
    WALInsertLockRelease();
  }
}

/* It has no timeout, so each asynchronous commit must be seen or must wake it. */
static void writer(void) {
  SetWalWriterSleeping(true);
  for (;;) {
    ResetLatch(MyLatch);
    if (XLogBackgroundFlush()) continue;
    if (LogwrtResult.Flush >= end_of_last_record) break;
    WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, -1, 0);
    lc_reached("writer-woken");
  }
  require_durable(end_of_last_record);
}

/* The word that it reads is the latest page's address, which changes as the buffer is reused. */
static void sender(void) {
  require_durable(GetFlushRecPtr(NULL));
  lc_require(LogwrtResult.Flush <= LogwrtResult.Write, "positions",
             "the log is seen flushed to %x, and written to %x", (int)LogwrtResult.Flush,
             (int)LogwrtResult.Write);
  const XLogRecPtr last = inserted_position() - 1;
  const XLogRecPtr page = last - last % XLOG_BLCKSZ;
  XLogRecPtr address;
  if (!read_from_buffers(&address, page + offsetof(XLogPageHeaderData, xlp_pageaddr))) return;
  lc_require(address == page, "stale-read", "the WAL sender reads another page's bytes");
  lc_reached("sent");
}

static void check_log(void) {
  const XLogRecPtr redo = XLogCtl->Insert.RedoRecPtr;
  for (int each = 0; each < MOST_PROCESSES; each++) {
    lc_require(lacks_image[each] <= redo, "missing-image",
               "the record that ends at %x has no image, and redo starts at %x",
               (int)lacks_image[each], (int)redo);
  }
  /* The WAL writer learns of full pages from this request alone. */
  const XLogRecPtr asked = XLogCtl->LogwrtRqst.Write;
  const XLogRecPtr due = Max(disk->written, end_of_last_record - end_of_last_record % XLOG_BLCKSZ);
  lc_require(asked >= due, "positions", "the log is written or full to %x, and requested to %x",
             (int)due, (int)asked);
}

static int process_count(void) {
  return committers + inserters + checkpointers + lockers + wal_writer + wal_sender;
}

/* A backend's number decides which insertion lock it tries first. Beginning at lock 0 stops a
 * checkpointer soonest, which makes for the fewest states. */
#define FIRST_BACKEND (NUM_XLOGINSERT_LOCKS - FIRST_PROC_NUMBER % NUM_XLOGINSERT_LOCKS)

static void start(int number) {
  become_backend(FIRST_BACKEND +
                 (same_lock ? number / 2 + number % 2 * NUM_XLOGINSERT_LOCKS : number));
}

static void start_writer(int number) {
  start(number);
  own_latch();
}

static void check_parameters(void) {
  if (length % 8 != 0) lc_refuse("length", "it must be a multiple of 8");
  if (room % 8 != 0) lc_refuse("room", "it must be a multiple of 8");
  if (wal_sender && buffers > 1) lc_refuse("wal_sender", "it reads from a single buffer");
  if (redo_record && (committers > 0 || wal_writer || buffers < 2))
    lc_refuse("redo_record", "it must not be written, since the disk expects records to be alike");
  if (!stall) return;
  /* Otherwise the first record's flush may rightly wait for one who has stalled. */
  if (process_count() > committers) lc_refuse("stall", "it is for committers alone");
  if (length > room || committers * length >= room + UsableBytesInPage)
    lc_refuse("stall", "the first record must fit on the first page, and the rest on the second");
}

/* As recovery leaves it, with the log flushed to the middle of a page. */
static void start_log_at(XLogRecPtr end) {
  XLogCtl->InsertTimeLineID = 1;
  XLogCtl->InitializedUpTo = FIRST_PAGE + XLOG_BLCKSZ;
  XLogCtl->Insert.CurrBytePos = XLogRecPtrToBytePos(end);
  XLogCtl->Insert.PrevBytePos = XLogCtl->Insert.CurrBytePos - length;
  XLogCtl->LogwrtRqst = (XLogwrtRqst){end, end};
  LogwrtResult = (XLogwrtResult){end, end};
  publish_flushed_position(end);
  map_first_page(XLogRecPtrToBufIdx(end));
  LocalXLogInsertAllowed = 1;
  XLogCtl->SharedRecoveryState = RECOVERY_STATE_DONE;
  RedoRecPtr = XLogCtl->Insert.RedoRecPtr = FIRST_PAGE;
  doPageWrites = XLogCtl->Insert.fullPageWrites = true;
}

void lc_setup(void) {
  check_parameters();
  set_up_server_with_procs(same_lock ? MOST_PROCESSES : FIRST_BACKEND + process_count());
  lc_assume("XLOG_BLCKSZ is %d, and wal_buffers is %d", XLOG_BLCKSZ, buffers);
  XLOGbuffers = buffers;
  UsableBytesInSegment =
      wal_segment_size / XLOG_BLCKSZ * UsableBytesInPage - (SizeOfXLogLongPHD - SizeOfXLogShortPHD);
  make_wal_memory();
  declare_races_of_release();
  lc_name(XLogCtl->pages, buffers * XLOG_BLCKSZ, "XLogCtl->pages");

  const XLogRecPtr end = FIRST_PAGE + XLOG_BLCKSZ - room;
  start_log_at(end);
  set_up_disk(end);
  XLogPageHeader first_page =
      (XLogPageHeader)&XLogCtl->pages[XLogRecPtrToBufIdx(end) * XLOG_BLCKSZ];
  expect_page_headers(first_page);
  if (wal_sender)
    lc_racy(first_page->xlp_pageaddr,
            "the WAL sender copies with no lock, and drops the copy if the page was replaced");
  const int records = committers + inserters + has_redo_record();
  for (int each = 0; each < records; each++)
    expect_record(XLogRecPtrToBytePos(end) + each * length, length);
  end_of_first_record = end + length;
  end_of_last_record = XLogBytePosToEndRecPtr(XLogRecPtrToBytePos(end) + records * length);
  first_is_flushed = lc_shared(sizeof(int), "first_is_flushed");
  lacks_image = lc_ghost(MOST_PROCESSES * sizeof *lacks_image, "lacks_image");

  lc_processes("writer", wal_writer, start_writer, writer);
  if (wal_writer) advertise_wal_writer(FIRST_BACKEND);
  lc_processes("locker", lockers, start, locker);
  lc_processes("committer", committers, start, committer);
  lc_processes("inserter", inserters, start, inserter);
  lc_processes("checkpointer", checkpointers, start, checkpointer);
  lc_processes("sender", wal_sender, start, sender);
  lc_at_end(check_log);
}
