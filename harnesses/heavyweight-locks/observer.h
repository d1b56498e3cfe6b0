/* A backend that takes no lock on a relation, and asks about those that do. */
#ifndef HEAVYWEIGHT_LOCKS_OBSERVER_H
#define HEAVYWEIGHT_LOCKS_OBSERVER_H

#include "holders.h"
#include "versions.h"

LC_PROPERTY("missed-holder", "a wait for a relation's lockers ends while one still has its lock");
LC_PROPERTY("false-holder", "a backend in another database is named as a relation's locker");
LC_PATH("awaited-locker", "the observer waits for the transaction of a backend that has a lock");
LC_PATH("listed", "the observer's list of all locks has one on a relation");

/* As CREATE INDEX CONCURRENTLY does. Whoever had a lock beforehand has let go by the end. */
static void wait_for_lockers(void) {
  const LOCKTAG tag = tag_of(0);
  const int granted = __atomic_fetch_add(&totals->granted, 0, __ATOMIC_RELAXED);
  int count;
  const VirtualTransactionId* lockers = GetLockConflicts(&tag, AccessExclusiveLock, &count);
  if (own_databases) {
    lc_require(count == 0, "false-holder", "GetLockConflicts names %d backends of other databases",
               count);
    return;
  }
  for (int each = 0; each < count; each++) {
    lc_reached("awaited-locker");
    lc_require(VirtualXactLock(lockers[each], true), "error", "a wait for a transaction gives up");
  }
  const int released = __atomic_fetch_add(&totals->released, 0, __ATOMIC_RELAXED);
  lc_require(released >= granted, "missed-holder", "%d had been granted, and %d are released",
             granted, released);
}

/* As pg_locks does. Only what it lists of the main table is of one moment. */
static void list_locks(void) {
  const LockData* list = GetLockStatusData();
  LOCKMASK held = 0;
  for (int each = 0; each < list->nelements; each++) {
    const LockInstanceData* entry = &list->locks[each];
    if (entry->locktag.locktag_type != LOCKTAG_RELATION) continue;
    lc_reached("listed");
    if (entry->fastpath || entry->locktag.locktag_field1 != HARNESS_DATABASE) continue;
    for (LOCKMODE mode = 1; mode <= MaxLockMode; mode++) {
      lc_require((entry->holdMask & LOCKBIT_ON(mode)) == 0 || (LockConflicts[mode] & held) == 0,
                 "conflict", "%s is listed beside a mode that conflicts", lock_mode_names[mode]);
    }
    held |= entry->holdMask;
  }
}

#endif
