// Sets of nodes, each stored once.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "engines/states/machine.h"
#include "engines/states/store/intern_table.h"
#include "engines/states/store/recent_answers.h"
#include "engines/states/symmetry.h"

namespace lockcheck::states {

struct NodeSet {
  // A bit for each member, which members may share. Renaming threads does not change it.
  std::uint64_t filter = 0;
  InternTable::Id id = 0;
  std::uint32_t size = 0;

  bool operator==(const NodeSet& other) const { return id == other.id; }
  [[nodiscard]] bool may_be_within(const NodeSet& whole) const {
    return ((filter & ~whole.filter) | static_cast<std::uint64_t>(size > whole.size)) == 0;
  }
};

// What all OS threads share. A set is stored as its filter, and then its members.
class NodeSets {
 public:
  explicit NodeSets(HashMask mask) : table_(std::nullopt, mask, alignof(NodeId)) {}

  NodeSet operator[](InternTable::Id id) const {
    NodeSet set{0, id, static_cast<std::uint32_t>(members(id).size())};
    std::memcpy(&set.filter, table_[id].data(), sizeof set.filter);
    return set;
  }

  // By NodeId, and so in no order that may be shown.
  [[nodiscard]] std::span<const NodeId> members(InternTable::Id id) const {
    const Bytes bytes = table_[id].subspan(sizeof(NodeSet::filter));
    return {reinterpret_cast<const NodeId*>(bytes.data()), bytes.size() / sizeof(NodeId)};
  }

  InternTable& table() { return table_; }
  [[nodiscard]] const InternTable& table() const { return table_; }

 private:
  InternTable table_;
};

// Makes one set at a time. One for each OS thread.
class SetMaker {
 public:
  SetMaker(Program& program, const MachineOptions& options, NodeSets& sets);

  void begin(std::span<const NodeId> nodes = {});
  void add(NodeId node) {
    if (node >= nodes_.size()) nodes_.resize(2 * (std::size_t{node} + 1));
    if (std::exchange(nodes_[node].last_in, begun_) != begun_) words_.push_back(node);
  }
  [[nodiscard]] std::span<const NodeId> so_far() const {
    return std::span(words_).subspan(kFilterWords);
  }
  NodeSet end();

  // None may be called between begin() and end().
  NodeSet set_of(std::span<const NodeId> nodes) {
    begin(nodes);
    return end();
  }
  NodeSet image(const NodeSet& set, std::size_t renaming) {
    if (renaming == Symmetry::kIdentity) return set;
    const auto work_out = [&] { return make_image(node_images_, set.id, renaming); };
    return {set.filter, images_.get(std::uint64_t{set.id} << 32U | renaming, work_out), set.size};
  }
  NodeSet renumbered(const NodeSet& set, std::size_t renumbering) {
    if (renumbering == Symmetry::kIdentity) return set;
    const auto work_out = [&] { return make_image(renumbered_nodes_, set.id, renumbering); };
    return sets_[images_.get(std::uint64_t{set.id} << 32U | kRenumbered | renumbering, work_out)];
  }

 private:
  static constexpr std::uint64_t kRenumbered = 1U << 16U;
  static constexpr std::size_t kFilterWords = sizeof(NodeSet::filter) / sizeof(NodeId);

  struct Known {
    std::uint64_t last_in = 0;  // the last set that was given it
    std::uint64_t bit = 0;      // in a filter, once that is known
  };

  std::uint64_t bit_of(NodeId node);
  InternTable::Id make_image(NodeImages& images, InternTable::Id set, std::size_t renaming);

  Program& program_;
  NodeSets& sets_;
  InternTable::Cursor cursor_;
  NodeImages node_images_;
  NodeImages renumbered_nodes_;
  RecentAnswers<InternTable::Id> images_{20};
  OwnLines<NodeId> words_;
  std::vector<Known> nodes_;
  std::uint64_t begun_ = 0;
};

}  // namespace lockcheck::states
