// Which threads could go round for ever among which memories, judged without listing states.
//
// Each step of a livelock is an arc from one memory to another, and from one node to another. The
// memories of a livelock all lead to each other by such arcs, so they lie in one component. And a
// thread that keeps moving goes round its own nodes by arcs of that component. Arcs that fail
// either test are dropped, until none does. Claim: a livelock's arcs stay. Why: they pass both
// tests among themselves. Renaming and renumbering do no harm, since a node counts as the least of
// its images.
//
// Off with --no-reduction node-sets. Guarded by "the engines agree with every interleaving of
// endless random programs" (tests/oracle).
#pragma once

#include <vector>

#include "engines/states/livelock/cycles.h"
#include "engines/states/products/product_search.h"

namespace lockcheck::states {

class Recurrence {
 public:
  // For a search that has run out of products. Throws LimitReached.
  Recurrence(ProductSearch& search, const Cycles& cycles);

  [[nodiscard]] bool may_recur(MemoryId memory) const {
    return components_.empty() || components_[memory] != kAcyclic;
  }

  // Whether a thread that stands there may keep moving.
  [[nodiscard]] bool may_recur(MemoryId memory, NodeId node) const {
    return cycles_.is_on_cycle(node) &&
           (components_.empty() || places_.contains(place_of(components_[memory], least_[node])));
  }

 private:
  struct Steps {
    std::vector<Arc> memories;
    std::vector<Arc> nodes;
  };

  static Key place_of(std::uint32_t component, NodeId node) {
    return (Key{component} << 32U | node) + 1;
  }

  Steps all_steps();
  void add_steps(unsigned member, MemoryId memory, Places products, Steps& steps) const;
  void prune(Steps steps);

  ProductSearch& search_;
  const Cycles& cycles_;
  std::vector<NodeId> least_;              // by node: the least of its images
  std::vector<std::uint32_t> components_;  // by memory. Empty: nothing has been ruled out
  KeySet places_{HashMask(64)};
};

}  // namespace lockcheck::states
