/* The whole of lwlock.c: every way to take, wait for and release an LWLock. */
#include "storage/lmgr/lwlock.c"

#define LWLOCKS_ARE_REAL
#include "postgres_harness.h"

/* These come after the library. */
#include "acquirers.h"
#include "contract.h"
#include "variable.h"

LC_HARNESS("harnesses/lwlock", "An LWLock excludes, orders what it guards, and wakes every waiter");

LC_INTEGER(writers, 2, 0, 6, "how many processes take the lock exclusively");
LC_INTEGER(readers, 1, 0, 6, "how many take it shared");
LC_INTEGER(triers, 0, 0, 6, "how many use LWLockConditionalAcquire, in either mode");
LC_INTEGER(flushers, 0, 0, 6, "how many use LWLockAcquireOrWait");
LC_INTEGER(updaters, 0, 0, 4, "how many take it once, and update its variable");
LC_INTEGER(watchers, 0, 0, 4, "how many wait once for the variable's last value");

void lc_setup(void) {
  const int count = writers + readers + triers + flushers + updaters + watchers;
  if (count == 0 || count > MOST_PROCESSES)
    lc_refuse("writers", "the lock needs from 1 to %d processes", MOST_PROCESSES);
  if (rounds == 0 && updaters + watchers > 0)
    lc_refuse("rounds", "updaters and watchers run once, so the others must end too");
  set_up_server_with_procs(count);
  set_up_contract(count);
  /* An update wakes a flusher too, and a count that grows for ever would never repeat. */
  set_up_acquirers(flushers > 0 && updaters == 0 && rounds > 0);
  if (updaters + watchers > 0) set_up_variable(watchers);

  lc_processes("writer", writers, become_backend, writer);
  lc_processes("reader", readers, become_backend, reader);
  lc_processes("trier", triers, become_backend, trier);
  lc_processes("flusher", flushers, become_backend, flusher);
  lc_processes("updater", updaters, become_backend, updater);
  lc_processes("watcher", watchers, become_backend, watcher);
  if (rounds == 0) {
    lc_when_idle(check_at_rest);
  } else {
    lc_at_end(check_at_rest);
  }
}
