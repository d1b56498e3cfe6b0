#include "base.h"

bool flag_enter(Flags* flags, int side) {
  flags->raised[side] = 1;
  full_barrier();
  return flags->raised[1 - side] == 0;
}
