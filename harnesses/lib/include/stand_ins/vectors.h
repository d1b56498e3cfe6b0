/* Helpers whose real code uses vector instructions, which lockcheck does not run. */
#ifndef STAND_INS_VECTORS_H
#define STAND_INS_VECTORS_H

bool LC_DEFAULT(pg_lfind32)(uint32 key, const uint32* values, uint32 count) {
  while (count > 0 && values[count - 1] != key) count--;
  return count > 0;
}

#endif
