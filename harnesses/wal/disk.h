/* The disk. It checks each byte as it is written, so it need only remember how far it has got. */
#ifndef WAL_DISK_H
#define WAL_DISK_H

#include "log.h"
#include "versions.h"

LC_PROPERTY("stale-read", "a byte that was reported finished is not in its buffer");
LC_PROPERTY("not-durable", "WAL is reported flushed, and is not all written and synced");

#define SEGMENT_FD 10

static struct {
  XLogRecPtr written, synced;
}* disk;

static XLogRecPtr requested;
static int writes; /* by this process */

static void set_up_disk(XLogRecPtr end_of_log) {
  disk = lc_ghost(sizeof *disk, "disk");
  disk->written = disk->synced = end_of_log;
  openLogSegNo = FIRST_PAGE / wal_segment_size;
  openLogFile = SEGMENT_FD;
  lc_assume("what a write takes from beyond the requested position is junk, and is not read");
  lc_assume("the system call that writes WAL has read its bytes by the time that it returns");
  if (ordered_write) lc_assume("the system call that writes WAL is a read barrier");
}

void LC_AROUND(XLogWrite)(XLogwrtRqst request, TimeLineID timeline, bool flexible) {
  requested = request.Write;
  writes++;
  LC_INNER(XLogWrite)(request, timeline, flexible);
  requested = InvalidXLogRecPtr;
}

/* Inserters may still be filling the rest of the last page. To leave that part out means that no
 * byte of a page need be declared racy. */
ssize_t LC_STAND_IN(pwrite)(int file, const uint64* words, size_t size, off_t offset) {
  const XLogRecPtr start = openLogSegNo * wal_segment_size + offset;
  const XLogRecPtr end = Min(start + size, requested);
  if (ordered_write) pg_read_barrier();
  lc_require(start <= disk->written, "not-durable", "the write at %x leaves a gap", (int)start);
  for (XLogRecPtr at = start; at < end; at += sizeof *words) {
    lc_require(*words++ == expected_log.words[(at - FIRST_PAGE) / sizeof *words], "stale-read",
               "the bytes written at %x are not those of the log", (int)at);
  }
  /* Otherwise ARM could still be reading a page after it was reported written, and was reused. */
  pg_read_barrier();
  disk->written = end;
  return size;
}

void LC_STAND_IN(issue_xlog_fsync)(void) { disk->synced = disk->written; }

static void require_durable(XLogRecPtr end) {
  const XLogRecPtr synced = disk->synced;
  lc_require(end <= synced, "not-durable", "%x is reported flushed, with the disk synced to %x",
             (int)end, (int)synced);
}

#endif
