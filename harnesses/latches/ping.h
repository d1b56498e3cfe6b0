/* Clients ping a server, and wait for its answer. Both are flagged with no lock and no barrier, so
 * only the latch keeps either side from sleeping through one. */
#ifndef LATCHES_PING_H
#define LATCHES_PING_H

#include "workload.h"

LC_PROPERTY("wrong-event", "WaitLatch reports what has not happened");
LC_PATH("handled", "a signal's handler set the latch");

static bool* pinging; /* by process */
static bool* my_ping;

static void wait_on_latch(void) {
  const int events = WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (timeouts ? WL_TIMEOUT : 0);
  const int happened = WaitLatch(MyLatch, events, TIMEOUT_MS, 0);
  if (happened == WL_TIMEOUT) {
    lc_require(milliseconds_waited >= TIMEOUT_MS, "wrong-event", "WaitLatch times out early");
    lc_reached("timed-out");
  } else {
    lc_require(happened == WL_LATCH_SET, "wrong-event", "WaitLatch returns the events %x",
               happened);
    lc_require(MyLatch->is_set, "wrong-event", "WaitLatch reports a latch that is not set");
    lc_reached("woken");
  }
  restart_clock();
}

static void handle_ping(int signal_number) {
  lc_reached("handled");
  SetLatch(MyLatch);
}

/* A handler may also run after the last look at the latch, too soon to interrupt the sleep. */
int LC_AROUND(epoll_wait)(int set, struct epoll_event* events, int most, int timeout) {
  run_signal_handlers();
  return LC_INNER(epoll_wait)(set, events, most, timeout);
}

static int answer_pings(void) {
  int answered = 0;
  for (int client = 1; client < processes; client++) {
    if (!__atomic_load_n(&pinging[client], __ATOMIC_RELAXED)) continue;
    __atomic_store_n(&pinging[client], false, __ATOMIC_RELAXED);
    SetLatch(&proc_of(client)->procLatch);
    answered++;
  }
  return answered;
}

/* The server resets, looks and waits. */
static void serve(void) {
  static int answered_so_far;
  for (;;) {
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
    const int answered = answer_pings();
    if (rounds > 0 && (answered_so_far += answered) == rounds * (processes - 1)) return;
    lc_resting(rounds == 0);
    wait_on_latch();
    lc_resting(false);
  }
}

/* A client looks, waits and resets, which is the other right order. */
static void await_answer(void) {
  while (__atomic_load_n(my_ping, __ATOMIC_RELAXED)) {
    wait_on_latch();
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
  }
}

static void ping(void) {
  __atomic_store_n(my_ping, true, __ATOMIC_RELAXED);
  if (signals) {
    kill(proc_of(0)->pid, SIGUSR1);
  } else {
    SetLatch(&proc_of(0)->procLatch);
  }
  while (!run_query(await_answer)) continue;
  lc_progress();
}

static void server(void) {
  while (!run_query(serve)) continue;
}

static void client(void) {
  for (int round = 0; round < rounds; round++) ping();
  while (rounds == 0) {
    lc_idle();
    ping();
  }
}

static void start_client(int number) {
  start(number);
  my_ping = &pinging[number];
}

static void set_up_ping(void) {
  if (rounds == 0 && timeouts) lc_refuse("rounds", "a server that polls for ever never rests");
  pinging = lc_shared(processes * sizeof *pinging, "pinging");
  signal_handlers[SIGUSR1] = handle_ping;
  lc_processes("server", 1, start, server);
  /* The server looks at them in order, so they are not alike. */
  static const char* const names[] = {"client A", "client B", "client C", "client D", "client E"};
  for (int each = 0; each < processes - 1; each++)
    lc_processes(names[each], 1, start_client, client);
}

#endif
