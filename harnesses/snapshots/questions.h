/* The ways to ask which transactions are running, other than a snapshot. */
#ifndef SNAPSHOTS_QUESTIONS_H
#define SNAPSHOTS_QUESTIONS_H

#include "history.h"
#include "versions.h"

LC_PATH("held-back", "the horizon is below the latest XID that has ended");
LC_PATH("vacuumed", "a vacuum ends its transaction");
LC_PATH("found-running", "an XID is found running, though a later one has ended");
LC_PATH("listed", "the list of running transactions is not empty");

/* Only a backend that has no XID asks. */
LC_IGNORE(TransactionIdIsCurrentTransactionId)

static unsigned xids_below(TransactionId xid) { return XID_BIT(xid) - 1; }

static void ask_about(TransactionId xid) {
  const unsigned ended = history->ended;
  const bool is_running = TransactionIdIsInProgress(xid);
  require_timely(is_running ? 0 : XID_BIT(xid), ended & XID_BIT(xid));
  if (is_running && ended > XID_BIT(xid)) lc_reached("found-running");
}

static void ask_for_horizon(void) {
  const unsigned ended = history->ended;
  const TransactionId horizon = GetOldestNonRemovableTransactionId(NULL);
  require_timely(xids_below(horizon), 0);
  add_to(horizons, XID_BIT(horizon));
  if (ended >= XID_BIT(horizon)) lc_reached("held-back");
}

/* A vacuum shows a flag until its transaction ends. */
static void vacuum(void) {
  LWLockAcquire(ProcArrayLock, LW_EXCLUSIVE);
  ProcGlobal->statusFlags[MyProc->pgxactoff] = MyProc->statusFlags = PROC_IN_VACUUM;
  LWLockRelease(ProcArrayLock);
  ask_for_horizon();
  ProcArrayEndTransaction(MyProc, InvalidTransactionId);
  lc_require(MyProc->statusFlags == 0, "left-running",
             "after its transaction, a PGPROC still shows as a vacuum");
  lc_reached("vacuumed");
}

/* As a checkpoint does. */
static void ask_for_oldest(void) { require_timely(xids_below(oldest_active_xid()), 0); }

/* As for a standby. The list comes with both locks held. */
static void ask_for_running(void) {
  const unsigned ended = history->ended;
  const RunningTransactions list = running_transactions();
  unsigned finished = xids_below(list->nextXid);
  for (int each = 0; each < list->xcnt + list->subxcnt; each++)
    finished &= ~XID_BIT(list->xids[each]);
  require_timely(finished, ended);
  if (list->xcnt > 0) lc_reached("listed");
  LWLockRelease(XidGenLock);
  LWLockRelease(ProcArrayLock);
}

#endif
