/* shm_mq.c, on real latches: a sender and a receiver attach, pass messages and detach. */
#include "storage/ipc/shm_mq.c"

#include "postgres_harness.h"

LC_HARNESS("harnesses/shm-mq", "A shared message queue delivers each message whole and in order");

#define LONGEST 32

LC_INTEGER(messages, 2, 0, 4, "how many are sent");
LC_INTEGER(length, 12, 0, LONGEST, "how many bytes each has, after its length word");
LC_INTEGER(ring, 16, 8, 128, "how many bytes the ring has; a multiple of 8");
LC_FLAG(pieces, false, "each message is sent in two pieces, of which the first is not aligned");
LC_FLAG(nowait, false, "the queue's calls do not wait, and their callers wait on the latch");
LC_FLAG(receiver_first, false,
        "the receiver is set before either side starts, as in a parallel query");
LC_FLAG(meet, false, "each side first waits until the other has attached");
LC_FLAG(quitters, false, "either side may detach before any message");

LC_PROPERTY("wrong-message", "what is received is not the next message that was sent");
LC_PROPERTY("lost-message", "the receiver is told of the end before it has all that was sent");
LC_PROPERTY("false-detach", "one side is told that the other has detached, and it has not");
LC_PATH("met", "a wait for the other side to attach succeeds");
LC_PATH("ring-full", "the sender waits for room");
LC_PATH("ring-empty", "the receiver waits for bytes");
LC_PATH("in-place", "a message is read in the ring");
LC_PATH("reassembled", "a message wraps, and is put together in private memory");
LC_PATH("would-block", "a call returns SHM_MQ_WOULD_BLOCK");
LC_PATH("receiver-gone", "a send finds that the receiver has detached");
LC_PATH("all-received", "the receiver has every message");
LC_PATH("cancelled", "a wait ends in an ERROR, as its query was cancelled");

static shm_mq* queue;
static shm_mq_handle* handle;
static int *receiver_done, *has_met; /* semaphores */
static struct {
  int sent;
  int had_at_detach; /* 1 more than the receiver had, when it was told that the sender had gone */
}* facts;

static char byte_of(int message, int place) { return 1 + message * LONGEST + place; }

int LC_AROUND(WaitLatch)(Latch* latch, int events, long timeout, uint32 what) {
  if (handle->mqh_counterparty_attached)
    lc_reached(MyProc == proc_of(0) ? "ring-full" : "ring-empty");
  return LC_INNER(WaitLatch)(latch, events, timeout, what);
}

static bool must_retry(shm_mq_result result) {
  if (result != SHM_MQ_WOULD_BLOCK) return false;
  lc_require(nowait, "assertion", "a call that should wait returns SHM_MQ_WOULD_BLOCK");
  lc_reached("would-block");
  WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, 0, 0);
  ResetLatch(MyLatch);
  CHECK_FOR_INTERRUPTS();
  return true;
}

static bool quits(void) { return quitters && lc_maybe("detaches early"); }

/* Neither goes on until both have met, or a send or a detach would make up for a lost wakeup. */
static void attach(int side) {
  if (handle == NULL) handle = shm_mq_attach(queue, NULL, NULL);
  if (!meet) return;
  lc_require(shm_mq_wait_for_attach(handle) == SHM_MQ_SUCCESS, "false-detach",
             "shm_mq_wait_for_attach fails, though nobody has left");
  lc_require(shm_mq_get_sender(queue) == proc_of(0) && shm_mq_get_receiver(queue) == proc_of(1),
             "assertion", "the wait ends before the other side is set");
  lc_reached("met");
  lc_semaphore_post(&has_met[side]);
  lc_semaphore_wait(&has_met[!side]);
}

static void run_query(void (*query)(void)) {
  PG_TRY();
  { query(); }
  PG_CATCH();
  {
    if (!error_was("the query was cancelled")) PG_RE_THROW();
    lc_reached("cancelled");
  }
  PG_END_TRY();
}

/* ---- The sender */

