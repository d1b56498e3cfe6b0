/* Who has been told that it holds what, kept apart from the lock manager's own tables. */
#ifndef HEAVYWEIGHT_LOCKS_HOLDERS_H
#define HEAVYWEIGHT_LOCKS_HOLDERS_H

LC_FLAG(own_databases, false, "each backend is in a database of its own");

LC_PROPERTY("conflict", "two backends hold a relation in modes that conflict");

#define MOST_RELATIONS 4
#define MOST_REQUESTS 3

/* A word holds a count for each mode. */
#define ONE_HOLD(mode) (1U << 4 * ((mode)-1))
#define HOLDS_IN(word, mode) ((word) / ONE_HOLD(mode) % 16)

static unsigned* all_holds; /* by relation */
static unsigned my_holds[MOST_RELATIONS];
static struct {
  int granted, released;
}* totals; /* NULL unless an observer needs them */

static void set_up_holders(bool are_observed) {
  all_holds = lc_ghost(sizeof my_holds, "all_holds");
  if (are_observed) totals = lc_ghost(sizeof *totals, "totals");
}

static LOCKTAG tag_of(int relation) {
  LOCKTAG tag;
  SET_LOCKTAG_RELATION(tag, MyDatabaseId, FirstNormalObjectId + relation);
  return tag;
}

static void note_held(int relation, LOCKMODE mode) {
  const unsigned others =
      __atomic_fetch_add(&all_holds[relation], ONE_HOLD(mode), __ATOMIC_RELAXED) -
      my_holds[relation];
  my_holds[relation] += ONE_HOLD(mode);
  if (totals != NULL) __atomic_fetch_add(&totals->granted, 1, __ATOMIC_RELAXED);
  for (LOCKMODE other = 1; other <= MaxLockMode; other++) {
    lc_require(HOLDS_IN(others, other) == 0 || !DoLockModesConflict(mode, other), "conflict",
               "a backend gets %s on relation %d, where another has %s", lock_mode_names[mode],
               relation, lock_mode_names[other]);
  }
}

static void forget_holds(int relation, unsigned holds) {
  if (holds != 0) __atomic_fetch_sub(&all_holds[relation], holds, __ATOMIC_RELAXED);
  my_holds[relation] -= holds;
  for (LOCKMODE mode = 1; totals != NULL && mode <= MaxLockMode; mode++) {
    const int count = HOLDS_IN(holds, mode);
    if (count > 0) __atomic_fetch_add(&totals->released, count, __ATOMIC_RELAXED);
  }
}

static void note_releasing(int relation, LOCKMODE mode) { forget_holds(relation, ONE_HOLD(mode)); }

static void note_releasing_all(void) {
  for (int relation = 0; relation < MOST_RELATIONS; relation++)
    forget_holds(relation, my_holds[relation]);
}

#endif
