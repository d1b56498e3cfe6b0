/* The commit log's group update: clog.c, on slru.c down to its reads and writes of the file. */
#include "access/transam/clog.c"
#include "access/transam/slru.c"

#include "postgres_harness.h"

#include "disk.h"
#include "locking.h"
#include "transactions.h"
#include "versions.h"

LC_HARNESS("harnesses/clog-group-update", "Backends record commits, alone or through a leader");

LC_INTEGER(observers, 0, 0, 2, "how many backends look up the first committer's first transaction");
LC_INTEGER(checkpointers, 0, 0, 1, "how many processes write the dirty pages out");
LC_FLAG(cold, false, "the pages are on disk at the start, and not in memory");
LC_INTEGER(stray_posts, 0, 0, MOST_COMMITTERS, "how many committers get a post from elsewhere");

LC_PROPERTY("wrong-status", "the log does not have the status that a transaction ended with");
LC_PROPERTY("early-lsn", "the log gives an LSN from before a transaction's commit record");
LC_PROPERTY("seen-in-part", "one XID of a transaction shows as committed, and another as running");
LC_PROPERTY("left-in-group", "a backend is still in a group after its update");
LC_PROPERTY("lost-post", "a semaphore ends with a different count than others posted");

LC_PATH("alone", "a backend records its own status, in no group");
LC_PATH("leader", "a backend records another's status");
LC_PATH("follower", "a backend finds that another has recorded its status");
LC_PATH("turned-away", "a backend stays out of a group that is for another page");
LC_PATH("mixed-group", "a leader records a status on another page than its own");
LC_PATH("stray-post", "a follower has a post that is not its leader's");
LC_PATH("sub-committed", "an observer sees a commit that is under way");

LC_IGNORE(pgstat_get_slru_index)
LC_IGNORE(pgstat_count_slru_flush)
LC_IGNORE(SlruPagePrecedesUnitTests)

static int my_number;
static int* look_up_turn;
static bool is_in_group, recorded_own;

void LC_AROUND(TransactionIdSetPageStatusInternal)(TransactionId xid, int count,
                                                   TransactionId* subxids, XidStatus status,
                                                   XLogRecPtr lsn, PageNumber page) {
  LC_INNER(TransactionIdSetPageStatusInternal)(xid, count, subxids, status, lsn, page);
  if (!is_in_group) {
    lc_reached("alone");
  } else if (xid == MyProc->xid) {
    recorded_own = true;
  } else {
    lc_reached(page == TransactionIdToPage(MyProc->xid) ? "leader" : "mixed-group");
  }
}

bool LC_AROUND(TransactionGroupUpdateXidStatus)(TransactionId xid, XidStatus status, XLogRecPtr lsn,
                                                PageNumber page) {
  is_in_group = true;
  const bool is_done = LC_INNER(TransactionGroupUpdateXidStatus)(xid, status, lsn, page);
  if (!recorded_own) lc_reached(is_done ? "follower" : "turned-away");
  if (!recorded_own && is_done && my_number < stray_posts) lc_reached("stray-post");
  is_in_group = recorded_own = false;
  return is_done;
}

static XidStatus look_up(const Transaction* transaction, TransactionId xid) {
  XLogRecPtr lsn;
  if (look_up_turn != NULL) lc_lock(look_up_turn, LC_EXCLUSIVE);
  const XidStatus status = TransactionIdGetStatus(xid, &lsn);
  if (look_up_turn != NULL) lc_unlock(look_up_turn);
  lc_require(status != TRANSACTION_STATUS_COMMITTED || lsn >= transaction->lsn, "early-lsn",
             "XID %u has LSN %d", xid, (int)lsn);
  return status;
}

static void end_transaction(Transaction* transaction) {
  const int subxid_count = transaction->xid_count - 1;
  MyProc->xid = transaction->xids[0];
  MyProc->subxidStatus.count = subxid_count;
  if (subxid_count > 0) MyProc->subxids.xids[0] = transaction->xids[1];
  TransactionIdSetTreeStatus(transaction->xids[0], subxid_count, &transaction->xids[1],
                             transaction->status, transaction->lsn);
  /* Its PGPROC is its own again, so this races with a leader that still reads it. */
  MyProc->subxidStatus.count = 0;
  const TransactionId last = transaction->xids[subxid_count];
  const XidStatus status = look_up(transaction, last);
  lc_require(status == transaction->status, "wrong-status", "XID %u has status %d", last, status);
}

static void committer(void) {
  for (int round = 0; round < rounds; round++) {
    Transaction transaction = transaction_of(my_number, round);
    end_transaction(&transaction);
  }
}

