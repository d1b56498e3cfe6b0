// Small random programs, written on the model API, for checkers to be compared on.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "lockcheck/model.h"

namespace lockcheck::oracle {

// `last` is the thread's one register. x is the atomic that `object` names.
enum class Step : std::uint8_t {
  load,
  store,
  store_last,  // x = last + 1, so that data flows between locations
  exchange,
  fetch_add,
  strong_cas,
  weak_cas,
  fence,
  read,  // of a plain variable
  write,
  guarded_read,  // of the variable that the lock `object` guards
  guarded_write,

  await,         // blocks while x == value
  await_update,  // blocks until x == value, and flips its low bit
  spin,          // loads while x == value. With `variant`, a fence follows each load
  spin_on_two,  // while x and its neighbour both equal value. With `variant`, each turn is progress
  retry,        // increments x in a compare-exchange loop; weak with `variant`
  cas_spin,     // until a compare-exchange takes x from 0 to 1; weak with `variant`
  exchange_spin,  // until an exchange of 1 reads something else
  poll,           // locks, reads and unlocks until the guarded variable is not 0

  if_equal,  // runs the body if last == value
  if_unequal,
  bounded,     // runs the body twice, or once if that leaves last == value
  locked,      // runs the body under the lock `object`; shared with `variant`
  try_locked,  // the same if a try succeeds
  try_spin,    // the same once a try succeeds
  keep_lock,   // takes the lock for good

  post,
  wait,
  ghost_add,
  ghost_get,
  ghost_wait,
  choose,
  idle,
  assertion,  // last != value
  reach,

  claim,       // stores the thread's Pid in a shared word
  is_mine,     // last = whether that word holds its Pid
  wake_owner,  // posts the semaphore of whoever that word names
  sleep,       // waits on its own semaphore

  // A writer of a modelled lock blocks if `value` is 0, spins if it is 1, and if it is 2 holds new
  // readers back while it waits for the old ones.
  modelled_locked,  // runs the body under the modelled lock `object`; shared with `variant`
  modelled_keep,    // takes it for good
  watch,            // waits until it has no writer, and does not take it

  forever,  // repeats the body. Each turn is progress with `variant`, and idles if `value` is 0
};

inline constexpr int kAtomics = 3;
inline constexpr int kSpinlock = 0;
inline constexpr int kTryableLock = 2;
inline constexpr int kLocks = 4;
inline constexpr int kModelledLocks = 2;

struct Statement {
  Step step = Step::load;
  int object = 0;
  int value = 0;
  std::memory_order order = std::memory_order_relaxed;
  std::memory_order failure = std::memory_order_relaxed;
  bool variant = false;
  bool rests = false;  // it may stay blocked
  std::vector<Statement> body{};
};

// Where a thread leaves a digest of all that it has read.
enum class Digest : std::uint8_t { nowhere, variable, ghost, atomic };

struct ThreadGroup {
  int copies = 1;
  Digest digest = Digest::nowhere;
  std::vector<Statement> body{};
  int rounds = 1;           // 0 is for ever
  bool progresses = false;  // at the end of each round
};

struct RandomProgram {
  std::uint64_t seed = 0;  // made it, and picks how it is checked
  std::vector<ThreadGroup> groups{};
  int idle_check = -1;  // fails at this sum of shared values; none if negative

  // Fails at every end, with one of several kinds by the final values. So a search that collects
  // no outcomes, with every reduction on, still shows which ends it has reached.
  bool end_check = false;
};

// A seed gives the same program with any compiler and library.
RandomProgram random_program(std::uint64_t seed);

// The same with each thread's body run twice, which makes long lists of stale writes.
RandomProgram longer_program(std::uint64_t seed);

// The same with some threads that never end, and no counter that could grow for ever.
RandomProgram endless_program(std::uint64_t seed);

// Sleepers, spinners, leaked locks and lock cycles, beside a worker that never stops.
RandomProgram worker_program(std::uint64_t seed);

// Threads that read and then write, as load buffering needs, with loops and locks between.
RandomProgram reordering_program(std::uint64_t seed);

// Each is simpler by one change.
std::vector<RandomProgram> simpler_programs(const RandomProgram& program);

std::string text_of(const RandomProgram& program);

ModelDefinition model_of(const RandomProgram& program);

template <class Predicate>
bool any_statement(const std::vector<Statement>& body, const Predicate& predicate) {
  for (const Statement& each : body) {
    if (predicate(each) || any_statement(each.body, predicate)) return true;
  }
  return false;
}

template <class Predicate>
bool any_statement(const RandomProgram& program, const Predicate& predicate) {
  for (const ThreadGroup& group : program.groups) {
    if (any_statement(group.body, predicate)) return true;
  }
  return false;
}

}  // namespace lockcheck::oracle