static bool send_one(int message, bool flush) {
  char bytes[LONGEST];
  for (int place = 0; place < length; place++) bytes[place] = byte_of(message, place);
  const int first = Min(3, length);
  shm_mq_iovec parts[] = {{bytes, first}, {bytes + first, length - first}};
  shm_mq_result result;
  do {
    result = pieces ? shm_mq_sendv(handle, parts, lengthof(parts), nowait, flush)
                    : shm_mq_send(handle, length, bytes, nowait, flush);
  } while (must_retry(result));
  return result == SHM_MQ_SUCCESS;
}

static void send_all(void) {
  bool flush = false;
  for (int message = 0; message < messages; message++) {
    if (quits()) return;
    flush = lc_maybe("forces a flush");
    if (!send_one(message, flush)) {
      lc_require(queue->mq_detached, "false-detach",
                 "a send fails, though the receiver is still attached");
      lc_reached("receiver-gone");
      return;
    }
    facts->sent = message + 1;
  }
  /* Without this, the detach would make up for a wakeup that the flush lost. */
  if (flush && lc_maybe("stays until the receiver is done")) lc_semaphore_wait(receiver_done);
}

static void sender(void) {
  shm_mq_set_sender(queue, MyProc);
  attach(0);
  run_query(send_all);
  shm_mq_detach(handle);
}

/* ---- The receiver */

static bool receive_one(int message) {
  Size size;
  void* start;
  shm_mq_result result;
  do {
    result = shm_mq_receive(handle, &size, &start, nowait);
  } while (must_retry(result));
  if (result == SHM_MQ_DETACHED) {
    lc_require(queue->mq_detached, "false-detach",
               "a receive fails, though the sender is still attached");
    facts->had_at_detach = message + 1;
    return false;
  }
  lc_require(message < messages, "wrong-message", "more messages arrive than were sent");
  lc_require(size == length, "wrong-message", "message %d has %d bytes", message, (int)size);
  for (int place = 0; place < length; place++) {
    lc_require(((char*)start)[place] == byte_of(message, place), "wrong-message",
               "byte %d of message %d is wrong", place, message);
  }
  lc_reached(start == handle->mqh_buffer ? "reassembled" : "in-place");
  return true;
}

static void receive_all(void) {
  for (int message = 0; !quits() && receive_one(message); message++) {
    if (message + 1 < messages) continue;
    lc_reached("all-received");
    lc_semaphore_post(receiver_done);
  }
}

static void receiver(void) {
  if (!receiver_first) shm_mq_set_receiver(queue, MyProc);
  attach(1);
  run_query(receive_all);
  shm_mq_detach(handle);
  lc_semaphore_post(receiver_done);
}

static void check_end(void) {
  const int had = facts->had_at_detach - 1;
  lc_require(had < 0 || had >= facts->sent, "lost-message",
             "the receiver sees the detach when it has %d of the %d messages that were sent", had,
             facts->sent);
}

static void start(int number) {
  become_backend(number);
  own_latch();
}

/* An Assert in shm_mq_attach reads mq_receiver with no lock. A handle is private, so the sender
 * makes its own in advance, and any other race on that field still counts. */
static void start_sender(int number) {
  start(number);
  queue->mq_sender = MyProc;
  handle = shm_mq_attach(queue, NULL, NULL);
  queue->mq_sender = NULL;
}

void lc_setup(void) {
  if (ring % MAXIMUM_ALIGNOF != 0) lc_refuse("ring", "it must be a multiple of 8");
  if (meet && interrupts) lc_refuse("meet", "a side that is cancelled would never be met");
  set_up_server_with_procs(2);
  const Size size = MAXALIGN(offsetof(shm_mq, mq_ring)) + ring;
  queue = shm_mq_create(lc_shared(size, "queue"), size);
  lc_racy(queue->mq_detached, "it only ever becomes true, and the latch is set after it");
  if (receiver_first) shm_mq_set_receiver(queue, proc_of(1));
  receiver_done = lc_shared(sizeof *receiver_done, "receiver_done");
  has_met = lc_shared(2 * sizeof *has_met, "has_met");
  facts = lc_ghost(sizeof *facts, "facts");
  lc_processes("sender", 1, start_sender, sender);
  lc_processes("receiver", 1, start, receiver);
  lc_at_end(check_end);
}
