#include "lockcheck/harness.h"
#include "base.h"

LC_HARNESS("flag", "At most one of two processes gets in");

static Flags* flags;
static int* inside;

static void enter(int side) {
  if (flag_enter(flags, side)) __atomic_fetch_add(inside, 1, __ATOMIC_RELAXED);
}
static void left(void) { enter(0); }
static void right(void) { enter(1); }
static void check(void) { lc_require(*inside < 2, "assertion", "both are in"); }

void lc_setup(void) {
  flags = lc_shared(sizeof *flags, "flags");
  inside = lc_ghost(sizeof *inside, "inside");
  lc_processes("left", 1, NULL, left);
  lc_processes("right", 1, NULL, right);
  lc_at_end(check);
}
