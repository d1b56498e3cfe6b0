/* Where the releases of procsignal.c differ. */
#ifndef SIGNAL_BARRIER_VERSIONS_H
#define SIGNAL_BARRIER_VERSIONS_H

static bool absorb(int kind);

bool LC_STAND_IN(ProcessBarrierSmgrRelease)(void) { return absorb(0); }

#if PG_VERSION_NUM >= 190000
static const ProcSignalBarrierType barrier_types[] = {PROCSIGNAL_BARRIER_SMGRRELEASE,
                                                      PROCSIGNAL_BARRIER_UPDATE_XLOG_LOGICAL_INFO};
bool LC_STAND_IN(ProcessBarrierUpdateXLogLogicalInfo)(void) { return absorb(1); }
#else
static const ProcSignalBarrierType barrier_types[] = {PROCSIGNAL_BARRIER_SMGRRELEASE};
#endif

/* From 18 a slot also holds the key for cancelling, and a spinlock guards it. */
static void try_wrong_cancel_key(int pid) {
#if PG_VERSION_NUM >= 180000
  const uint8 key = 1;
  SendCancelRequest(pid, &key, sizeof key);
#endif
}

static void handle_signal(int number) {
#if PG_VERSION_NUM >= 190000
  procsignal_sigusr1_handler(number, NULL);
#else
  procsignal_sigusr1_handler(number);
#endif
}

/* These releases read the generation before they show their PID in the slot. A barrier that comes
 * between the two sends them no signal, and then waits for them. */
#define SHOWS_PID_LATE (PG_VERSION_NUM < 180006 || PG_VERSION_NUM >= 190000)

static void make_slots(int count) {
#if PG_VERSION_NUM >= 170000
  MaxBackends = count - NUM_AUXILIARY_PROCS;
#else
  MaxBackends = count - NUM_AUXPROCTYPES;
#endif
#if PG_VERSION_NUM >= 190000
  set_up_shared_memory(&ProcSignalShmemCallbacks);
#else
  ProcSignalShmemInit();
#endif
#if PG_VERSION_NUM < 180000
  for (int slot = 0; slot < count; slot++) {
    lc_racy(ProcSignal->psh_slot[slot].pss_signalFlags[PROCSIG_BARRIER],
            "a slot has no lock, so a new owner may clear a signal that was meant for the last");
  }
#endif
}

/* From 17 a process's number is its slot. The library's numbers would leave a hundred slots empty,
 * and a barrier writes to them all. */
static void take_slot(int slot) {
#if PG_VERSION_NUM >= 170000
  const ProcNumber own = MyProcNumber;
  MyProcNumber = slot;
#if PG_VERSION_NUM >= 180000
  ProcSignalInit(NULL, 0);
#else
  ProcSignalInit();
#endif
  MyProcNumber = own;
#else
  ProcSignalInit(slot + 1);
#endif
}

#endif
