/* All that a harness in C can ask of the checker. docs/harnesses.md explains each. */
#ifndef LOCKCHECK_HARNESS_H
#define LOCKCHECK_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

/* The harness defines this. It runs once, alone, and each process starts with a copy of what it
 * leaves in private memory. */
void lc_setup(void);

/* ---- Declarations, at file scope */

#define LC_HARNESS(name, summary) LC_DECLARE_(LC_IS_HARNESS_, name, summary, 0, 0, 0, 0, "")

/* Each defines a variable of that name. A choice is an int: the place of its word in "a|b|c". */
#define LC_INTEGER(name, fallback, least, most, help) \
  static int name;                                    \
  LC_DECLARE_(LC_IS_INTEGER_, #name, help, &(name), fallback, least, most, "")
#define LC_FLAG(name, fallback, help) \
  static int name;                    \
  LC_DECLARE_(LC_IS_FLAG_, #name, help, &(name), fallback, 0, 1, "")
#define LC_CHOICE(name, words, help) \
  static int name;                   \
  LC_DECLARE_(LC_IS_CHOICE_, #name, help, &(name), 0, 0, 0, words)

#define LC_PROPERTY(kind, meaning) LC_DECLARE_(LC_IS_PROPERTY_, kind, meaning, 0, 0, 0, 0, "")
#define LC_PATH(name, meaning) LC_DECLARE_(LC_IS_PATH_, name, meaning, 0, 0, 0, 0, "")
#define LC_MEASURE(name, meaning) LC_DECLARE_(LC_IS_MEASURE_, name, meaning, 0, 0, 0, 0, "")

/* ---- Stand-ins. Each takes the place of every function of that name, static ones too. It may
 * leave out the last parameters: `bool LC_STAND_IN(RecoveryInProgress)(void) { return false; }` */

#define LC_STAND_IN(name) lc_stand_in_##name
/* A library's, which gives way to a harness's own. */
#define LC_DEFAULT(name) lc_default_##name
/* These two do nothing, and return zero. */
#define LC_IGNORE(name) \
  void lc_stand_in_##name(void) {}
#define LC_IGNORE_BY_DEFAULT(name) \
  void lc_default_##name(void) {}

/* Runs in place of each call, and makes that call itself with LC_INNER(name)(...). */
#define LC_AROUND(name) lc_around_##name
#define LC_INNER(name) ((__typeof__(&(name)))lc_inner_((void*)&(name)))

/* Turns that function's stand-in off, during set-up. */
void lc_use_real(const char* name);

/* ---- Set-up. A `name` or a `text` is a format, with %d, %u, %x and %s */

/* Both are zeroed. Only the harness knows of a ghost: it never races, and orders nothing. */
void* lc_shared(size_t size, const char* name, ...);
void* lc_ghost(size_t size, const char* name, ...);

/* Processes are numbered from 0, in the order added. Each runs start(number) alone, if that is not
 * NULL, and then all run run() side by side. */
void lc_processes(const char* name, int count, void (*start)(int number), void (*run)(void));

void lc_when_idle(void (*check)(void));
void lc_at_end(void (*check)(void));

/* Plain accesses to this are meant to race, and count as relaxed atomics. */
#define lc_racy(object, reason) lc_racy_(&(object), sizeof(object), #object, reason)
/* This only counts, so writes to it are left out. To read it is an error. */
#define lc_statistic(object) lc_statistic_(&(object), sizeof(object), #object)

void lc_assume(const char* text, ...);
_Noreturn void lc_refuse(const char* parameter, const char* text, ...);

/* How traces show a word of flags and fields, and memory that no typed pointer leads to. */
#define lc_show_flag(object, flag) lc_show_bits_(&(object), #flag, flag, false)
#define lc_show_field(object, name, mask) lc_show_bits_(&(object), name, mask, true)
void lc_name(const volatile void* start, size_t size, const char* name, ...);

/* ---- Processes */

#define lc_require(holds, kind, ...) ((holds) ? (void)0 : lc_fail(kind, __VA_ARGS__))
_Noreturn void lc_fail(const char* kind, const char* text, ...);
_Noreturn void lc_exit(void);

int lc_choose(int count, const char* what);
#define lc_maybe(what) (lc_choose(2, what) == 1)

void lc_remark(const char* text, ...);
void lc_reached(const char* path);
void lc_measure(const char* name, long value);
void lc_idle(void);
void lc_progress(void);
/* While this is on, to stay blocked for ever is no hang. */
void lc_resting(bool on);

/* Private memory, zeroed. */
void* lc_allocate(size_t size);
void lc_free(void* block);
size_t lc_size_of(void* block);

/* ---- Built-in waits. A lock is known by its address in shared memory, and changes nothing there
 */

enum lc_mode { LC_NOT_HELD, LC_SHARED, LC_EXCLUSIVE, LC_WATCH };

void lc_lock(const volatile void* lock, enum lc_mode mode);
bool lc_try_lock(const volatile void* lock, enum lc_mode mode);
void lc_spin_lock(const volatile void* lock);
void lc_unlock(const volatile void* lock);
enum lc_mode lc_held(const volatile void* lock);
/* The locks that this process holds, from 0, and then NULL. Spinlocks are left out. */
void* lc_held_lock(int index);

/* For a lock that the code implements itself, so that a hang can say who waits for whom. LC_WATCH
 * waits for the holder to act, and LC_NOT_HELD ends a wait. */
void lc_note_waiting(const volatile void* lock, enum lc_mode mode);
void lc_note_acquired(const volatile void* lock, enum lc_mode mode);
void lc_note_released(const volatile void* lock);

void lc_semaphore_wait(int* count);
void lc_semaphore_post(int* count);
/* Sleeps while *word is `value`, and returns what it then reads, with acquire order. */
int lc_wait_while(const int* word, int value);

/* ---- What the macros use */

enum {
  LC_IS_HARNESS_,
  LC_IS_INTEGER_,
  LC_IS_FLAG_,
  LC_IS_CHOICE_,
  LC_IS_PROPERTY_,
  LC_IS_PATH_,
  LC_IS_MEASURE_
};
struct lc_declaration_ {
  long what;
  const char *name, *help;
  int* variable;
  long fallback, least, most;
  const char* words;
};
#define LC_JOIN_(first, second) first##second
#define LC_NUMBERED_(number) LC_JOIN_(lc_declaration_, number)
#define LC_DECLARE_(...) const struct lc_declaration_ LC_NUMBERED_(__COUNTER__) = {__VA_ARGS__}

void* lc_inner_(void* function);
void lc_racy_(const volatile void* start, size_t size, const char* name, const char* reason);
void lc_statistic_(const volatile void* start, size_t size, const char* name);
void lc_show_bits_(const volatile void* word, const char* name, unsigned long mask, bool is_field);

#endif
