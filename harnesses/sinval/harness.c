/* The shared invalidation queue: sinvaladt.c and sinval.c. */
#include "small_queue.h"

#include "postgres_harness.h"

#include "cache.h"
#include "versions.h"

LC_HARNESS("harnesses/sinval", "Backends send and receive cache invalidations");

LC_INTEGER(senders, 1, 1, MOST_SENDERS - 1, "how many backends send messages");
LC_INTEGER(readers, 1, 0, 4, "how many only receive them");
LC_INTEGER(sends, 1, 1, 4, "how many times each sender sends");
LC_INTEGER(batch, 1, 1, 2 * QUEUE_SIZE, "how many messages it sends each time");
LC_INTEGER(reads, 1, 0, 4, "how many times a backend then looks for messages, unasked");
LC_INTEGER(backlog, 0, 0, QUEUE_SIZE, "how many messages nobody has read at the start");
LC_INTEGER(until_wraparound, 0, 0, 16, "after how many messages their numbers wrap; 0 is never");
LC_FLAG(send_only, false, "senders receive nothing, like the startup process");
enum { NOBODY, READERS, EVERYBODY };
LC_CHOICE(visitors, "nobody|readers|everybody", "who joins while others run, and then leaves");

LC_PROPERTY("left-unread", "a backend has messages or a reset waiting, and no flag says so");
LC_PROPERTY("left-behind", "a backend counts as signalled, but nothing will make it catch up");
LC_PROPERTY("wrong-slots", "the slots in use are not those of the backends that have joined");

LC_PATH("signalled", "a backend is sent a signal to catch up");
LC_PATH("passed-on", "a backend that has caught up signals the next");
LC_PATH("wrapped", "the numbers of messages have wrapped round");
LC_PATH("left", "a backend gives up its slot");

static int my_number;
static bool is_catching_up;
static pg_on_exit_callback leave_queue;
static Datum leave_argument;

void LC_STAND_IN(on_shmem_exit)(pg_on_exit_callback callback, Datum argument) {
  leave_queue = callback;
  leave_argument = argument;
}

void LC_AROUND(SICleanupQueue)(bool has_lock, int room) {
  LC_INNER(SICleanupQueue)(has_lock, room);
  lc_require(LWLockHeldByMeInMode(SInvalWriteLock, LW_EXCLUSIVE) == has_lock, "assertion",
             "a cleanup does not leave the write lock as it found it");
  if (until_wraparound > 0 && has_lock && shmInvalBuffer->maxMsgNum < MSGNUMWRAPAROUND / 2)
    lc_reached("wrapped");
}

/* ---- Catching up. A backend takes the signal before it looks for messages, or when it is idle */

int LC_STAND_IN(SendProcSignal)(pid_t pid, ProcSignalReason reason, int addressee) {
  const int slot = SLOT_OF_ADDRESSEE(addressee);
  lc_require(reason == PROCSIG_CATCHUP_INTERRUPT && slot >= FIRST_SLOT && slot < MaxBackends &&
                 pid >= FIRST_PID,
             "wrong-slots", "signal %d goes to process %d in slot %d", reason, pid, slot);
  lc_reached(is_catching_up ? "passed-on" : "signalled");
  return kill(pid, SIGUSR1);
}

static void handle_signal(int number) { HandleCatchupInterrupt(); }

/* The real handler of SIGUSR1 always sets the latch, so here every signal ends a wait. */
LC_IGNORE(SetLatch)
bool LC_STAND_IN(IsTransactionOrTransactionBlock)(void) { return true; }
void LC_STAND_IN(AcceptInvalidationMessages)(void) { accept_messages(); }

static void stay_idle(void) {
  is_catching_up = true;
  for (;;) {
    lc_resting(true);
    lc_wait_while(my_pending_signals, 0);
    lc_resting(false);
    take_signals();
    ProcessCatchupInterrupt();
  }
}

/* ---- The workload */

static bool is_sender(int number) { return number < senders; }
static bool receives(int number) { return !(send_only && is_sender(number)); }
static bool visits(int number) {
  return visitors == EVERYBODY || (visitors == READERS && !is_sender(number));
}

static void join(void) {
  SharedInvalBackendInit(!receives(my_number));
  if (receives(my_number)) load_cache();
}

static void backend(void) {
  if (visits(my_number)) join();
  for (int round = 0; is_sender(my_number) && round < sends; round++)
    send_changes(my_number, batch);
  for (int round = 0; receives(my_number) && round < reads; round++) {
    take_signals();
    accept_messages();
  }
  if (visits(my_number)) {
    leave_queue(0, leave_argument);
    lc_reached("left");
  } else if (receives(my_number)) {
    stay_idle();
  }
}

static void start(int number) {
  become_backend(number);
  my_number = number;
  if (!visits(number)) join();
  if (backlog > 0 && number == senders + readers - 1) send_changes(senders, backlog);
}

static void check_end(void) {
  const SISeg* queue = shmInvalBuffer;
  int in_use = 0, staying = 0;
  for (int slot = FIRST_SLOT; slot < MaxBackends; slot++) {
    const ProcState* state = &queue->procState[slot];
    if (state->procPid != 0) in_use++;
    if (state->procPid == 0 || state->sendOnly) continue;
    const bool is_behind = state->resetState || state->nextMsgNum != queue->maxMsgNum;
    lc_require(state->hasMessages || !is_behind, "left-unread", "slot %d is behind", slot);
    lc_require(!state->signaled, "left-behind", "slot %d's backend is idle", slot);
  }
  for (int number = 0; number < senders + readers; number++) staying += !visits(number);
  lc_require(in_use == staying, "wrong-slots", "%d slots are in use, by %d backends", in_use,
             staying);
}

void lc_setup(void) {
  signals = true;
  signal_handlers[SIGUSR1] = handle_signal;
  set_up_server_with_procs(senders + readers);
  MaxBackends = FIRST_SLOT + senders + readers;
  make_queue();
  lc_assume("the queue holds %d messages, which are written and read %d at a time", QUEUE_SIZE,
            AT_A_TIME);
  if (until_wraparound > 0)
    shmInvalBuffer->minMsgNum = shmInvalBuffer->maxMsgNum = MSGNUMWRAPAROUND - until_wraparound;
  for (int slot = FIRST_SLOT; slot < MaxBackends; slot++) {
    lc_racy(shmInvalBuffer->procState[slot].hasMessages,
            "senders set it under a lock that its owner does not take to test or clear it");
  }
  sources = senders + (backlog > 0);
  catalog = lc_shared(sizeof *catalog, "catalog");

  lc_processes("sender", senders, start, backend);
  lc_processes("reader", readers, start, backend);
  lc_at_end(check_end);
}
