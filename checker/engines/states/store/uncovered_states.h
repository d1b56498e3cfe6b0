// Under rc11, the visited set that keeps a state only if no other covers it.
//
// Most states differ only in how much their threads know, and one that knows less can do all that
// the other can: see memory/views_cover.h. So a state is dropped if one of an earlier level covers
// it, or another of its own.
//
// Claim: that loses no violation. Why: take a run from a stored state to one. Its first fused step
// leads to a state that some stored state covers, and that one has the rest of the run. What is
// judged in a state is its nodes, its newest values and whether it raced, and all three are the
// same in a state that covers it. Hangs are judged by reads of the newest values alone, so they are
// the same too. An endless run can be copied like any other, so a livelock can still be entered
// from a stored state, though it need not come back to one: livelock/candidates.cpp allows for
// that.
//
// Claim: the levels do not depend on the order in which states come. Why: covering is transitive,
// and is tested under every renaming that leaves the nodes as they are. Of two states that cover
// each other, the one with fewer writes stays, or else both. So a level is exactly the greatest
// among its candidates and all earlier states. States are only ever dropped, so each that stays is
// a real successor of one in the level before, and traces are found as ever.
//
// Off with --no-reduction covering. Guarded by "both engines agree with the enumerator on small
// random programs" and "covering keeps all that the threads can come to" (tests/oracle).
#pragma once

#include <cstdint>
#include <vector>

#include "engines/states/machine.h"
#include "engines/states/store/state_keys.h"
#include "memory/views_cover.h"

namespace lockcheck::states {

// One worker's successors that fall to one shard.
struct alignas(128) Arrivals {
  // A state has one form for each renaming that leaves its nodes as they are. The first is its own.
  struct Form {
    Freedoms freedoms;
    std::uint64_t group;  // a hash of what is equal in states that cover each other
    std::uint32_t forms;  // in the first
  };

  explicit Arrivals(std::size_t threads) : states(threads) {}

  StateList states;
  std::vector<Form> forms;
};

// One shard, for one OS thread at a time.
class UncoveredStates {
 public:
  struct Entry {
    Freedoms freedoms;
    Key key;
  };

  std::vector<Entry>& group(std::uint64_t hash);
  void prefetch_group(std::uint64_t hash) const {
    if (!slots_.empty()) prefetch_line(&slots_[home(hash)]);
  }
  void prefetch_entries(std::uint64_t hash) const {
    if (!slots_.empty()) prefetch_line(slots_[home(hash)].entries.data());
  }

  void add(std::vector<Entry>& group, const Entry& entry);

  // Those that were kept, and have since been covered.
  std::vector<Key>& dropped() { return dropped_; }

  [[nodiscard]] std::size_t bytes() const { return slots_.size() * sizeof(Slot) + entry_bytes_; }

 private:
  struct Slot {
    std::uint64_t hash = 0;
    std::vector<Entry> entries;  // none: the slot is free
  };

  [[nodiscard]] std::size_t home(std::uint64_t hash) const {
    return scale(static_cast<std::uint32_t>(hash), slots_.size());
  }
  Slot& slot_for(std::uint64_t hash);

  std::vector<Slot> slots_;
  std::size_t groups_ = 0;
  std::size_t entry_bytes_ = 0;
  std::vector<Key> dropped_;
};

// One for each OS thread.
class CoverWorker {
 public:
  CoverWorker(Program& program, const MachineOptions& options, HashMask mask, unsigned shard_bits);

  void sort_into_shards(const StateList& states);
  Arrivals& arrivals(std::size_t shard) { return by_shard_[shard]; }

  // Empties `arrivals`, which may be another worker's, and appends the keys of those that are kept.
  void deliver(Arrivals& arrivals, UncoveredStates& shard, StateKeys& keys, std::vector<Key>& kept);

 private:
  Arrivals::Form form_of(StateRef state);
  bool is_covered(const Arrivals& arrivals, std::size_t first,
                  std::span<const UncoveredStates::Entry> group, StateKeys& keys);

  enum class Winner : std::uint8_t { stored, arrival };
  bool wins(Winner winner, StateRef stored, StateRef arrival, bool same_freedoms);

  std::unique_ptr<Machine> machine_;
  HashMask mask_;
  unsigned shard_bits_;
  std::vector<Arrivals> by_shard_;
  StateList mirrors_;
  EncodedViews stored_;
  EncodedViews arrival_;
  const std::byte* arrival_read_ = nullptr;  // what that was read from, within one deliver()
};

}  // namespace lockcheck::states
