// What every engine is asked, and what it answers.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "program/counterexample.h"
#include "program/limits.h"
#include "program/source.h"

namespace lockcheck {

// The threads turned out to differ. The search must start again without swapping them.
class Asymmetric : public std::exception {};

class Checkpoint;
class Cluster;

enum class Engine : std::uint8_t { automatic, states, graphs, random };

// One search: which engine, and how exactly. verdict/attempts.cpp decides which are made.
struct Attempt {
  Engine engine = Engine::states;
  MemoryModel memory_model = MemoryModel::sc;
  bool symmetry = false;

  // Of `states`, under rc11. See memory/views_tidy.cpp.
  bool approximate_views = false;

  // Of `states`, under tso: stop at the first sign that a store buffer may grow without end.
  bool short_buffers = false;

  // Of `states`, under sc: two threads that stand at one ghost race. See verdict/attempts.cpp.
  bool ghosts_race = false;

  // Of `states`, under sc. See states/products/renumberings.h.
  bool renumbering = false;

  // Of `states`, on Arm or POWER. See verdict/processor_attempts.cpp.
  bool weakest_reading = false;
  bool early_operations = false;

  // Of `graphs`. See observers.h and loops.h.
  std::vector<ThreadId> writers{};  // threads that were taken for observers, and proved to write
  bool overtaken_turns = false;
  std::optional<int> most_turns{};  // of each loop. Such a search can only find violations

  bool operator==(const Attempt&) const = default;
};

// What an attempt ran into that calls for another. After either of the first two, nothing else in
// its result counts.
struct Setbacks {
  bool asymmetric = false;           // threads that were taken to be alike may not be
  std::optional<ThreadId> writer{};  // a thread that was taken for an observer writes
  bool overtaken_turn = false;       // one was left out
  bool endless_loop = false;
  bool writes_pile_up = false;  // in a store buffer, or among the writes that can still be read
};

// One process's part in a search that several share.
struct RankStats {
  std::uint64_t states = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t messages_sent = 0;
  std::uint64_t bytes_sent = 0;
};

struct SearchStats {
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t executions = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t resumed = 0;       // of the states, those that came from a checkpoint
  std::vector<RankStats> ranks{};  // empty for one process
};

struct Progress {
  SearchStats stats;
  std::uint64_t depth = 0;
  std::uint64_t frontier = 0;
};

// One thing that states differ by.
struct Multiplier {
  std::string name;
  std::uint64_t values = 0;  // how many different ones it has
  std::string note{};
};

// What makes the states multiply, as a sample of them shows. Each list has the greatest first.
struct Growth {
  std::uint64_t sampled = 0;
  std::vector<Multiplier> threads;  // by the places where they stand
  std::vector<Multiplier> objects;  // by their values; an array counts as one object
  std::uint64_t values = 0;         // of all objects together
  std::uint64_t memories = 0;       // the same, with buffered stores and older writes
};

// Which violation ends a search. Any other ends only its own path, and is still reported.
struct Goal {
  enum class Stop : std::uint8_t { at_any, at_kind, never };
  Stop stop = Stop::at_any;
  std::string kind;

  [[nodiscard]] bool met_by(std::string_view found) const {
    return stop == Stop::at_any || (stop == Stop::at_kind && found == kind);
  }
};

// No command sets these.
struct TestKnobs {
  // Gives `graphs` the axiom that `states` has built in, so that the two can be compared exactly:
  // program order, reads-from and the order of seq_cst fences have no cycle.
  bool fence_order_axiom = false;

  // With fewer, code that trusts a hash is caught.
  unsigned hash_bits = 64;

  // Once products show a violation, how many states are searched for the shortest trace of all.
  std::uint64_t most_states_for_trace = 1'000'000;

  // How many transitions for each learned edge come before a search starts again with renumbering.
  std::uint64_t uses_before_renumbering = 24;

  // See verdict/graphs_trial.h.
  std::uint64_t transitions_before_trial = 4096;

  // Of `random`: how many runs it makes if there is no deadline, and the steps in each.
  std::uint64_t most_runs = 1 << 18;
  std::size_t longest_run = 20'000;
};

// The reductions that can be turned off one by one.
struct Reductions {
  bool node_sets = true;        // see states/products/product_search.h
  bool covering = true;         // see states/store/uncovered_states.h
  bool renumbering = true;      // see states/products/renumberings.h
  bool weakest_reading = true;  // see verdict/processor_attempts.cpp
  bool late_helpers = true;     // see processors/lookahead.h
};

inline constexpr std::array<std::pair<std::string_view, bool Reductions::*>, 5> kReductions = {
    {{"node-sets", &Reductions::node_sets},
     {"covering", &Reductions::covering},
     {"renumbering", &Reductions::renumbering},
     {"weakest-reading", &Reductions::weakest_reading},
     {"late-helpers", &Reductions::late_helpers}}};

struct SearchOptions : Budget {
  MemoryModel memory_model = MemoryModel::sc;
  Goal goal;
  unsigned jobs = 1;
  bool reduce = true;  // false turns every reduction off
  bool collect_outcomes = false;
  bool explain_growth = false;
  std::function<void(const Progress&)> on_progress;  // called by one thread at a time

  std::uint64_t seed = 1;  // of `random`

  // These are for `states`. The subject tells this search from others that use the same two.
  std::string subject;
  Checkpoint* checkpoint = nullptr;  // in a cluster, rank 0 alone has it
  Cluster* cluster = nullptr;

  // Whether an execution passes the axioms. An engine that allows more than its memory model does
  // uses it to choose among executions that it cannot tell apart.
  std::function<bool(const Counterexample&)> confirm;

  TestKnobs for_tests;
  Reductions reductions;
  std::optional<std::uint64_t> most_steps;  // of `graphs`, which then needs one job

  // Whether its progress is saved or shared. Starting again with a better guess would then lose it.
  [[nodiscard]] bool is_long() const { return checkpoint != nullptr || cluster != nullptr; }
};

// A load and a store that Arm or POWER could use for an outcome that RC11 forbids.
struct LoadBufferingRace {
  struct Access {
    std::string thread;
    std::string file;
    std::uint32_t line = 0;
  };

  std::string object;
  Access load;
  Access store;
};

struct SearchResult {
  // Why some behaviour was left unexplored, other than by meeting the goal. Empty if none was.
  std::string incomplete;
  std::vector<Counterexample> violations;  // one a kind, the same for any number of jobs
  std::vector<std::string> unconfirmed;    // kinds found, with no execution that passes `confirm`
  std::set<Outcome> outcomes;
  SearchStats stats;
  std::optional<Growth> growth;
  bool looked_for_load_buffering = false;
  std::optional<LoadBufferingRace> load_buffering;

  Setbacks setbacks;

  [[nodiscard]] bool has(std::string_view kind) const {
    return std::ranges::count(violations, kind, &Counterexample::kind) > 0;
  }
  [[nodiscard]] bool meets(const Goal& goal) const {
    return std::ranges::any_of(violations,
                               [&](const auto& each) { return goal.met_by(each.kind); });
  }
};

}  // namespace lockcheck
