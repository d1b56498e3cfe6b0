/* Heavyweight locks: lock.c with its fast path, the wait queues of proc.c, and deadlock.c. */
#include "storage/lmgr/lock.c"

#include "postgres_harness.h"
#include "real_procs.h"

#include "holders.h"
#include "observer.h"
#include "prepared.h"
#include "versions.h"
#include "waiting.h"

LC_HARNESS("harnesses/heavyweight-locks", "Backends lock relations, in weak and strong modes");

LC_INTEGER(backends, 2, 1, 4, "how many backends each run one transaction");
LC_INTEGER(relations, 1, 1, MOST_RELATIONS, "how many relations there are");
LC_INTEGER(requests, 1, 1, MOST_REQUESTS, "how many locks a transaction asks for");
LC_CHOICE(workload, "any|ring|queue-cycle|deadlock",
          "what they ask for: any relation in any of the modes; their own relation and then the "
          "next one's; what makes a cycle through the order of a wait queue; or a ring that always "
          "closes, where only the first backend's timer fires, once all wait");
LC_CHOICE(modes, "two|five",
          "AccessShareLock and AccessExclusiveLock, or also RowExclusiveLock, "
          "ShareUpdateExclusiveLock and ShareLock");
LC_CHOICE(release, "together|singly|prepared",
          "whether a commit calls LockReleaseAll, calls LockRelease first, or has two phases");
LC_FLAG(conditional, false, "a request may be one that does not wait");
LC_INTEGER(observers, 0, 0, 2, "how many more wait for the relation's lockers, or list all locks");
LC_CHOICE(asks, "either|lockers|list", "which of the two an observer does");
LC_FLAG(goes_on, false, "an observed backend then runs a transaction that takes no lock");
LC_INTEGER(room, 0, 0, 8, "how many entries are left in the table of PROCLOCKs; 0 leaves them all");

LC_PROPERTY("false-deadlock", "a deadlock is reported in a workload that need have none");
LC_PROPERTY("left-locked", "something is left in a lock table after every transaction has ended");

LC_PATH("fast-path", "a lock is granted by the fast path");
LC_PATH("transferred", "a fast-path lock is moved to the main table by another backend");
LC_PATH("refused", "a request that does not wait is refused");
LC_PATH("no-deadlock", "a deadlock check finds none");
LC_PATH("reordered", "a deadlock check reorders a wait queue");
LC_PATH("deadlock-error", "a backend gets the ERROR for a deadlock");
LC_PATH("cancelled", "a wait is cancelled");
LC_PATH("has-waiters", "a holder is told that another backend waits for its lock");
LC_PATH("table-full", "a backend gets the ERROR for a full lock table");

enum { ANY, RING, QUEUE_CYCLE, DEADLOCK };
enum { EITHER, LOCKERS, LIST };
enum { TOGETHER, SINGLY, PREPARED };

typedef struct {
  int relation;
  LOCKMODE mode;
} Request;

/* The last may queue behind the second, which waits for the first, which waits for the last. */
static const Request queue_cycle[3][2] = {{{0, AccessShareLock}, {1, AccessShareLock}},
                                          {{0, AccessExclusiveLock}, {0, NoLock}},
                                          {{1, AccessExclusiveLock}, {0, AccessShareLock}}};

static int my_number;
static VirtualTransactionId my_virtual_xid;
static int* has_first_lock; /* semaphores, by backend */
static int fillers;         /* entries that only take up room */

LC_IGNORE(LogAccessExclusiveLockPrepare)
LC_IGNORE(LogAccessExclusiveLock)
LC_IGNORE(pgstat_count_lock_waits)
LC_IGNORE(pgstat_count_lock_fastpath_exceeded)

/* The real one only words the message. */
void LC_STAND_IN(DeadLockReport)(void) { elog(ERROR, "deadlock"); }

bool LC_AROUND(FastPathGrantRelationLock)(Oid relation, LOCKMODE mode) {
  const bool is_granted = LC_INNER(FastPathGrantRelationLock)(relation, mode);
  if (is_granted) lc_reached("fast-path");
  return is_granted;
}

