/* The queue of commits that wait for synchronous standbys: syncrep.c, on real latches. */
#include "postgres.h"

/* The headers come first, so that they keep their own `volatile`. */
#include "access/xact.h"
#include "pgstat.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"

/* syncrep.c reads what its locks guard through volatile pointers. Taken for atomics, those reads
 * make a search under Arm a hundred times larger. As plain ones, each is checked for races. */
#define volatile
#include "replication/syncrep.c"
#undef volatile

#include "postgres_harness.h"

#include "standbys.h"
#include "versions.h"

LC_HARNESS("harnesses/sync-rep", "Commits wait until synchronous standbys confirm them");

enum { ANY_LEVEL = NUM_SYNC_REP_WAIT_MODE };
enum { NOTHING, CANCEL, DIE, POSTMASTER_DEATH, EXIT, ANY_TROUBLE };
enum { STAYS_ON, TURNED_OFF, TURNED_ON, STARTS_ON, STARTS_OFF, BRIEFLY_ON };

LC_INTEGER(backends, 1, 0, 4, "how many commit");
LC_INTEGER(commits, 1, 1, 3, "how many times each does");
LC_CHOICE(level, "write|flush|apply|any", "what a standby must have done with a commit");
LC_CHOICE(trouble, "none|cancel|die|postmaster-death|exit|any",
          "what may cut a wait short; exit leaves from within it, and any is one of the others");
LC_CHOICE(setting, "stays-on|turned-off|turned-on|starts-on|starts-off|briefly-on",
          "what becomes of synchronous_standby_names; in the last three the checkpointer has yet "
          "to publish it, and in briefly-on only backends saw it set");
LC_FLAG(lock_barriers, false, "a read barrier follows the taking of a built-in LWLock");

LC_PROPERTY("not-replicated", "a wait ends, with no cause, before enough standbys confirm it");
LC_PROPERTY("left-queued", "a backend that has stopped waiting is still queued, or marked so");
LC_PROPERTY("not-dying", "a backend that gave up its wait to die could still answer its client");
LC_PROPERTY("busy-wait", "a backend wakes more often than its latch was set");
LC_PROPERTY("not-published", "shared memory ends up behind the standbys or the setting");

LC_PATH("released", "a backend waited, and standbys then confirmed its commit");
LC_PATH("no-wait", "a commit did not need to wait");
LC_PATH("let-go", "a backend waited until synchronous standbys were turned off");
LC_PATH("gave-up", "a backend gave up its wait");
LC_PATH("exited", "a backend exited from within its wait");
LC_PATH("queued-together", "a backend joined a queue that held another");

static bool* may_be_off; /* a ghost: no commit that ends now is promised a standby */
static XLogRecPtr next_lsn;
static int trouble_met;
static int waits;

/* Without the barrier, a search under Arm or POWER can end incomplete, where an unlocked look
 * comes just before the lock. */
bool LC_STAND_IN(LWLockAcquire)(LWLock* lock, LWLockMode mode) {
  LC_DEFAULT(LWLockAcquire)(lock, mode);
  if (lock_barriers) pg_read_barrier();
  return true;
}

void LC_AROUND(SyncRepQueueInsert)(int mode) {
  if (!queue_is_empty(&WalSndCtl->SyncRepQueue[mode])) lc_reached("queued-together");
  LC_INNER(SyncRepQueueInsert)(mode);
}

static void exit_backend(void) {
  note_exit();
  SyncRepCleanupAtProcExit();
  lc_require(lc_held_lock(0) == NULL, "assertion", "a backend exits with a lock held");
  lc_exit();
}

static int choose_trouble(void) {
  if (trouble == NOTHING || trouble_met != NOTHING) return NOTHING;
  const bool nothing_else_ends_it = standbys < needed && setting == STAYS_ON;
  if (!nothing_else_ends_it && !lc_maybe("the wait is cut short")) return NOTHING;
  return trouble == ANY_TROUBLE ? CANCEL + lc_choose(EXIT - CANCEL, "what cuts it short") : trouble;
}

int LC_AROUND(WaitLatch)(Latch* latch, int events, long timeout, uint32 name) {
  /* The latch is set at the start, once by trouble, and once for each commit. */
  lc_require(++waits <= commits + 2, "busy-wait", "a backend waits on its latch %d times", waits);
  const int now = choose_trouble();
  if (now != NOTHING) trouble_met = now;
  if (now == EXIT) {
    lc_reached("exited");
    exit_backend();
  }
  if (now == POSTMASTER_DEATH) return events & WL_POSTMASTER_DEATH;
  if (now != NOTHING) {
    *(now == CANCEL ? &QueryCancelPending : &ProcDiePending) = true;
    SetLatch(latch);
  }
  return LC_INNER(WaitLatch)(latch, events, timeout, name);
}

