// Finds threads that never get out of a wait or a retry loop while others go on for ever. See
// engines/hang.h.
#pragma once

#include <functional>
#include <string_view>

#include "engines/states/shortest_path.h"

namespace lockcheck::states {

// Whether a thread might make progress for ever. If none does, a closed set in which a thread moves
// is a livelock.
bool has_endless_worker(const Program& program);

// What each thread's own automaton says of its getting out.
class WaysOut {
 public:
  // `by_values` is as for cyclic_edges().
  WaysOut(const Program& program, bool by_values);

  // A cycle that avoids `idle`.
  [[nodiscard]] bool is_on_cycle(const Node& node) const { return on_cycle_[node.id]; }
  [[nodiscard]] bool may_be_low(const Node& node) const {
    return node.op.kind >= OpKind::idle || node.op.may_block || is_on_cycle(node);
  }
  [[nodiscard]] bool is_nearer(NodeId node, NodeId than) const {
    return node < distances_.size() && distances_[node] < distances_[than];
  }

 private:
  std::vector<std::uint32_t> distances_;  // by node
  std::vector<bool> on_cycle_;            // by node
};

// For an exploration that has run out of states. For each kind that `wanted` accepts, `report` gets
// a shortest path to one of the hangs. Throws LimitReached.
void find_hidden_hangs(Exploration& exploration,
                       const std::function<bool(std::string_view)>& wanted,
                       const std::function<void(std::string_view, Path)>& report);

}  // namespace lockcheck::states
