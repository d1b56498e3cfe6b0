/* Where the releases of lock.c and proc.c differ. */
#ifndef HEAVYWEIGHT_LOCKS_VERSIONS_H
#define HEAVYWEIGHT_LOCKS_VERSIONS_H

static void make_lock_tables(void) {
#if PG_VERSION_NUM >= 190000
  set_up_shared_memory(&LockManagerShmemCallbacks);
#elif PG_VERSION_NUM >= 180000
  LockManagerShmemInit();
#else
  InitLocks();
#endif
}

static void make_local_lock_table(void) {
#if PG_VERSION_NUM >= 180000
  InitLockManagerAccess();
#endif
}

#if PG_VERSION_NUM >= 190000
typedef FullTransactionId PreparedId;
#else
typedef TransactionId PreparedId;
#endif

static VirtualTransactionId assign_virtual_xid(void) {
#if PG_VERSION_NUM >= 170000
  return (VirtualTransactionId){MyProcNumber, MyProc->vxid.lxid = 1};
#else
  return (VirtualTransactionId){MyBackendId, MyProc->lxid = 1};
#endif
}

#if PG_VERSION_NUM < 170000
PGPROC* LC_STAND_IN(BackendIdGetProc)(int id) { return &ProcGlobal->allProcs[id - 1]; }
#endif

static uint64 fast_path_bits_of(PGPROC* proc) {
#if PG_VERSION_NUM >= 180000
  return proc->fpLockBits[0];
#else
  return proc->fpLockBits;
#endif
}

#endif