static void observe(void) {
  const Transaction transaction = transaction_of(0, 0);
  const int first = lc_choose(transaction.xid_count, "which XID it looks up first");
  const XidStatus before = look_up(&transaction, transaction.xids[first]);
  const XidStatus after =
      look_up(&transaction, transaction.xids[transaction.xid_count - 1 - first]);
  if (before == TRANSACTION_STATUS_SUB_COMMITTED) lc_reached("sub-committed");
  if (before != TRANSACTION_STATUS_COMMITTED) return;
  lc_require(after == before || (first == 0 && after == TRANSACTION_STATUS_SUB_COMMITTED),
             "seen-in-part", "XID %u has committed, and the other has status %d",
             transaction.xids[first], after);
}

static void observer(void) { try_twice(observe); }
static void checkpointer(void) { try_twice(CheckPointCLOG); }

static void start(int number) {
  become_backend(number);
  my_number = number;
  /* A post made now can be taken at any later time, so it needs no process of its own. */
  if (number < stray_posts) PGSemaphoreUnlock(MyProc->sem);
}

/* A clean page may be dropped at any time, so then it is the disk that counts. */
static void require_kept(const Transaction* transaction, TransactionId xid, void* unused) {
  const SlruShared log = XactCtl->shared;
  const char* page = disk[TransactionIdToPage(xid)];
  for (int slot = 0; slot < log->num_slots; slot++) {
    if (log->page_dirty[slot] && log->page_number[slot] == TransactionIdToPage(xid))
      page = log->page_buffer[slot];
  }
  lc_require(status_in(page, xid) == transaction->status, "wrong-status",
             "XID %u is left with status %d", xid, status_in(page, xid));
}

static void check_end(void) {
  for_each_xid(require_kept, NULL);
  lc_require(pg_atomic_read_u32(&ProcGlobal->clogGroupFirst) == NO_PROC, "left-in-group",
             "the group's list is not empty at the end");
  for (int number = 0; number < committers; number++) {
    PGPROC* proc = proc_of(number);
    lc_require(!proc->clogGroupMember && pg_atomic_read_u32(&proc->clogGroupNext) == NO_PROC,
               "left-in-group", "committer %d is marked or linked", number);
    lc_require(*(int*)proc->sem == (number < stray_posts), "lost-post",
               "committer %d's semaphore ends with %d posts", number, *(int*)proc->sem);
  }
}

/* Clean, so that an update that does not mark its page is lost. */
static void load_page(int page) {
  LWLockAcquire(LOCK_OF_PAGE(page), LW_EXCLUSIVE);
  const int slot = SimpleLruZeroPage(XactCtl, page);
  XactCtl->shared->page_dirty[slot] = false;
  LWLockRelease(LOCK_OF_PAGE(page));
  for (int byte = 0; checkpointers > 0 && (aborts || !asynchronous) && byte < BYTES_USED; byte++) {
    lc_racy(XactCtl->shared->page_buffer[slot][byte],
            "a status that waits for no WAL may be set while its page is being written");
  }
}

static void declare_races(void) {
  for (int number = 0; number < committers; number++) {
    PGPROC* proc = proc_of(number);
    lc_racy(
        proc->clogGroupMemberPage,
        "a newcomer reads it as a hint, with no barrier, and its owner may be in a later group");
    if (number < stray_posts)
      lc_racy(proc->clogGroupMember,
              "a stray post lets a follower look while its leader clears it");
  }
}

void lc_setup(void) {
  if (stray_posts > committers) lc_refuse("stray_posts", "there are fewer committers");
  if (cold && checkpointers > 0) lc_refuse("cold", "a checkpointer needs the pages in memory");
  set_up_server_with_procs(committers + observers + checkpointers);
  pg_atomic_init_u32(&ProcGlobal->clogGroupFirst, NO_PROC);
  for (int number = 0; number < committers; number++)
    pg_atomic_init_u32(&proc_of(number)->clogGroupNext, NO_PROC);
  make_commit_log();
  disk = lc_shared(MOST_PAGES * sizeof *disk, "disk");
  for (int page = 0; !cold && page < pages_used(); page++) load_page(page);
  declare_races();
  /* Look-ups of two pages under one lock race on the hints for eviction, as slru.c means them to.
   * To search those races would take ten times the states, and no page is evicted here. */
  if (pages_used() > PAGE_LOCKS) {
    look_up_turn = lc_shared(sizeof *look_up_turn, "look_up_turn");
    lc_assume("only one backend at a time looks up a status");
  }
  declare_barriers();

  lc_processes("committer", committers, start, committer);
  lc_processes("observer", observers, start, observer);
  lc_processes("checkpointer", checkpointers, start, checkpointer);
  lc_at_end(check_end);
}
