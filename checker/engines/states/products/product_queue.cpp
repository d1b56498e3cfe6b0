#include "engines/states/products/product_queue.h"

#include <algorithm>

namespace lockcheck::states {
namespace {

// What one round finds cannot reorder it, so it is a small part of what is waiting.
constexpr std::uint64_t kWaitingPerTaken = 32;
constexpr std::uint64_t kLargestRound = 24;
constexpr std::uint64_t kTurnsPerShallow = 8;

}  // namespace

void ProductQueue::add(MemoryId memory, Origin origin, Places places) {
  const Number product = size();
  words_.insert(words_.end(), {memory, origin.parent, origin.depth});
  std::uint32_t nodes = 0;
  for (const NodeSet& set : places) {
    words_.push_back(set.id);
    nodes += set.size;
  }
  taken_.push_back(false);
  ++waiting_;
  deepest_ = std::max(deepest_, origin.depth);
  shallowest_.push(std::uint64_t{origin.depth} << 32U | product);
  if (!by_depth_) largest_.push(std::uint64_t{~nodes} << 32U | product);
}

std::span<const ProductQueue::Number> ProductQueue::next_round() {
  round_.clear();
  const std::uint64_t count =
      std::min(kLargestRound, (waiting_ + kWaitingPerTaken - 1) / kWaitingPerTaken);
  while (round_.size() < count) {
    const std::uint64_t turn = size() - waiting_ + 1;
    Heap& heap = by_depth_ || turn % kTurnsPerShallow == 0 ? shallowest_ : largest_;
    const auto product = static_cast<Number>(heap.top());
    heap.pop();
    if (taken_[product]) continue;
    mark_taken(product);
    round_.push_back(product);
  }
  return round_;
}

void ProductQueue::mark_taken(Number product) {
  taken_[product] = true;
  --waiting_;
}

}  // namespace lockcheck::states
