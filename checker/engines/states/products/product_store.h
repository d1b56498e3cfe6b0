// The products that a search has kept, by their memory. None contains another.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "engines/states/products/node_sets.h"

namespace lockcheck::states {

using MemoryId = InternTable::Id;

// Where each thread may stand. Several such may lie end to end.
using Places = std::span<const NodeSet>;

class ProductStore {
 public:
  explicit ProductStore(std::size_t threads) : threads_(threads) {}

  // For when nothing else is using the store.
  void make_room(std::size_t limit) { by_memory_.resize(std::max(by_memory_.size(), limit)); }

  [[nodiscard]] MemoryId memory_limit() const { return static_cast<MemoryId>(by_memory_.size()); }
  [[nodiscard]] Places of(MemoryId memory) const { return by_memory_[memory]; }
  std::vector<NodeSet>& list_of(MemoryId memory) { return by_memory_[memory]; }

  [[nodiscard]] bool has(MemoryId memory, std::span<const InternTable::Id> sets) const {
    const Places stored = of(memory);
    for (std::size_t end = stored.size(); end > 0; end -= threads_) {
      if (std::ranges::equal(stored.subspan(end - threads_, threads_), sets, {}, &NodeSet::id))
        return true;
    }
    return false;
  }

  void prefetch_list(MemoryId memory) const { prefetch_line(&by_memory_[memory]); }
  void prefetch_products(MemoryId memory) const { prefetch_line(by_memory_[memory].data()); }

  [[nodiscard]] std::size_t index_bytes() const {
    return by_memory_.capacity() * sizeof(std::vector<NodeSet>);
  }

 private:
  std::size_t threads_;
  std::vector<std::vector<NodeSet>> by_memory_;
};

}  // namespace lockcheck::states
