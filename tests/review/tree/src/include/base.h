/* A small server, for the tests of a review. */
#ifndef BASE_H
#define BASE_H

#include <stdbool.h>

#define SLOTS 16
#define STEP 1
#define PLAN_LIMIT 8

#ifdef OTHER_PLATFORM
#define full_barrier() __asm__("serialise")
#else
#define full_barrier() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif

typedef struct Counter {
  int lock;
  int value;
  int slots[SLOTS];
} Counter;

typedef struct Flags {
  volatile int raised[2];
} Flags;

void LockTake(int* lock);
void LockDrop(int* lock);
void counter_init(Counter* counter);
int counter_add(Counter* counter, bool twice);
bool flag_enter(Flags* flags, int side);

#endif
