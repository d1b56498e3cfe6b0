/* What a barrier is for. Each kind has a setting, which every process caches, and each value of it
 * names a resource. Whoever changes the setting removes the old resource after the barrier. */
#ifndef SIGNAL_BARRIER_SETTINGS_H
#define SIGNAL_BARRIER_SETTINGS_H

#include "storage/spin.h"
#include "versions.h"

LC_FLAG(mixed, false, "barriers are of two kinds, if this release has two");
LC_FLAG(locked_start, true, "a process that joins reads the settings under their lock");

LC_PROPERTY("not-absorbed",
            "a process acts on the state from before a barrier whose wait has ended");

#define MOST_KINDS 2
#define MOST_CHANGES 8

static struct {
  slock_t mutex;
  int value[MOST_KINDS]; /* from 1 */
  bool is_removed[MOST_KINDS][MOST_CHANGES + 2];
}* settings;

static int cache[MOST_KINDS];
static int kinds;

static void set_up_settings(void) {
  kinds = mixed ? lengthof(barrier_types) : 1;
  settings = lc_shared(sizeof *settings, "settings");
  SpinLockInit(&settings->mutex);
  for (int kind = 0; kind < kinds; kind++) settings->value[kind] = 1;
}

/* With no lock, so that only the barrier makes the value new enough. */
static void load_setting(int kind) {
  cache[kind] = __atomic_load_n(&settings->value[kind], __ATOMIC_RELAXED);
}

static void load_settings(void) {
  if (locked_start) SpinLockAcquire(&settings->mutex);
  for (int kind = 0; kind < kinds; kind++) load_setting(kind);
  if (locked_start) SpinLockRelease(&settings->mutex);
}

/* A plain read, so it is a race unless the barrier orders it before the removal. */
static void use_resources(void) {
  for (int kind = 0; kind < kinds; kind++) {
    lc_require(!settings->is_removed[kind][cache[kind]], "not-absorbed",
               "resource %d is used after its removal", cache[kind]);
  }
}

/* Returns the old value. */
static int change_setting(int kind) {
  SpinLockAcquire(&settings->mutex);
  const int old = __atomic_load_n(&settings->value[kind], __ATOMIC_RELAXED);
  __atomic_store_n(&settings->value[kind], old + 1, __ATOMIC_RELAXED);
  SpinLockRelease(&settings->mutex);
  return old;
}

static void remove_resource(int kind, int old) { settings->is_removed[kind][old] = true; }

#endif
