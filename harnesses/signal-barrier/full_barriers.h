/* procsignal.c counts on each atomic update being a full barrier, as atomics.h promises. On POWER
 * and on Arm without LSE the instructions are weaker, which the compiled-* scenarios show. This can
 * make the promise good, so that all else is still checked on those processors. */
#ifndef SIGNAL_BARRIER_FULL_BARRIERS_H
#define SIGNAL_BARRIER_FULL_BARRIERS_H

LC_FLAG(full_barriers, false, "a memory barrier follows each atomic update");

#define FOLLOW_WITH_BARRIER(name, type, atomic, operand_type)          \
  type LC_AROUND(name)(volatile atomic * word, operand_type operand) { \
    const type result = LC_INNER(name)(word, operand);                 \
    if (full_barriers) pg_memory_barrier();                            \
    return result;                                                     \
  }

FOLLOW_WITH_BARRIER(pg_atomic_fetch_or_u32, uint32, pg_atomic_uint32, uint32)
FOLLOW_WITH_BARRIER(pg_atomic_exchange_u32_impl, uint32, pg_atomic_uint32, uint32)
FOLLOW_WITH_BARRIER(pg_atomic_add_fetch_u64, uint64, pg_atomic_uint64, int64)

static void set_up_full_barriers(void) {
  if (full_barriers) lc_assume("an atomic update is a full barrier, whatever its instructions are");
}

#endif
