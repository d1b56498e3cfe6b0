/* The backend that owns the handles, with its interrupts and its recovery from an ERROR. */
#ifndef AIO_OWNER_H
#define AIO_OWNER_H

#include "methods.h"

enum { WAIT, CHECK, CLOSE, ABANDON, ANY_FINISH };

LC_INTEGER(handles, 1, 1, MOST_READS, "how many handles the owner has");
LC_INTEGER(synchronous, 0, 0, MOST_READS, "how many of the first reads the owner performs itself");
LC_FLAG(batch, false, "the reads are started in batch mode");
LC_FLAG(spare, false, "the owner takes one more handle at the end, and releases or leaks it");
LC_CHOICE(finish, "wait|check|close|abandon|any",
          "whether the owner waits, checks first, closes the file, or leaves its reads running");

LC_PROPERTY("not-finished", "a wait, a check, a close or an exit returns before a read is done");
LC_PROPERTY("dangling-result", "a handle points to a result that no resource owner keeps alive");

LC_PATH("ran-out", "the owner has to wait for a free handle");
LC_PATH("checked", "a check finds a read done");
LC_PATH("abandoned", "a read outlives its resource owner");
LC_PATH("leaked", "a resource owner releases a handle that was never used");
LC_PATH("interrupt-reclaimed", "an interrupt's processing reclaims a handle");
LC_PATH("cancelled", "the owner's query is cancelled");

static dlist_head resources; /* all that a resource owner is here */
static PgAioReturn results[MOST_READS];
static int started;
static bool may_cancel;

static PgAioHandle* handle_of_owner(int index) {
  return &pgaio_ctl->io_handles[pgaio_ctl->backend_state[FIRST_PROC_NUMBER].io_handle_off + index];
}

void LC_STAND_IN(ResourceOwnerRememberAioHandle)(ResourceOwner owner, dlist_node* node) {
  dlist_push_tail(&resources, node);
}
void LC_STAND_IN(ResourceOwnerForgetAioHandle)(ResourceOwner owner, dlist_node* node) {
  dlist_delete_from(&resources, node);
}

void LC_AROUND(pgaio_io_wait_for_free)(void) {
  lc_reached("ran-out");
  LC_INNER(pgaio_io_wait_for_free)();
}

static void require_step(int block, enum Step step) {
  lc_require(steps[block] >= step, "not-finished", "read %d is at step %d", block, steps[block]);
}

static void require_no_dangling_result(void) {
  for (int each = 0; each < handles; each++) {
    const PgAioHandle* handle = handle_of_owner(each);
    lc_require(handle->report_return == NULL || handle->resowner != NULL, "dangling-result",
               "handle %d points to a result, and has no resource owner", each);
  }
}

static void close_file(void) {
  pgaio_closing_fd(FILE_FD);
  for (int block = 0; block < started; block++) require_step(block, FINISHED_SHARED);
}

/* ---- Interrupts. Any message may be logged, and to log one is to check for interrupts */

bool LC_STAND_IN(errstart)(int level) {
  if (level < ERROR && INTERRUPTS_CAN_BE_PROCESSED()) CHECK_FOR_INTERRUPTS();
  return LC_DEFAULT(errstart)(level);
}

/* One that is no cancel closes files, as the barrier for a dropped database does. */
void LC_STAND_IN(ProcessInterrupts)(void) {
  if (!INTERRUPTS_CAN_BE_PROCESSED()) return;
  InterruptPending = QueryCancelPending = false;
  require_no_dangling_result();
  if (may_cancel && lc_maybe("the interrupt raises an ERROR"))
    elog(ERROR, "the query was cancelled");
  const uint32 idle = dclist_count(&pgaio_my_backend->idle_ios);
  close_file();
  if (dclist_count(&pgaio_my_backend->idle_ios) > idle) lc_reached("interrupt-reclaimed");
}

/* ---- The query */

static PgAioHandle* acquire(PgAioReturn* result) {
  return pgaio_io_acquire((ResourceOwner)&resources, result);
}

static void release_resources(bool on_error) {
  while (!dlist_is_empty(&resources))
    pgaio_io_release_resowner(dlist_head_node(&resources), on_error);
  require_no_dangling_result();
  if (dclist_count(&pgaio_my_backend->in_flight_ios) > 0) lc_reached("abandoned");
  lc_require(!pgaio_have_staged(), "not-finished", "an abandoned read is not submitted");
}

static void take_spare(bool leak) {
  PgAioHandle* handle = acquire(NULL);
  if (leak) {
    lc_reached("leaked");
  } else {
    pgaio_io_release(handle);
  }
}

/* Newest first, so that a wait can find older reads still running. */
static void await_reads(bool check_first) {
  for (int block = reads - 1; block >= 0; block--) {
    PgAioWaitRef* reference = &pages[block].reference;
    if (check_first && pgaio_wref_check_done(reference)) {
      lc_reached("checked");
    } else {
      pgaio_wref_wait(reference);
    }
    require_step(block, FINISHED_LOCAL);
    require_result(block, &results[block]);
    lc_require(pgaio_wref_check_done(reference), "wrong-step",
               "read %d had finished, and a check finds it running", block);
  }
}

static void query(void) {
  if (batch) pgaio_enter_batchmode();
  for (; started < reads; started++) {
    PgAioHandle* handle = acquire(&results[started]);
    if (started < synchronous) pgaio_io_set_flag(handle, PGAIO_HF_SYNCHRONOUS);
    start_read(handle, started);
  }
  const int how = finish == ANY_FINISH ? lc_choose(ANY_FINISH, "how the owner finishes") : finish;
  if (spare) take_spare(how == ABANDON);
  if (how == CLOSE) close_file();
  if (how == ABANDON) release_resources(false);
  if (batch) pgaio_exit_batchmode();
  if (how == WAIT || how == CHECK) await_reads(how == CHECK);
}

static void abort_query(void) {
  lc_reached("cancelled");
  HOLD_INTERRUPTS();
  ConditionVariableCancelSleep();
  pgaio_error_cleanup();
  release_resources(true);
  AtEOXact_Aio(false);
  RESUME_INTERRUPTS();
}

static void owner(void) {
  PG_TRY();
  {
    may_cancel = true;
    query();
  }
  PG_CATCH();
  {
    if (!error_was("the query was cancelled")) PG_RE_THROW();
    abort_query();
  }
  PG_END_TRY();
  may_cancel = false;
  lc_require(INTERRUPTS_CAN_BE_PROCESSED(), "assertion", "interrupts are left held");

  /* Nobody should wait for a read that will never start. */
  close_queue();
  for (int block = started; block < reads; block++)
    __atomic_store_n(&pages[block].publication, NEVER, __ATOMIC_RELAXED);

  pgaio_shutdown(0, 0);
  for (int block = 0; block < started; block++) require_step(block, FINISHED_LOCAL);
}

#endif
