/* Walsenders, which pass on what their standbys confirm, and the setting that names them. */
#ifndef SYNC_REP_STANDBYS_H
#define SYNC_REP_STANDBYS_H

#define MOST_STANDBYS 3
#define LSN_BEFORE_COMMITS 10

LC_INTEGER(standbys, 1, 0, MOST_STANDBYS, "how many walsenders there are");
LC_INTEGER(needed, 1, 1, MOST_STANDBYS, "how many standbys must confirm a commit");
LC_CHOICE(method, "first|any", "whether those are chosen by priority, or are any quorum");
LC_INTEGER(replies, 1, 1, 4, "how many each standby sends; only the last confirms everything");
LC_FLAG(connecting, false, "walsenders take their slots while the others run");

typedef XLogRecPtr Positions[NUM_SYNC_REP_WAIT_MODE];

/* Defined here, so that the table of all settings need not be compiled. */
char* application_name;

static Positions* confirmed; /* by standby */
static XLogRecPtr last_lsn;

static bool is_replicated(XLogRecPtr lsn, int mode) {
  int count = 0;
  for (int each = 0; each < standbys; each++) count += confirmed[each][mode] >= lsn;
  return count >= needed;
}

/* What a process does on reading synchronous_standby_names, less the parser. */
static void load_names(bool are_set) {
  static const char members[] = "a\0b\0c";
  SyncRepConfigData* config = NULL;
  if (are_set) {
    config = palloc0(sizeof *config + sizeof members);
    config->num_sync = needed;
    config->syncrep_method = method == 0 ? SYNC_REP_PRIORITY : SYNC_REP_QUORUM;
    config->nmembers = MOST_STANDBYS;
    memcpy(config->member_names, members, sizeof members);
  }
  SyncRepStandbyNames = are_set ? "a, b, c" : "";
  assign_synchronous_standby_names(SyncRepStandbyNames, config);
}

static void begin_streaming(void) {
  SpinLockAcquire(&MyWalSnd->mutex);
  MyWalSnd->pid = MyProcPid;
  MyWalSnd->state = WALSNDSTATE_STREAMING;
  SpinLockRelease(&MyWalSnd->mutex);
  SyncRepInitConfig();
}

/* Flush trails write, and apply trails flush, so that to mix them up releases a commit early. */
static void take_reply(int still_to_come) {
  XLogRecPtr* position = confirmed[MyWalSnd - WalSndCtl->walsnds];
  const XLogRecPtr write = last_lsn - Max(still_to_come - 2, 0);
  const XLogRecPtr flush = last_lsn - Max(still_to_come - 1, 0);
  const XLogRecPtr apply = last_lsn - still_to_come;
  position[SYNC_REP_WAIT_WRITE] = write;
  position[SYNC_REP_WAIT_FLUSH] = flush;
  position[SYNC_REP_WAIT_APPLY] = apply;
  SpinLockAcquire(&MyWalSnd->mutex);
  MyWalSnd->write = write;
  MyWalSnd->flush = flush;
  MyWalSnd->apply = apply;
  SpinLockRelease(&MyWalSnd->mutex);
  SyncRepReleaseWaiters();
}

static void walsender(void) {
  if (connecting) begin_streaming();
  for (int left = replies - 1; left >= 0; left--) take_reply(left);
}

/* Walsenders are added first, so a process's number is that of its slot. */
static void start_walsender(int number) {
  static char* const names[MOST_STANDBYS] = {"a", "b", "c"};
  become_backend(number);
  load_names(true);
  application_name = names[number];
  MyWalSnd = &WalSndCtl->walsnds[number];
  if (!connecting) begin_streaming();
}

#endif
