/* The log's one file, and the WAL. Only the bytes of a page that have XIDs are moved. */
#ifndef CLOG_GROUP_UPDATE_DISK_H
#define CLOG_GROUP_UPDATE_DISK_H

#include "transactions.h"
#include "versions.h"

LC_PROPERTY("before-wal", "a commit reaches the disk before its WAL does");

LC_PATH("read-in", "a page is read from disk");
LC_PATH("failed-io", "a process recovers from an ERROR in a read or a write");
LC_PATH("written", "a commit is written to disk");

static char (*disk)[BYTES_USED];
static XLogRecPtr flushed; /* by this process, since only one writes pages */
static bool may_fail;

LC_IGNORE(pg_snprintf)
LC_IGNORE(CloseTransientFile)
LC_IGNORE(fsync_fname)
bool LC_STAND_IN(RegisterSyncRequest)(void) { return true; }

/* This ERROR leaves the page marked as under I/O, for the next process to put right. */
int LC_STAND_IN(OpenTransientFile)(void) {
  if (may_fail) maybe_raise_error("could not get a descriptor");
  return 0;
}

/* With errors=true, the first try may fail. A commit cannot use this, since it would PANIC. */
static void try_twice(void (*work)(void)) {
  PG_TRY();
  {
    may_fail = errors;
    work();
  }
  PG_CATCH();
  {
    if (!may_fail || !(error_was("could not") || error_was("Could not"))) PG_RE_THROW();
    LWLockReleaseAll();
    lc_reached("failed-io");
    may_fail = false;
    work();
  }
  PG_END_TRY();
}

void LC_STAND_IN(XLogFlush)(XLogRecPtr lsn) { flushed = Max(flushed, lsn); }

/* The real one writes a thousand words, of which the XIDs here use the first. */
void LC_STAND_IN(SimpleLruZeroLSNs)(void* log, int slot) {
  XactCtl->shared->group_lsn[GetLSNIndex(slot, 0)] = InvalidXLogRecPtr;
}

ssize_t LC_STAND_IN(pread)(int file, char* page, size_t size, off_t offset) {
  for (int byte = 0; byte < BYTES_USED; byte++) page[byte] = disk[offset / BLCKSZ][byte];
  lc_reached("read-in");
  return size;
}

static void require_wal_first(const Transaction* transaction, TransactionId xid, void* written) {
  const char* page = disk[TransactionIdToPage(xid)];
  if (page != written || status_in(page, xid) != TRANSACTION_STATUS_COMMITTED) return;
  lc_require(transaction->lsn <= flushed, "before-wal", "XID %u is written as committed", xid);
  lc_reached("written");
}

ssize_t LC_STAND_IN(pwrite)(int file, const char* page, size_t size, off_t offset) {
  if (may_fail && lc_maybe("the write fails")) return -1;
  for (int byte = 0; byte < BYTES_USED; byte++) disk[offset / BLCKSZ][byte] = page[byte];
  for_each_xid(require_wal_first, disk[offset / BLCKSZ]);
  return size;
}

#endif
