// Runs one search for a scenario, and holds its verdict against what the scenario expects.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "engines/search.h"
#include "questions/result.h"
#include "questions/scenario/scenario.h"
#include "verdict/decide.h"

namespace lockcheck {

// By Engine.
inline constexpr std::array<std::string_view, 4> kEngineNames = {"auto", "states", "graphs",
                                                                 "random"};

inline constexpr std::array<std::pair<std::string_view, bool Inferences::*>, 5> kInferences = {
    {{"constants", &Inferences::constants},
     {"guards", &Inferences::guards},
     {"dead-state", &Inferences::dead_state},
     {"symmetry", &Inferences::symmetry},
     {"warm-up", &Inferences::warm_up}}};

// How to search, whatever is searched.
struct SearchSettings {
  Engine engine = Engine::automatic;
  bool all_kinds = false;
  Inferences inferences;
  bool notes_code = false;
  bool finds_cause = true;            // of each trace
  std::optional<double> max_seconds;  // for each search
  SearchOptions options;              // less the memory model, the goal and the deadline
};

// For a search that starts now.
SearchOptions search_options(const SearchSettings& settings, MemoryModel memory_model);

// Throws InputError if the model refuses the scenario's parameters, and ModelError.
std::unique_ptr<Source> instantiate(const Scenario& scenario, MemoryModel memory_model,
                                    const SearchSettings& settings);

// All that sets a search apart from others, in one line. Checkpoints hold it, so it leaves out
// defaults: a parameter that a model gains later does not change it.
std::string subject_of(const Scenario& asked, MemoryModel memory_model,
                       const SearchSettings& settings);

Result check(const Scenario& scenario, MemoryModel memory_model, const SearchSettings& settings);

// The same, on a source that stands in for the scenario's model.
Result check(Source& source, const Scenario& asked, MemoryModel memory_model,
             const SearchSettings& settings);

// Whether a verdict that holds on every processor, from a search under the first, is one on the
// second too. It is not if the code is compiled anew for that.
bool stands_for(const Result& result, MemoryModel processor);

// Checks scenarios in turn. Where the last search has settled the next one, it makes none.
class Checker {
 public:
  Result operator()(const Scenario& scenario, MemoryModel memory_model,
                    const SearchSettings& settings);

 private:
  std::optional<Result> last_;
};

// One job's share of a list of work. Every job makes the same list, so no two need to talk.
struct Shard {
  std::size_t index = 1;  // from 1 to count
  std::size_t count = 1;

  // Neighbours in a list tend to cost alike, so they are dealt out in turn.
  [[nodiscard]] bool holds(std::size_t item) const { return item % count == index - 1; }
};

}  // namespace lockcheck
