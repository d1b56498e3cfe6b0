// The products that a search has kept, by number, and which to expand next.
#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <span>
#include <vector>

#include "engines/states/products/product_store.h"

namespace lockcheck::states {

// Large products go first, since their successors are large too, and make many smaller ones
// needless. Some turns go to the shallowest, so that a violation near the start is found soon
// however much lies beyond it.
class ProductQueue {
 public:
  using Number = std::uint32_t;

  struct Origin {
    std::uint32_t parent = 0;
    std::uint32_t depth = 0;
  };
  struct Record {
    MemoryId memory;
    Origin origin;
    std::span<const InternTable::Id> sets;
  };

  // With `by_depth`, every turn goes to the shallowest.
  ProductQueue(std::size_t threads, bool by_depth) : width_(kHead + threads), by_depth_(by_depth) {}

  void add(MemoryId memory, Origin origin, Places places);

  // It is empty only if nothing is waiting, and lasts until the next call.
  std::span<const Number> next_round();

  void mark_taken(Number product);

  Record operator[](Number product) const {
    const std::uint32_t* const words = &words_[product * width_];
    return {words[0], {words[1], words[2]}, {words + kHead, width_ - kHead}};
  }
  void prefetch(Number product) const { prefetch_line(&words_[product * width_]); }

  [[nodiscard]] Number size() const { return static_cast<Number>(taken_.size()); }
  [[nodiscard]] bool is_taken(Number product) const { return taken_[product]; }
  [[nodiscard]] std::uint64_t waiting() const { return waiting_; }
  [[nodiscard]] std::uint32_t deepest() const { return deepest_; }
  [[nodiscard]] std::size_t bytes() const {
    return words_.size() * sizeof(std::uint32_t) +
           (largest_.size() + shallowest_.size()) * sizeof(std::uint64_t);
  }

 private:
  static constexpr std::size_t kHead = 3;

  // Each entry is a rank above a number, and the least is first.
  using Heap = std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>>;

  std::size_t width_;
  bool by_depth_;
  std::vector<std::uint32_t> words_;
  std::vector<bool> taken_;  // by product
  std::uint64_t waiting_ = 0;
  std::uint32_t deepest_ = 0;

  // A product is in both, and stays in one when it is taken from the other.
  Heap largest_;
  Heap shallowest_;
  std::vector<Number> round_;
};

}  // namespace lockcheck::states