PROCLOCK* LC_AROUND(SetupLockInTable)(LockMethod method, PGPROC* proc, const LOCKTAG* tag,
                                      uint32 hash, LOCKMODE mode) {
  if (proc != MyProc) lc_reached("transferred");
  return LC_INNER(SetupLockInTable)(method, proc, tag, hash, mode);
}

DeadLockState LC_AROUND(DeadLockCheck)(PGPROC* proc) {
  const DeadLockState state = LC_INNER(DeadLockCheck)(proc);
  if (state == DS_NO_DEADLOCK) lc_reached("no-deadlock");
  if (state == DS_SOFT_DEADLOCK) lc_reached("reordered");
  return state;
}

static Request choose_request(int step) {
  static const LOCKMODE choices[] = {AccessShareLock, AccessExclusiveLock, RowExclusiveLock,
                                     ShareUpdateExclusiveLock, ShareLock};
  if (workload == QUEUE_CYCLE) return queue_cycle[my_number][step];
  if (workload == RING || workload == DEADLOCK)
    return (Request){(my_number + step) % relations,
                     step == 0 ? AccessShareLock : AccessExclusiveLock};
  const int relation = relations > 1 ? lc_choose(relations, "the relation") : 0;
  return (Request){relation, choices[lc_choose(modes == 0 ? 2 : lengthof(choices), "the mode")]};
}

static void acquire(Request request) {
  const LOCKTAG tag = tag_of(request.relation);
  const bool dont_wait = conditional && lc_maybe("the request does not wait");
  if (LockAcquire(&tag, request.mode, false, dont_wait) != LOCKACQUIRE_NOT_AVAIL) {
    note_held(request.relation, request.mode);
    return;
  }
  lc_require(dont_wait, "error", "a request that should wait is refused");
  lc_reached("refused");
}

static void close_ring(void) {
  lc_semaphore_post(&has_first_lock[my_number]);
  lc_semaphore_wait(&has_first_lock[(my_number + 1) % backends]);
}

static void release_singly(void) {
  for (int relation = 0; relation < relations; relation++) {
    const LOCKTAG tag = tag_of(relation);
    for (LOCKMODE mode = 1; mode <= MaxLockMode; mode++) {
      while (HOLDS_IN(my_holds[relation], mode) > 0) {
        /* It cannot be asked about a lock that the fast path may have granted. */
        if (!EligibleForRelationFastPath(&tag, mode) && LockHasWaiters(&tag, mode, false))
          lc_reached("has-waiters");
        note_releasing(relation, mode);
        lc_require(LockRelease(&tag, mode, false), "error",
                   "LockRelease does not find a lock that was granted");
      }
    }
  }
}

static void accept_error(void) {
  if (error_was("deadlock")) {
    lc_require(requests > 1 && workload != QUEUE_CYCLE, "false-deadlock",
               "a deadlock is reported where there can be none");
    lc_reached("deadlock-error");
  } else if (was_cancelled && error_was("the query was cancelled")) {
    lc_reached("cancelled");
  } else if (room > 0 && error_was("out of shared memory")) {
    lc_reached("table-full");
  } else {
    pg_re_throw();
  }
}

static void transaction(void) {
  volatile bool is_commit = true;
  if (observers > 0) VirtualXactLockTableInsert(my_virtual_xid);
  PG_TRY();
  {
    for (int step = 0; step < requests; step++) {
      const Request request = choose_request(step);
      if (request.mode != NoLock) acquire(request);
      if (workload == DEADLOCK && step == 0) close_ring();
    }
    if (release == PREPARED) prepare_and_commit();
  }
  PG_CATCH();
  {
    accept_error();
    is_commit = false;
  }
  PG_END_TRY();
  HOLD_INTERRUPTS();
  if (is_commit && release == SINGLY) release_singly();
  note_releasing_all();
  ProcReleaseLocks(is_commit);
  lc_require(hash_get_num_entries(LockMethodLocalHash) == 0, "left-locked", "a LOCALLOCK is left");
  if (observers == 0 || !goes_on) return;
  my_virtual_xid.localTransactionId++;
  VirtualXactLockTableInsert(my_virtual_xid);
  ProcReleaseLocks(true);
}

static void observer(void) {
  PG_TRY();
  {
    if (asks == LIST || (asks == EITHER && lc_maybe("lists all locks"))) {
      list_locks();
    } else {
      wait_for_lockers();
    }
  }
  PG_CATCH();
  {
    accept_error();
    ProcReleaseLocks(false);
  }
  PG_END_TRY();
}

