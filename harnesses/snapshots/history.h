/* What each snapshot must say, from a record of when transactions ended. A set of XIDs is a word
 * with a bit for each. */
#ifndef SNAPSHOTS_HISTORY_H
#define SNAPSHOTS_HISTORY_H

#include "port/pg_bitutils.h"

LC_PROPERTY("duplicate-xid", "an XID is given out twice");
LC_PROPERTY("seen-too-early", "a backend takes for finished an XID that has not begun to end");
LC_PROPERTY("seen-too-late", "a backend takes for running an XID that had ended before it asked");
LC_PROPERTY("seen-in-part", "a snapshot takes only some of a transaction's XIDs for finished");
LC_PROPERTY("commit-order", "two snapshots fit no one order of commits");
LC_PROPERTY("horizon", "the horizon for removing rows passes the xmin of a snapshot in use");

LC_PATH("in-progress", "a snapshot lists an XID below its xmax as running");

#define FIRST_XID 10
#define MOST_XIDS 8
#define XID_BIT(xid) (1U << ((xid)-FIRST_XID))

static struct {
  unsigned given, ending, ended;
  unsigned family[MOST_XIDS];    /* by top-level XID, once it is ending */
  bool was_seen[1 << MOST_XIDS]; /* by the set that a snapshot took for finished */
}* history;

/* No ghost: it is read as a page is, under a lock that a backend's later stores cannot pass. */
static unsigned* horizons;

static unsigned add_to(unsigned* set, unsigned xids) {
  return __atomic_fetch_or(set, xids, __ATOMIC_RELAXED);
}

static void note_given(TransactionId xid) {
  lc_require((add_to(&history->given, XID_BIT(xid)) & XID_BIT(xid)) == 0, "duplicate-xid",
             "XID %u is given out again", xid);
}

static void note_ending(TransactionId top, unsigned xids) {
  if (xids != XID_BIT(top)) history->family[top - FIRST_XID] = xids;
  add_to(&history->ending, xids);
}

static void note_ended(unsigned xids) { add_to(&history->ended, xids); }

/* A snapshot says nothing of its own transaction's XIDs. */
static unsigned finished_in(Snapshot snapshot, unsigned own) {
  unsigned finished = 0;
  for (TransactionId xid = FIRST_XID; xid < FIRST_XID + MOST_XIDS; xid++) {
    if (!XidInMVCCSnapshot(xid, snapshot)) finished |= XID_BIT(xid);
  }
  return finished & ~own;
}

/* `ended` is from before the question was put. */
static void require_timely(unsigned finished, unsigned ended) {
  const unsigned early = finished & ~history->ending, late = ended & ~finished;
  lc_require(early == 0, "seen-too-early", "XID %u is taken for finished, and is still running",
             FIRST_XID + __builtin_ctz(early));
  lc_require(late == 0, "seen-too-late", "XID %u is taken for running, and had ended",
             FIRST_XID + __builtin_ctz(late));
}

static void take_checked_snapshot(Snapshot snapshot, unsigned own) {
  const unsigned ended = history->ended;
  GetSnapshotData(snapshot);
  const unsigned finished = finished_in(snapshot, own);
  require_timely(finished, ended);
  history->was_seen[finished] = true;
  if (snapshot->xcnt > 0) lc_reached("in-progress");
}

static void require_protected(Snapshot snapshot) {
  const unsigned so_far = __atomic_load_n(horizons, __ATOMIC_ACQUIRE);
  const TransactionId horizon = FIRST_XID + pg_leftmost_one_pos32(so_far | 1);
  lc_require(horizon <= snapshot->xmin, "horizon", "the horizon is %u, and the xmin is %u", horizon,
             snapshot->xmin);
}

/* Snapshots fit one order of commits if, of any two, one has seen all that the other has. A
 * transaction's own snapshot lacks it, so whoever sees it must also see all that it saw. */
static void check_commit_order(void) {
  unsigned before = 0;
  for (unsigned seen = 0; seen < lengthof(history->was_seen); seen++) {
    if (!history->was_seen[seen]) continue;
    lc_require((before & ~seen) == 0, "commit-order",
               "one snapshot sees XID %u end first, and another XID %u",
               FIRST_XID + __builtin_ctz(before & ~seen),
               FIRST_XID + __builtin_ctz(seen & ~before));
    before = seen;
    for (int top = 0; top < MOST_XIDS; top++) {
      const unsigned part = seen & history->family[top];
      lc_require(part == 0 || part == history->family[top], "seen-in-part",
                 "transaction %u is seen in part", FIRST_XID + top);
    }
  }
}

#endif
