/* Snapshots and the end of a transaction: procarray.c and varsup.c. */
#include "storage/ipc/procarray.c"

#include "postgres_harness.h"
#include "real_procs.h"

#include "history.h"
#include "questions.h"
#include "versions.h"

LC_HARNESS("harnesses/snapshots", "Backends get XIDs, take snapshots and end their transactions");

LC_INTEGER(writers, 2, 0, 6, "how many backends get an XID, take a snapshot and commit");
LC_INTEGER(readers, 0, 0, 4, "how many take a snapshot, and have no XID");
LC_INTEGER(vacuums, 0, 0, 2, "how many work out the horizon for removing rows");
LC_INTEGER(askers, 0, 0, 2, "how many commit, and then ask which transactions are running");
LC_INTEGER(writes, 1, 1, 4, "how many transactions each writer runs");
LC_INTEGER(reads, 1, 1, 4, "how many each reader runs");
LC_FLAG(subtransactions, false, "a writer gets a second XID, for a subtransaction");
LC_FLAG(rollbacks, false, "a writer may roll its subtransaction back before it commits");
enum { SNAPSHOT, ONE_XID, OLDEST, RUNNING, ANY_QUESTION, HORIZON };
LC_CHOICE(question, "snapshot|one-xid|oldest|running|any|horizon",
          "what an asker asks; any is one of those before it");
LC_FLAG(visitors, false, "askers join the array while others run, and then leave it");
LC_INTEGER(stray_posts, 0, 0, 6, "how many writers get a semaphore post from elsewhere");
LC_FLAG(range_asserts, true, "an XID is asserted to be below nextXid, after a memory barrier");
LC_FLAG(fenced_wakeup, false, "a follower passes a read barrier when it stops waiting");

LC_PROPERTY("left-running", "a PGPROC still shows a transaction that has ended");
LC_PROPERTY("lost-post", "the semaphores end with a different count than others posted");

LC_PATH("leader", "a backend clears another's XID");
LC_PATH("follower", "a backend finds that another has cleared its XID");
LC_PATH("reused", "a snapshot is reused, since no transaction has ended");
LC_PATH("stray-post", "a follower has a post that is not its leader's");
LC_PATH("rolled-back", "a subtransaction ends before its parent");
LC_PATH("left", "a backend leaves the array");

/* Its unlocked reads multiply the states, and its barrier is not in a production build. */
LC_IGNORE(AssertTransactionIdInAllowableRange)

LC_IGNORE(ExtendCLOG)
LC_IGNORE(ExtendCommitTs)
LC_IGNORE(ExtendSUBTRANS)
LC_IGNORE(GetCurrentCommandId)
LC_IGNORE(IsInParallelMode)

static SnapshotData snapshot;
static bool cleared_own_xid, has_stray_post;

/* A follower that a stray post wakes has no barrier between seeing that it is free and reading what
 * its leader wrote, as stray-post.json shows. This call lies between the two. With a barrier here,
 * the leader's half of the handover can still be checked. */
void LC_STAND_IN(pgstat_report_wait_end)(void) {
  if (fenced_wakeup) pg_read_barrier();
}

static bool has_vacuums(void) { return vacuums > 0 || question == HORIZON; }
static int xids_in_all(void) { return askers + writers * writes * (subtransactions ? 2 : 1); }

void LC_AROUND(ProcArrayEndTransactionInternal)(PGPROC* proc, TransactionId latest) {
  LC_INNER(ProcArrayEndTransactionInternal)(proc, latest);
  if (proc == MyProc) cleared_own_xid = true;
  if (proc != MyProc) lc_reached("leader");
}

bool LC_AROUND(GetSnapshotDataReuse)(Snapshot old) {
  const bool is_reused = LC_INNER(GetSnapshotDataReuse)(old);
  if (is_reused) lc_reached("reused");
  return is_reused;
}

static TransactionId get_xid(bool for_subtransaction) {
  const TransactionId xid = XidFromFullTransactionId(GetNewTransactionId(for_subtransaction));
  note_given(xid);
  return xid;
}

static void end_transaction(TransactionId latest) {
  if (has_vacuums() && TransactionIdIsValid(snapshot.xmin)) require_protected(&snapshot);
  ProcArrayEndTransaction(MyProc, latest);
  lc_require(MyProc->xid == InvalidTransactionId && MyProc->xmin == InvalidTransactionId,
             "left-running", "after its transaction, a PGPROC has xid %u and xmin %u", MyProc->xid,
             MyProc->xmin);
}

static void roll_back(TransactionId subxid) {
  note_ending(subxid, XID_BIT(subxid));
  XidCacheRemoveRunningXids(subxid, 0, NULL, subxid);
  note_ended(XID_BIT(subxid));
  lc_reached("rolled-back");
}

