// All that one OS thread needs to work on stored states.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engines/states/judge.h"
#include "engines/states/machine.h"
#include "engines/states/store/outbox.h"
#include "engines/states/store/state_keys.h"
#include "engines/states/store/uncovered_states.h"
#include "engines/states/transfer/round_report.h"

namespace lockcheck::states {

// How many successors have their cache misses overlapped.
inline constexpr std::size_t kBatchSize = 48;

using Chunk = std::vector<Key>;
using Level = std::vector<Chunk>;

struct alignas(128) Worker {
  Worker(Program& program, const MachineOptions& options, KeyTables& tables, Outbox outbox,
         bool collect_outcomes);

  // Makes `machine` hold the state, and judges it.
  const Judgement& visit(Key key) {
    const StateRef state = keys.state_of(key);
    machine->load(state);
    return judge(state.standing, *machine);
  }

  // Visits a state for the first time, and says whether its successors count.
  bool goes_on(Key key);

  // Moves `successors` to the outbox.
  void sort_into_shards();

  std::set<Outcome> outcomes;
  std::unique_ptr<Machine> machine;
  Judge judge;
  StateKeys keys;
  StateList successors;
  std::vector<Key> successor_keys;

  Outbox outbox;
  std::optional<CoverWorker> cover;  // in its place, if covered states are dropped
  Level fresh;
  std::set<std::string, std::less<>> kinds;
  Counts counts;  // in this round
};

}  // namespace lockcheck::states