static void check_outcome(XLogRecPtr lsn, int mode) {
  if (is_replicated(lsn, mode)) {
    lc_reached(waits > 0 ? "released" : "no-wait");
  } else if (*may_be_off) {
    lc_reached(waits > 0 ? "let-go" : "no-wait");
  } else {
    lc_require(trouble_met != NOTHING, "not-replicated",
               "a wait ends, and too few standbys have LSN %d", (int)lsn);
    lc_require(trouble_met == CANCEL || (ProcDiePending && whereToSendOutput == DestNone),
               "not-dying",
               "a backend can still answer, and its commit at LSN %d is not replicated", (int)lsn);
    lc_reached("gave-up");
  }
}

static void commit(XLogRecPtr lsn) {
  static const int settings[] = {SYNCHRONOUS_COMMIT_REMOTE_WRITE, SYNCHRONOUS_COMMIT_REMOTE_FLUSH,
                                 SYNCHRONOUS_COMMIT_REMOTE_APPLY};
  const int mode = level == ANY_LEVEL ? lc_choose(lengthof(settings), "the level") : level;
  synchronous_commit = settings[mode];
  assign_synchronous_commit(synchronous_commit, NULL);
  HOLD_INTERRUPTS();
  SyncRepWaitForLSN(lsn, true);
  RESUME_INTERRUPTS();
  check_outcome(lsn, mode);
  lc_require(MyProc->syncRepState == SYNC_REP_NOT_WAITING && MyProc->syncRepLinks.next == NULL,
             "left-queued",
             "a backend that has stopped waiting is queued or marked, with syncRepState %d",
             MyProc->syncRepState);
  QueryCancelPending = false;
  waits = trouble_met = 0;
}

static void backend(void) {
  for (int round = 0; round < commits && !ProcDiePending; round++)
    commit(next_lsn + round * backends);
  exit_backend();
}

static void start_backend(int number) {
  become_backend(number);
  own_latch();
  /* Earlier work often leaves a latch set. */
  SetLatch(MyLatch);
  load_names(setting != STARTS_OFF);
  whereToSendOutput = DestRemote;
  next_lsn = LSN_BEFORE_COMMITS + 1 + number - standbys;
}

static bool ends_on(void) {
  return setting == STAYS_ON || setting == TURNED_ON || setting == STARTS_ON;
}

static void checkpointer(void) {
  load_names(ends_on());
  if (!ends_on()) *may_be_off = true;
  SyncRepUpdateSyncStandbysDefined();
}

static void check_end(void) {
  lc_require(WalSndCtl->sync_standbys_status ==
                 (SYNC_STANDBY_INIT | (ends_on() ? SYNC_STANDBY_DEFINED : 0)),
             "not-published", "the setting's status is %d", WalSndCtl->sync_standbys_status);
  for (int mode = 0; mode < NUM_SYNC_REP_WAIT_MODE; mode++) {
    lc_require(queue_is_empty(&WalSndCtl->SyncRepQueue[mode]), "left-queued",
               "queue %d is not empty", mode);
    if (standbys < needed) continue;
    lc_require(WalSndCtl->lsn[mode] == last_lsn, "not-published", "queue %d is released up to %d",
               mode, (int)WalSndCtl->lsn[mode]);
  }
}

static void declare_races(void) {
  lc_racy(WalSndCtl->sync_standbys_status,
          "a commit looks with no lock, and again under the lock before it queues");
  for (int each = standbys; each < standbys + backends; each++) {
    PGPROC* proc = proc_of(each);
    lc_racy(proc->syncRepState, "its owner polls it with no lock, between resets of its latch");
    if (trouble == EXIT)
      lc_racy(proc->syncRepLinks, "at exit its owner looks with no lock, and again under the lock");
  }
}

void lc_setup(void) {
  const int checkpointers = setting != STAYS_ON;
  if (interrupts) lc_refuse("interrupts", "this harness has trouble=cancel in its place");
  if (backends > 0 && standbys < needed && ends_on() && (trouble == NOTHING || checkpointers > 0))
    lc_refuse("needed", "commits would wait for ever");
  set_up_server_with_procs(standbys + backends + checkpointers);
  max_wal_senders = Max(standbys, 1);
  update_process_title = false;
  make_walsender_memory();
  declare_races();
  lc_assume("a volatile access in syncrep.c is a plain one");
  if (lock_barriers) lc_assume("taking an LWLock is a read barrier");
  if (!link_assert) lc_assume("the unlocked look at a queue link at exit has no Assert");

  if (setting < STARTS_ON) {
    load_names(setting != TURNED_ON);
    SyncRepUpdateSyncStandbysDefined();
  }
  last_lsn = LSN_BEFORE_COMMITS + backends * commits;
  confirmed = lc_ghost(MOST_STANDBYS * sizeof *confirmed, "confirmed");
  may_be_off = lc_ghost(sizeof *may_be_off, "may_be_off");
  *may_be_off = setting == TURNED_ON || setting == STARTS_OFF;

  lc_processes("walsender", standbys, start_walsender, walsender);
  lc_processes("backend", backends, start_backend, backend);
  lc_processes("checkpointer", checkpointers, become_backend, checkpointer);
  lc_at_end(check_end);
}
