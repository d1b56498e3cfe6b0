/* Two small I/O methods on one queue. With workers, other processes perform each read. With a ring,
 * as in io_uring, the kernel does, and whoever waits runs the completion. */
#ifndef AIO_METHODS_H
#define AIO_METHODS_H

#include "reads.h"
#include "versions.h"

LC_INTEGER(workers, 1, 0, 2, "how many I/O workers there are; with none, the method is a ring");

LC_PATH("reaped-for-owner", "another backend runs the completion of the owner's read");

enum { EMPTY = 0, CLOSED = -1 };

typedef struct Queue {
  int entries[MOST_READS]; /* a handle's id, which is never 0 here */
  int taken;
  LWLock reaping;
} Queue;

static Queue* queue;
static int submitted;
static IoMethodOps method;

static int submit(uint16 count, PgAioHandle** staged) {
  for (int each = 0; each < count; each++) {
    PgAioHandle* handle = staged[each];
    pgaio_io_prepare_submit(handle);
    if (workers == 0) {
      const struct iovec* vector = &pgaio_ctl->iovecs[handle->iovec_off];
      pread(FILE_FD, vector->iov_base, vector->iov_len, handle->op_data.read.offset);
    }
    __atomic_store_n(&queue->entries[submitted++], pgaio_io_get_id(handle), __ATOMIC_RELEASE);
  }
  return count;
}

static void close_queue(void) {
  while (workers > 0 && submitted < reads)
    __atomic_store_n(&queue->entries[submitted++], CLOSED, __ATOMIC_RELAXED);
}

/* Workers take turns, so that the queue orders nothing between them. */
static int first_turn;

static void worker(void) {
  for (int turn = first_turn; turn < reads; turn += workers) {
    const int id = lc_wait_while(&queue->entries[turn], EMPTY);
    if (id == CLOSED) return;
    pgaio_io_perform_synchronously(&pgaio_ctl->io_handles[id]);
  }
}

static void reap_one(void) {
  const int id = lc_wait_while(&queue->entries[queue->taken++], EMPTY);
  if (!is_owner()) lc_reached("reaped-for-owner");
  START_CRIT_SECTION();
  pgaio_io_process_completion(&pgaio_ctl->io_handles[id], sizeof(int));
  END_CRIT_SECTION();
}

static bool is_in_ring(PgAioHandle* handle, uint64 generation) {
  PgAioHandleState state;
  return !pgaio_io_was_recycled(handle, generation, &state) && state == PGAIO_HS_SUBMITTED;
}

static void wait_in_ring(PgAioHandle* handle, uint64 generation) {
  LWLockAcquire(&queue->reaping, LW_EXCLUSIVE);
  while (is_in_ring(handle, generation)) reap_one();
  LWLockRelease(&queue->reaping);
}

static void check_ring(PgAioHandle* handle, uint64 generation) {
  if (lc_maybe("the kernel has finished")) wait_in_ring(handle, generation);
}

static void set_up_method(void) {
  queue = lc_shared(sizeof *queue, "queue");
  LWLockInitialize(&queue->reaping, LWTRANCHE_AIO_URING_COMPLETION);
  method.submit = submit;
  /* Real workers need no such wait. With it, an interrupt can reclaim under either method. */
  method.wait_on_fd_before_close = true;
  if (workers == 0) {
    method.wait_one = wait_in_ring;
    offer_check(&method, check_ring);
  }
  pgaio_method_ops = &method;
  lc_assume("the I/O method is the harness's own, and has room for every read");
}

#endif
