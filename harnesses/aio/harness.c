/* The life of an asynchronous I/O handle: aio.c, with its callbacks, on real condition variables
 * and latches. */
#include "postgres.h"

#include "storage/aio_internal.h"
#include "x86_barriers.h"

/* So that three reads overfill a batch. */
#undef PGAIO_SUBMIT_BATCH_SIZE
#define PGAIO_SUBMIT_BATCH_SIZE 2

#include "storage/aio/aio.c"

#include "postgres_harness.h"
#include "storage/bufmgr.h"
#include "storage/proclist.h"

#include "owner.h"

LC_HARNESS("harnesses/aio", "A backend starts reads, others complete them, and anyone may wait");

LC_INTEGER(waiters, 0, 0, 2, "how many other backends wait for the owner's reads");
LC_INTEGER(watched, 1, 1, MOST_READS, "how many of the first reads each of them waits for");
LC_INTEGER(viewers, 0, 0, 1, "how many look at a handle with no lock, as the pg_aios view does");

LC_PROPERTY("leak", "a handle does not end idle, or a process is left on its wait list");
LC_PROPERTY("torn-view", "a handle's fields do not fit a state and generation that held still");

LC_PATH("slept", "a process is woken from a sleep on a handle");
LC_PATH("recycled", "another backend finds that its reference is out of date");
LC_PATH("viewed", "a viewer sees a handle in use");

void LC_AROUND(ConditionVariableSleep)(ConditionVariable* variable, uint32 name) {
  LC_INNER(ConditionVariableSleep)(variable, name);
  lc_reached("slept");
}

bool LC_AROUND(pgaio_io_was_recycled)(PgAioHandle* handle, uint64 generation,
                                      PgAioHandleState* state) {
  const bool was = LC_INNER(pgaio_io_was_recycled)(handle, generation, state);
  if (was && !is_owner()) lc_reached("recycled");
  return was;
}

/* It does not read the page. A reference that is out of date orders nothing, so a real waiter goes
 * back to the buffer's header first. */
static void waiter(void) {
  for (int block = 0; block < Min(watched, reads); block++) {
    if (lc_wait_while(&pages[block].publication, NOT_YET) == NEVER) return;
    PgAioWaitRef reference = pages[block].reference;
    if (!lc_maybe("the waiter checks first") || !pgaio_wref_check_done(&reference))
      pgaio_wref_wait(&reference);
    require_step(block, FINISHED_SHARED);
  }
}

/* The order of reads is that of pg_get_aios, whose copy of a whole handle is left out. */
static void viewer(void) {
  const PgAioHandle* handle = handle_of_owner(0);
  const uint64 generation = handle->generation;
  pg_read_barrier();
  const int state = handle->state;
  if (state < PGAIO_HS_DEFINED) return;
  pg_read_barrier();
  const int operation = handle->op;
  pg_read_barrier();
  if (handle->generation != generation || handle->state != state) return;
  lc_require(operation == PGAIO_OP_READV, "torn-view", "state %d has operation %d", state,
             operation);
  lc_reached("viewed");
}

static void check_end(void) {
  const PgAioBackend* backend = &pgaio_ctl->backend_state[FIRST_PROC_NUMBER];
  lc_require(dclist_count(&backend->idle_ios) == handles && backend->handed_out_io == NULL, "leak",
             "%d handles are on the idle list", dclist_count(&backend->idle_ios));
  for (int each = 0; each < handles; each++) {
    PgAioHandle* handle = handle_of_owner(each);
    lc_require(handle->state == PGAIO_HS_IDLE && handle->resowner == NULL, "leak",
               "handle %d is in state %d", each, handle->state);
    lc_require(proclist_is_empty(&handle->cv.wakeup), "leak", "handle %d has a waiter", each);
  }
}

static void start_backend(int number) {
  become_backend(number);
  own_latch();
  pgaio_init_backend();
  if (is_owner()) {
    dlist_init(&resources);
  } else {
    /* It has no handle in use, so an interrupt would change nothing. */
    was_cancelled = true;
  }
}

static void start_worker(int number) {
  become_backend(number);
  first_turn = number - 1;
}

static void declare_races(PgAioHandle* handle) {
  lc_racy(handle->state, "it is stored behind a write barrier, and polled with no lock");
  if (waiters + viewers > 0)
    lc_racy(handle->generation, "others compare it with no lock, after they read the state");
  if (waiters > 0 && workers == 0)
    lc_racy(handle->flags, "a waiter may read a later use's, but the method checks the generation");
  if (viewers > 0)
    lc_racy(handle->op, "a viewer drops what it read if the state or the generation has moved");
}

void lc_setup(void) {
  const int count = 1 + workers + waiters + viewers;
  set_up_server_with_procs(count);
  MaxBackends = FIRST_PROC_NUMBER + count;
  io_max_concurrency = handles;
  io_max_combine_limit = 1;
  set_up_method();
  make_aio_memory();
  lc_assume("a batch holds %d reads", PGAIO_SUBMIT_BATCH_SIZE);
  for (int each = 0; each < handles; each++) declare_races(handle_of_owner(each));
  pages = lc_shared(reads * sizeof *pages, "pages");
  steps = lc_ghost(reads * sizeof *steps, "steps");

  lc_processes("owner", 1, start_backend, owner);
  lc_processes("worker", workers, start_worker, worker);
  lc_processes("waiter", waiters, start_backend, waiter);
  lc_processes("viewer", viewers, start_backend, viewer);
  lc_at_end(check_end);
}
