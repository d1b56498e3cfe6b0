/* PREPARE TRANSACTION, which hands a backend's locks to a PGPROC of their own, and its commit. */
#ifndef HEAVYWEIGHT_LOCKS_PREPARED_H
#define HEAVYWEIGHT_LOCKS_PREPARED_H

#include "holders.h"
#include "versions.h"

LC_PATH("prepared", "a prepared transaction takes over a lock");

static PGPROC* my_prepared_proc;
static TwoPhaseLockRecord records[MOST_REQUESTS];
static int record_count;

PGPROC* LC_STAND_IN(TwoPhaseGetDummyProc)(void) { return my_prepared_proc; }

void LC_STAND_IN(RegisterTwoPhaseRecord)(TwoPhaseRmgrId manager, uint16 info, const void* record) {
  records[record_count++] = *(const TwoPhaseLockRecord*)record;
}

/* It only looks for session locks, which no workload takes. */
LC_IGNORE(CheckForSessionAndXactLocks)

static void prepare_and_commit(void) {
  const PreparedId id = {0};
  AtPrepare_Locks();
  PostPrepare_Locks(id);
  note_releasing_all();
  for (int each = 0; each < record_count; each++) {
    lc_reached("prepared");
    lock_twophase_postcommit(id, 0, &records[each], sizeof records[each]);
  }
}

#endif
