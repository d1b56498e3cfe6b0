/* Where the releases of procarray.c and varsup.c differ. */
#ifndef SNAPSHOTS_VERSIONS_H
#define SNAPSHOTS_VERSIONS_H

#if PG_VERSION_NUM < 170000
#define TransamVariables ShmemVariableCache
#endif

static TransactionId oldest_active_xid(void) {
#if PG_VERSION_NUM >= 190000
  return GetOldestActiveTransactionId(false, true);
#else
  return GetOldestActiveTransactionId();
#endif
}

static RunningTransactions running_transactions(void) {
#if PG_VERSION_NUM >= 190000
  return GetRunningTransactionData(InvalidOid);
#else
  return GetRunningTransactionData();
#endif
}

static void make_transaction_memory(void) {
#if PG_VERSION_NUM >= 190000
  set_up_shared_memory(&VarsupShmemCallbacks);
  set_up_shared_memory(&ProcArrayShmemCallbacks);
#elif PG_VERSION_NUM >= 170000
  VarsupShmemInit();
  ProcArrayShmemInit();
#else
  ShmemVariableCache = lc_shared(sizeof *ShmemVariableCache, "ShmemVariableCache");
  old_snapshot_threshold = -1;
  CreateSharedProcArray();
#endif
}

#endif
