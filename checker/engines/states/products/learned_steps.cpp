#include "engines/states/products/learned_steps.h"

#include <bit>
#include <cassert>
#include <new>

#include "engines/states/judge.h"
#include "engines/states/store/hashing.h"

namespace lockcheck::states {
namespace {

constexpr std::size_t kMostBranches = std::size_t{1} << 28U;
constexpr std::size_t kMostChildren = (std::size_t{1} << 20U) - 1;

// The other threads, while one is run alone.
const Node& absent_thread() {
  static const Node kAbsent;
  return kAbsent;
}

}  // namespace

LearnedSteps::LearnedSteps(Program& program, MachineOptions options)
    : program_(program),
      options_(options),
      cells_(program.layout()),
      standing_(program.layout().threads.size(), &absent_thread()),
      next_(standing_.size()),
      after_(cells_.initial()),
      changes_(1),
      change_ids_{{{}, kSilent}} {
  options.symmetry = nullptr;
  options.record_moves = true;
  machine_ = make_machine(program, options);
}

LearnedSteps::LeafId LearnedSteps::learn(NodeId id, const Cells::Image& memory) {
  const Node& node = program_.node(id);
  Leaf leaf{.first_step = static_cast<std::uint32_t>(steps_.size()),
            .first_exposure = static_cast<std::uint32_t>(exposures_.size()),
            .kind = node.op.kind,
            .may_rest = node.op.may_rest};
  add_steps(node, memory);
  const std::span<Step> steps = std::span(steps_).subspan(leaf.first_step);
  const auto others =
      std::ranges::partition(steps, [](Step each) { return each.change == kSilent; });
  leaf.steps = static_cast<std::uint32_t>(steps.size());
  leaf.silent_steps = static_cast<std::uint32_t>(steps.size() - others.size());
  leaf.exposures = static_cast<std::uint16_t>(exposures_.size() - leaf.first_exposure);

  const auto number = static_cast<LeafId>(leaves_.size());
  leaves_.push_back(leaf);
  add_to_tree(id, memory, number);
  return number;
}

void LearnedSteps::add_steps(const Node& node, const Cells::Image& memory) {
  looked_at_.clear();
  // A step may always end early. One that went on from a choice would look at all that any of its
  // ways looks at, and its tree would have a leaf for nearly every memory.
  if (node.op.kind == OpKind::choose || node.op.kind == OpKind::idle) {
    for (Value way = 0; way < (node.op.kind == OpKind::choose ? node.op.operand : 1); ++way) {
      const Edge& edge = program_.step(node, way);
      edge.take();
      steps_.push_back({edge.next->id, kSilent});
    }
    return;
  }
  standing_.front() = &node;
  next_.clear();
  machine_->load({standing_, cells_.bytes(memory)});
  machine_->expand(0, next_);
  for (const LocationId location : machine_->looked_at()) {
    if (std::ranges::count(looked_at_, location) == 0) looked_at_.push_back(location);
  }
  for (std::size_t at = 0; at < next_.size(); ++at) {
    steps_.push_back({next_[at].standing.front()->id, change_to(memory, next_[at].memory)});
  }
  if (next_.size() > 0) add_exposures(next_.moves(0));
}

// A step stops before an access that could race, unless it has made only such a run so far. So all
// of them come before the step first branches.
void LearnedSteps::add_exposures(std::span<const Move> moves) {
  for (const Move& move : moves) {
    const Op& op = move.edge->from->op;
    if (!op.accesses()) continue;
    const Location& location = program_.layout().locations[op.location];
    if (can_race(location, options_)) {
      exposures_.push_back(
          {op.location, counts_as_plain(op, location), op.writes_after(move.edge->result)});
    }
  }
}

LearnedSteps::ChangeId LearnedSteps::change_to(const Cells::Image& before, Bytes after) {
  std::ranges::copy(after, after_.begin());
  Change change;
  for (const LocationId location : looked_at_) {
    const Value value = cells_.get(after_, location);
    if (value != cells_.get(before, location)) change.writes.emplace_back(location, value);
  }
  std::ranges::sort(change.writes);
  const auto [entry, is_new] = change_ids_.try_emplace(change.writes, changes_.size());
  if (!is_new) return entry->second;
  for (const auto& [location, value] : change.writes) {
    change.rank = mix(mix(change.rank + location + 1) + value);
  }
  changes_.push_back(std::move(change));
  return entry->second;
}

void LearnedSteps::add_to_tree(NodeId node, const Cells::Image& memory, LeafId leaf) {
  if (leaf >= kMostBranches) throw std::bad_alloc();
  if (node >= roots_.size()) roots_.resize(2 * (std::size_t{node} + 1));
  std::optional<std::size_t> at;  // in branches_, which moves as it grows
  const auto here = [&]() -> Branch& { return at ? branches_[*at] : roots_[node]; };
  for (const LocationId location : looked_at_) {
    Branch branch = here();
    assert(branch.children == 0 || branch.location == location);
    branch.location = location;
    const Branch* const known = child_of(branch, memory);
    const std::size_t child = known != nullptr ? static_cast<std::size_t>(known - branches_.data())
                                               : add_child(branch, cells_.get(memory, location));
    here() = branch;
    at = child;
  }
  assert(here().children == 0);
  here().location = kLeaf;
  here().first = leaf;
}

// The children have room for the next power of two, and move when that is full.
std::size_t LearnedSteps::add_child(Branch& parent, Value value) {
  const std::size_t count = parent.children;
  if (count == 0 || std::has_single_bit(count)) {
    const std::size_t moved = branches_.size();
    branches_.resize(moved + std::max<std::size_t>(1, 2 * count));
    if (branches_.size() > kMostBranches) throw std::bad_alloc();
    std::copy_n(branches_.data() + parent.first, count, branches_.data() + moved);
    parent.first = moved;
  }
  if (count == kMostChildren) throw std::bad_alloc();
  std::size_t at = parent.first + count;
  for (; at > parent.first && branches_[at - 1].value > value; --at)
    branches_[at] = branches_[at - 1];
  branches_[at] = {.value = value};
  parent.children = count + 1;
  return at;
}

}  // namespace lockcheck::states