static void commit(TransactionId top, TransactionId latest) {
  const unsigned own = XID_BIT(top) | XID_BIT(latest);
  note_ending(top, own);
  cleared_own_xid = false;
  end_transaction(latest);
  note_ended(own);
  if (!cleared_own_xid) lc_reached("follower");
  if (!cleared_own_xid && has_stray_post) lc_reached("stray-post");
}

static void writer(void) {
  for (int round = 0; round < writes; round++) {
    const TransactionId top = get_xid(false);
    const TransactionId latest = subtransactions ? get_xid(true) : top;
    take_checked_snapshot(&snapshot, XID_BIT(top) | XID_BIT(latest));
    const bool rolls_back = rollbacks && lc_maybe("rolls its subtransaction back");
    if (rolls_back) roll_back(latest);
    commit(top, rolls_back ? top : latest);
  }
}

static void reader(void) {
  for (int round = 0; round < reads; round++) {
    take_checked_snapshot(&snapshot, 0);
    end_transaction(InvalidTransactionId);
  }
}

static void ask(int what) {
  if (what == SNAPSHOT) reader();
  if (what == ONE_XID) ask_about(FIRST_XID + lc_choose(xids_in_all(), "which XID it asks about"));
  if (what == HORIZON) ask_for_horizon();
  if (what == OLDEST) ask_for_oldest();
  if (what == RUNNING) ask_for_running();
}

/* A question is only hard once a later XID has ended. Its own commit spares a third process. */
static void asker(void) {
  if (visitors) InitProcessPhase2();
  const TransactionId xid = get_xid(false);
  commit(xid, xid);
  ask(question == ANY_QUESTION ? lc_choose(ANY_QUESTION, "what it asks") : question);
  if (!visitors) return;
  ProcArrayRemove(MyProc, InvalidTransactionId);
  lc_reached("left");
}

static void check_end(void) {
  check_commit_order();
  lc_require(procArray->numProcs == MaxBackends - (visitors ? askers : 0), "left-running",
             "the array has %d entries", procArray->numProcs);
  for (int each = 0; each < procArray->numProcs; each++) {
    lc_require(ProcGlobal->xids[each] == InvalidTransactionId, "left-running",
               "XID %u is left in the array", ProcGlobal->xids[each]);
  }
  int posts = 0;
  for (int each = 0; each < MaxBackends; each++) posts += *(int*)ProcGlobal->allProcs[each].sem;
  lc_require(posts == stray_posts, "lost-post", "the semaphores end with %d posts", posts);
}

static void start(int number) {
  become_real_backend(number);
  InitProcessPhase2();
}

static void start_writer(int number) {
  start(number);
  /* A post made now can be taken at any later time, so it needs no process of its own. */
  has_stray_post = number < stray_posts;
  if (has_stray_post) PGSemaphoreUnlock(MyProc->sem);
}

static void declare_races(void) {
  if (range_asserts)
    lc_racy(TransamVariables->nextXid, "an Assert reads it with no lock, for a rough bound");
  for (int each = 0; each < MaxBackends; each++) {
    PGPROC* proc = &ProcGlobal->allProcs[each];
    lc_racy(ProcGlobal->xids[each],
            "a new XID is stored under XidGenLock, which no snapshot takes");
    if (subtransactions)
      lc_racy(ProcGlobal->subxidStates[each].count,
              "it is raised under XidGenLock, with a barrier after the XID that it counts");
    if (has_vacuums())
      lc_racy(proc->xmin, "its owner sets it under a shared lock, and may clear it under none");
    if (stray_posts > 0)
      lc_racy(proc->procArrayGroupMember,
              "a stray post lets a follower look while its leader clears it");
  }
}

void lc_setup(void) {
  if (xids_in_all() > MOST_XIDS) lc_refuse("writers", "they would take over %d XIDs", MOST_XIDS);
  if (stray_posts > writers) lc_refuse("stray_posts", "there are fewer writers");
  if (rollbacks && !subtransactions) lc_refuse("rollbacks", "it needs subtransactions");
  if (fenced_wakeup) lc_assume("a follower passes a read barrier, which procarray.c does not have");
  if (range_asserts) lc_use_real("AssertTransactionIdInAllowableRange");
  set_up_server_with_real_procs(writers + askers + readers + vacuums);
  make_transaction_memory();
  declare_races();
  TransamVariables->oldestXid = FirstNormalTransactionId;
  TransamVariables->latestCompletedXid = FullTransactionIdFromEpochAndXid(0, FIRST_XID - 1);
  TransamVariables->nextXid = FullTransactionIdFromEpochAndXid(0, FIRST_XID);
  TransamVariables->xidVacLimit = FIRST_XID + MOST_XIDS;
  history = lc_ghost(sizeof *history, "history");
  horizons = lc_shared(sizeof *horizons, "horizons");

  lc_processes("writer", writers, start_writer, writer);
  lc_processes("asker", askers, visitors ? become_real_backend : start, asker);
  lc_processes("reader", readers, start, reader);
  lc_processes("vacuum", vacuums, start, vacuum);
  lc_at_end(check_end);
}
