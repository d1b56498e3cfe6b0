/* The clock sweep's hand, and what the background writer learns from it. */
#ifndef BUFFERS_CLOCK_H
#define BUFFERS_CLOCK_H

LC_FLAG(bgwriter, false, "one more process reads the clock's position and count of allocations");
LC_PROPERTY("clock-miscounts", "the background writer is told of more or less than has happened");

static struct {
  int ticks, allocations, allocations_reported;
}* sweep;

/* While one backend puts off winding the real hand back, the others make it grow without end. So an
 * endless workload has a hand that wraps in one step. It points at the same buffers. */
static uint32* wrapping_hand;

uint32 LC_AROUND(ClockSweepTick)(void) {
  if (bgwriter) __atomic_fetch_add(&sweep->ticks, 1, __ATOMIC_RELAXED);
  if (wrapping_hand == NULL) return LC_INNER(ClockSweepTick)();
  uint32 hand = __atomic_load_n(wrapping_hand, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(wrapping_hand, &hand, (hand + 1) % NBuffers, false,
                                      __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
  }
  return hand;
}

BufferDesc* LC_AROUND(StrategyGetBuffer)(STRATEGY_PARAMETERS) {
  if (bgwriter) __atomic_fetch_add(&sweep->allocations, 1, __ATOMIC_RELAXED);
  return LC_INNER(StrategyGetBuffer)(STRATEGY_ARGUMENTS);
}

/* Gives how many ticks the hand has made. */
static int read_clock(void) {
  uint32 passes, allocations;
  const int hand = StrategySyncStart(&passes, &allocations);
  sweep->allocations_reported += allocations;
  return passes * NBuffers + hand;
}

static void watch_clock(void) {
  const int seen = read_clock();
  const int made = __atomic_load_n(&sweep->ticks, __ATOMIC_RELAXED);
  lc_require(seen <= made, "clock-miscounts", "the clock shows %d ticks after %d", seen, made);
}

static void check_clock(void) {
  const int seen = read_clock();
  lc_require(seen == sweep->ticks, "clock-miscounts", "the clock shows %d of its %d ticks", seen,
             sweep->ticks);
  lc_require(sweep->allocations_reported == sweep->allocations, "clock-miscounts",
             "%d of %d allocations were reported", sweep->allocations_reported, sweep->allocations);
}

/* The next tick then winds the hand back, and each finds a victim at once. */
static void bring_hand_to_end(void) {
  for (int each = 0; each < NBuffers; each++)
    GetBufferDescriptor(ClockSweepTick())->state.value &= ~BUF_USAGECOUNT_MASK;
  lc_assume("the clock hand does not go right round while a backend winds it back");
}

static void set_up_clock_sweep(bool is_endless) {
  sweep = lc_ghost(sizeof *sweep, "sweep");
  if (!bgwriter) leave_out_clock_counters();
  if (!is_endless) return;
  wrapping_hand = lc_shared(sizeof *wrapping_hand, "nextVictimBuffer");
  lc_assume("ClockSweepTick wraps the clock hand in one step");
}

#endif
