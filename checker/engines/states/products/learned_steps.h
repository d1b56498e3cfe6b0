// Fused steps under sc, each run once and then looked up.
//
// A step is a function of its node and of the values that it looks at. So each node has a decision
// tree: a branch tests one location, and a leaf has all the ways that the step can go from there.
// Claim: a look-up gives what the Machine would. Why: the Machine made the leaf, and the way to it
// tests every location that the Machine then read, wrote or waited on, in that order.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "engines/states/machine.h"
#include "memory/cells.h"

namespace lockcheck::states {

// One for each OS thread. What it returns by reference or span lasts until the next leaf_at().
class LearnedSteps {
 public:
  using LeafId = std::uint32_t;
  using ChangeId = std::uint32_t;
  static constexpr ChangeId kSilent = 0;  // memory is as it was
  static constexpr std::size_t kMostLocations = 0xFFFF;

  struct Step {
    NodeId next;
    ChangeId change;
  };

  // An access that could race, and that the thread can come to with no other thread's help.
  struct Exposure {
    LocationId location;
    bool plain;
    bool writes;
  };

  struct Change {
    std::vector<std::pair<LocationId, Value>> writes;
    std::uint64_t rank = 0;  // the same whatever was learned first
  };

  struct Leaf {
    std::uint32_t first_step = 0;
    std::uint32_t steps = 0;  // none: the thread is blocked, or has ended
    std::uint32_t silent_steps = 0;
    std::uint32_t first_exposure = 0;
    std::uint16_t exposures = 0;
    OpKind kind = OpKind::done;
    bool may_rest = false;
  };

  LearnedSteps(Program& program, MachineOptions options);

  LeafId leaf_at(NodeId node, const Cells::Image& memory) {
    if (node >= roots_.size()) return learn(node, memory);
    for (const Branch* at = &roots_[node]; at != nullptr; at = child_of(*at, memory)) {
      if (at->location == kLeaf) return at->first;
    }
    return learn(node, memory);
  }

  const Leaf& operator[](LeafId leaf) const { return leaves_[leaf]; }

  // The silent ones come first.
  [[nodiscard]] std::span<const Step> steps(const Leaf& leaf) const {
    return {steps_.data() + leaf.first_step, leaf.steps};
  }
  [[nodiscard]] std::span<const Exposure> exposures(const Leaf& leaf) const {
    return {exposures_.data() + leaf.first_exposure, leaf.exposures};
  }
  [[nodiscard]] const Change& change(ChangeId change) const { return changes_[change]; }

 private:
  static constexpr std::uint64_t kLeaf = kMostLocations;
  static constexpr std::size_t kFewChildren = 8;

  struct Branch {
    Value value = 0;               // of the parent's location
    std::uint64_t first : 28 = 0;  // of its children, which are sorted by value; or its leaf
    std::uint64_t children : 20 = 0;
    std::uint64_t location : 16 = 0;
  };

  [[nodiscard]] const Branch* child_of(const Branch& branch, const Cells::Image& memory) const {
    if (branch.children == 0) return nullptr;
    const Value value = cells_.get(memory, branch.location);
    const Branch* at = branches_.data() + branch.first;
    const Branch* const end = at + branch.children;
    if (branch.children > kFewChildren) {
      at = std::ranges::lower_bound(at, end, value, {}, &Branch::value);
    } else {
      while (at != end && at->value < value) ++at;
    }
    return at != end && at->value == value ? at : nullptr;
  }

  LeafId learn(NodeId id, const Cells::Image& memory);
  void add_steps(const Node& node, const Cells::Image& memory);
  void add_exposures(std::span<const Move> moves);
  ChangeId change_to(const Cells::Image& before, Bytes after);
  void add_to_tree(NodeId node, const Cells::Image& memory, LeafId leaf);
  std::size_t add_child(Branch& parent, Value value);

  Program& program_;
  MachineOptions options_;
  Cells cells_;
  std::unique_ptr<Machine> machine_;
  std::vector<const Node*> standing_;
  StateList next_;
  std::vector<LocationId> looked_at_;
  Cells::Image after_;

  std::vector<Branch> roots_;  // by node
  std::vector<Branch> branches_;
  std::vector<Leaf> leaves_;
  std::vector<Step> steps_;
  std::vector<Exposure> exposures_;
  std::vector<Change> changes_;
  std::map<std::vector<std::pair<LocationId, Value>>, ChangeId> change_ids_;
};

}  // namespace lockcheck::states
