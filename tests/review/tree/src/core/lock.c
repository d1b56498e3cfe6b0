#include "base.h"

void LockTake(int* lock) {
  while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE) != 0) continue;
}

void LockDrop(int* lock) { __atomic_store_n(lock, 0, __ATOMIC_RELEASE); }