static void check_end(void) {
  lc_require(hash_get_num_entries(LockMethodLockHash) == 0, "left-locked", "a LOCK is left");
  lc_require(hash_get_num_entries(LockMethodProcLockHash) == fillers, "left-locked",
             "a PROCLOCK is left");
  for (int each = 0; each < backends; each++) {
    lc_require(fast_path_bits_of(&ProcGlobal->allProcs[each]) == 0, "left-locked",
               "PGPROC %d is left with a fast-path lock", each);
  }
  for (int each = 0; each < FAST_PATH_STRONG_LOCK_HASH_PARTITIONS; each++) {
    lc_require(FastPathStrongRelationLocks->count[each] == 0, "left-locked",
               "a strong lock is still counted");
  }
}

static void start(int number) {
  become_real_backend(number);
  make_local_lock_table();
  CurrentResourceOwner = ResourceOwnerCreate(NULL, "transaction");
  if (workload != ANY) my_number = number;
  if (workload == DEADLOCK && number == 0) sleepers_awaited = backends - 1;
  if (observers > 0) my_virtual_xid = assign_virtual_xid();
  if (own_databases) {
    MyProc->databaseId = MyDatabaseId += number;
    all_holds = lc_ghost(sizeof my_holds, "all_holds of database %d", number);
  }
  if (release == PREPARED && number < backends) my_prepared_proc = &PreparedXactProcs[number];
}

static void start_observer(int number) {
  start(number);
  was_cancelled = true; /* so that it never is */
}

static bool enter_or_remove_filler(int number, HASHACTION action) {
  const PROCLOCKTAG tag = {.myProc = (PGPROC*)(uintptr_t)number};
  return hash_search_with_hash_value(LockMethodProcLockHash, &tag, number, action, NULL) != NULL;
}

static void leave_room(void) {
  shared_memory_is_full = true;
  while (enter_or_remove_filler(fillers, HASH_ENTER_NULL)) fillers++;
  for (int each = 0; each < room; each++) enter_or_remove_filler(--fillers, HASH_REMOVE);
}

static void declare_races(void) {
  for (int each = 0; each < MaxBackends; each++) {
    PGPROC* proc = &ProcGlobal->allProcs[each];
    lc_racy(proc->waitStatus, "a waiter reads it with no lock, each time that it wakes");
  }
}

void lc_setup(void) {
  if (workload == QUEUE_CYCLE && (backends != 3 || relations != 2 || requests != 2))
    lc_refuse("workload", "queue-cycle needs backends=3, relations=2 and requests=2");
  if (workload == DEADLOCK && (backends < 2 || relations != backends || requests != 2 ||
                               conditional || interrupts || room > 0))
    lc_refuse("workload", "deadlock needs a relation for each backend, and two requests that wait");
  if (requests > 1 && !timeouts) lc_refuse("requests", "a deadlock is found only if timeouts=true");
  if (observers > 0 && relations > 1) lc_refuse("observers", "they watch a single relation");
  if (observers > 0 && asks != LOCKERS && room > 0)
    lc_refuse("asks", "what fills the table cannot be listed");
  if (observers > 0 && asks != LIST && release == PREPARED)
    lc_refuse("asks", "there is no table of prepared transactions to wait for");
  if (own_databases && workload != ANY) lc_refuse("own_databases", "no cycle can form across them");
  if (release == PREPARED) max_prepared_xacts = backends;
  set_up_server_with_real_procs(backends + observers);
  /* Before 19, half of a table is allocated later, from memory that the harness does not have. */
  max_locks_per_xact = 2 * relations;
  log_lock_waits = false;
  make_lock_tables();
  declare_races();
  if (room > 0) leave_room();
  if (workload == DEADLOCK) {
    has_first_lock = lc_shared(backends * sizeof *has_first_lock, "has_first_lock");
    sleepers = lc_shared(sizeof *sleepers, "sleepers");
  }
  set_up_holders(observers > 0);
  lc_processes("backend", backends, start, transaction);
  lc_processes("observer", observers, start_observer, observer);
  lc_at_end(check_end);
}
