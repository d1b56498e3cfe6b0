#include "lockcheck/harness.h"
#include "base.h"

#undef SLOTS
#define SLOTS 2

LC_HARNESS("counter", "Two processes count under a lock");
LC_FLAG(twice, false, "each counts twice");
LC_PATH("second", "a process sees the other's count");

static Counter* counter;
void* shared;

void LC_STAND_IN(LockTake)(int* lock) { lc_lock(lock, LC_EXCLUSIVE); }
void LC_STAND_IN(LockDrop)(int* lock) { lc_unlock(lock); }

static void count(void) {
  if (counter_add(counter, twice) > 0) lc_reached("second");
}

void lc_setup(void) {
  shared = counter = lc_shared(sizeof *counter, "counter");
  counter_init(counter);
  lc_processes("counter", 2, NULL, count);
}
