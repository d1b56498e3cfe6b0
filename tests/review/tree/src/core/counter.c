#include "base.h"

void counter_init(Counter* counter) { counter->value = 0; }

int counter_add(Counter* counter, bool twice) {
  int seen;
  LockTake(&counter->lock);
  seen = counter->value;
  counter->value = seen + STEP;
  counter->slots[seen % SLOTS] = 1;
  if (twice) {
    counter->value += STEP;
  }
  LockDrop(&counter->lock);
  return seen;
}

void counter_reset(Counter* counter) {
  LockTake(&counter->lock);
  counter->value = 0;
  LockDrop(&counter->lock);
}

#define VALUE_OF(pointer) (((Counter*)(pointer))->value)

int counter_peek(void* counter) { return VALUE_OF(counter) + 0; }
