// What each thread's own automaton says of its part in a livelock.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engines/states/machine.h"
#include "engines/states/store/key_set.h"
#include "support/components.h"

namespace lockcheck::states {

class Cycles {
 public:
  // Nothing if no thread can go round with no progress. Throws LimitReached.
  static std::optional<Cycles> find(const Program& program, const MachineOptions& options);

  [[nodiscard]] const std::vector<const Edge*>& edges() const { return edges_; }

  // Whether each cycle has an edge that is marked Effect::repeats.
  [[nodiscard]] bool all_repeat() const { return all_repeat_; }

  // A node that was learned later is on none.
  [[nodiscard]] bool is_on_cycle(NodeId node) const {
    return node < components_.size() && components_[node] != kAcyclic;
  }
  [[nodiscard]] bool are_on_one_cycle(NodeId one, NodeId other) const {
    return is_on_cycle(one) && is_on_cycle(other) && components_[one] == components_[other];
  }

  // Whether a thread that never takes another step may stand there in a livelock.
  [[nodiscard]] bool may_wait(NodeId node) const {
    return node >= may_wait_.size() || may_wait_[node];
  }
  [[nodiscard]] bool may_stay(NodeId node) const { return is_on_cycle(node) || may_wait(node); }

  // Whether a step can be part of a livelock.
  [[nodiscard]] bool may_recur(std::span<const Move> step) const;

  // The same, of the rarer steps that every livelock has one of.
  [[nodiscard]] bool may_turn(std::span<const Move> step) const;

 private:
  Cycles(const Program& program, const MachineOptions& options, std::vector<const Edge*> edges);
  void find_where_threads_may_wait(const Program& program, MemoryModel model);

  std::vector<const Edge*> edges_;
  KeySet addresses_;  // of those
  bool all_repeat_;
  std::vector<std::uint32_t> components_;  // by node
  std::vector<bool> may_wait_;             // by node
};

}  // namespace lockcheck::states
