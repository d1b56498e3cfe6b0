#include "engines/states/products/product_worker.h"

#include <algorithm>

namespace lockcheck::states {
namespace {

constexpr std::size_t kMostSilentlyReached = 4096;

}  // namespace

ProductWorker::ProductWorker(Program& program, const MachineOptions& options, NodeSets& sets)
    : program_(program),
      symmetry_(options.symmetry),
      renumberings_(options.renumberings),
      sorts_(symmetry_ != nullptr && symmetry_->sorts()),
      sets_(sets),
      maker_(program, options, sets),
      cells_(program.layout()),
      steps_(program, options),
      judge_(program, options, steps_),
      comparer_(sets, maker_, symmetry_, program.layout().threads.size()),
      memory_(cells_.initial()),
      ends_(program.layout().threads.size()),
      next_memory_(cells_.initial()),
      places_(ends_.size()),
      next_places_(ends_.size()) {
  if (symmetry_ != nullptr && !sorts_) least_.emplace(program.layout(), *symmetry_);
}

void ProductWorker::initial(Candidates& out) {
  next_memory_ = cells_.initial();
  for (ThreadId thread = 0; thread < ends_.size(); ++thread)
    next_places_[thread] = set_of({&program_.root(thread).id, 1});
  out.list.emplace_back();
  emit(make_least(true), out);
}

void ProductWorker::expand(Bytes memory, std::span<const InternTable::Id> places,
                           ProductQueue::Origin origin, ProductJudge::Kinds& found,
                           Candidates& out) {
  std::memcpy(memory_.data(), memory.data(), memory.size());
  visible_count_ = 0;
  judge_.begin();
  for (ThreadId thread = 0; thread < ends_.size(); ++thread) look_at(thread, places[thread]);
  judge_.end(memory, found);
  if (!found.empty()) return;

  for (ThreadId mover = 0; mover < ends_.size(); ++mover) {
    // Two like threads with one set have the same successors, but for who is who.
    if (sorts_ && std::ranges::count(places.first(mover), places[mover]) > 0) continue;
    for (std::size_t at = mover == 0 ? 0 : ends_[mover - 1]; at < ends_[mover]; ++at) {
      out.list.push_back({origin});
      add_successor(mover, visible_[at], out);
    }
  }
}

void ProductWorker::look_at(ThreadId thread, InternTable::Id set) {
  places_[thread] = sets_[set];
  const std::size_t first = visible_count_;
  for (const NodeId node : sets_.members(set)) {
    const LearnedSteps::Leaf& leaf = steps_[steps_.leaf_at(node, memory_)];
    judge_.see(thread, node, leaf);
    for (const auto [next, change] : steps_.steps(leaf).subspan(leaf.silent_steps)) {
      std::size_t at = first;
      while (at < visible_count_ && visible_[at].change != change) ++at;
      if (at == visible_count_) {
        if (visible_count_++ == visible_.size()) visible_.emplace_back();
        visible_[at].change = change;
        visible_[at].targets.clear();
      }
      visible_[at].targets.push_back(next);
    }
  }
  ends_[thread] = visible_count_;
  std::ranges::sort(std::span(visible_).subspan(first, visible_count_ - first), {},
                    [&](const Visible& each) { return steps_.change(each.change).rank; });
}

// Makes next_memory_.
ProductWorker::Image ProductWorker::apply(const LearnedSteps::Change& change) {
  next_memory_ = memory_;
  for (const auto& [location, value] : change.writes) cells_.set(next_memory_, location, value);
  return make_least(least_ && least_->is_affected_by(change));
}

ProductWorker::Image ProductWorker::make_least(bool threads_may_move) {
  Image image;
  if (renumberings_ != nullptr) image.renumbering = renumberings_->find_least(next_memory_);
  if (image.renumbering != Symmetry::kIdentity) {
    cells_.rename(next_memory_, renumberings_->all()[image.renumbering], renumbered_);
    next_memory_.swap(renumbered_);
    threads_may_move = true;
  }
  if (least_ && threads_may_move) image.renaming = least_->make_least(next_memory_).front();
  return image;
}

void ProductWorker::add_successor(ThreadId mover, const Visible& steps, Candidates& out) {
  std::ranges::copy(places_, next_places_.begin());
  next_places_[mover] = set_of(steps.targets);
  emit(apply(steps_.change(steps.change)), out);
}

void ProductWorker::list_steps(Bytes memory, Places sets,
                               const std::function<bool(NodeId, NodeId)>& wanted,
                               const std::function<void(NodeId, NodeId, Bytes)>& visit) {
  std::memcpy(memory_.data(), memory.data(), memory.size());
  maker_.begin();
  for (const NodeSet& set : sets) {
    for (const NodeId node : sets_.members(set.id)) maker_.add(node);
  }
  for (const NodeId node : maker_.so_far()) {
    if (!wanted(node, node)) continue;
    for (const auto [next, change] : steps_.steps(steps_[steps_.leaf_at(node, memory_)])) {
      if (!wanted(node, next)) continue;
      if (change != LearnedSteps::kSilent) apply(steps_.change(change));
      visit(node, next, change == LearnedSteps::kSilent ? Bytes() : cells_.bytes(next_memory_));
    }
  }
}

void ProductWorker::emit(Image image, Candidates& out) {
  const auto [renumbering, renaming] = image;
  for (NodeSet& set : next_places_) set = maker_.renumbered(set, renumbering);
  const std::size_t first = out.sets.size();
  out.sets.insert(out.sets.end(), next_places_.begin(), next_places_.end());
  for (ThreadId thread = 0; renaming != Symmetry::kIdentity && thread < ends_.size(); ++thread) {
    out.sets[first + symmetry_->renamings()[renaming].thread(thread)] =
        maker_.image(next_places_[thread], renaming);
  }
  const Bytes memory = cells_.bytes(next_memory_);
  out.memories.insert(out.memories.end(), memory.begin(), memory.end());
}

void ProductWorker::load(Bytes memory) {
  std::memcpy(memory_.data(), memory.data(), memory.size());
  if (least_) comparer_.allow(least_->make_least(memory_));
}

// A stored set has all that its silent steps lead to. So if it has a candidate's nodes, it has
// those that completing would add, and most candidates are dropped before that work is done.
bool ProductWorker::complete_if_new(Places stored, std::span<NodeSet> places, bool merges) {
  if (comparer_.covers(stored, places)) return false;
  for (NodeSet& set : places) set = closed(set);
  while (const auto neighbour = merges ? comparer_.neighbour(stored, places) : std::nullopt) {
    maker_.begin(sets_.members(places[neighbour->thread].id));
    for (const NodeId node : sets_.members(neighbour->set.id)) maker_.add(node);
    places[neighbour->thread] = maker_.end();
  }
  return true;
}

void ProductWorker::keep(Places places, std::vector<NodeSet>& stored) {
  comparer_.remove_within(stored, places);
  stored.insert(stored.end(), places.begin(), places.end());
}

// With all that silent steps lead to.
NodeSet ProductWorker::closed(NodeSet set) {
  maker_.begin(sets_.members(set.id));
  for (std::size_t at = 0; at < maker_.so_far().size(); ++at) {
    if (at == set.size + kMostSilentlyReached) throw ProductsDoNotPay();
    const LearnedSteps::Leaf& leaf = steps_[steps_.leaf_at(maker_.so_far()[at], memory_)];
    for (const LearnedSteps::Step step : steps_.steps(leaf).first(leaf.silent_steps))
      maker_.add(step.next);
  }
  return maker_.so_far().size() == set.size ? set : maker_.end();
}

}  // namespace lockcheck::states
