// One thread's learned automaton: a node is a pending operation, an edge is a result.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "program/source.h"

namespace lockcheck {

using NodeId = std::uint32_t;
struct Node;

struct Edge {
  Value result = 0;
  const Node* next = nullptr;  // the same node if effect.blocked
  const Node* from = nullptr;  // null for a thread's start
  mutable std::atomic<bool> taken = false;
  bool on_first_history = false;  // it was learned by a run that had come the way of learned_by
  Effect effect;

  // An engine calls this when the step really happens. Paths and measures count only then.
  void take() const {
    if (!taken.load(std::memory_order_relaxed)) taken.store(true, std::memory_order_relaxed);
  }
};

// A node's edges by result. Any thread may find while one adds.
class EdgeMap {
 public:
  [[nodiscard]] const Edge* find(Value result) const {
    for (const Near& near : near_) {
      const Edge* edge = near.edge.load(std::memory_order_acquire);
      if (edge == nullptr || near.result == result) return edge;
    }
    const Slot* slots = slots_.load(std::memory_order_acquire);
    if (slots == nullptr) return nullptr;
    const std::size_t mask = slots->mask;
    for (std::size_t at = home(result);; ++at) {
      const Edge* edge = slots[at & mask].edge.load(std::memory_order_acquire);
      if (edge == nullptr || edge->result == result) return edge;
    }
  }

  void add(const Edge* edge);

  // In the order learned. Only for when nobody is adding.
  [[nodiscard]] const std::vector<const Edge*>& all() const { return edges_; }

 private:
  struct Near {
    std::atomic<const Edge*> edge = nullptr;
    Value result = 0;
  };
  struct Slot {
    std::atomic<const Edge*> edge = nullptr;
    std::size_t mask = 0;  // set in the first slot, so that one pointer publishes both
  };

  static std::size_t home(Value result) { return (result * 0x9E3779B97F4A7C15ULL) >> 40U; }
  static void place(Slot* slots, const Edge* edge);

  std::array<Near, 2> near_;  // most nodes have no more, and these share a cache line with the node
  std::atomic<Slot*> slots_ = nullptr;
  std::vector<const Edge*> edges_;
  std::vector<std::vector<Slot>> generations_;  // a reader may still be in an outgrown one
};

struct alignas(64) Node {
  Op op;
  NodeId id = 0;             // depends on the order of learning, so no output may depend on it
  mutable NodeId order = 0;  // sorts like threads. It is `id` until processes agree on another
  mutable EdgeMap edges;
  Position position;
  LockState locks;
  Failure failure;
  const Edge* learned_by = nullptr;  // following these back gives a history to replay
  std::span<const Value> identity;
  ThreadId thread = 0;                   // one that can stand here
  std::optional<std::uint8_t> series{};  // of Layout::series, if it chooses among those
};

}  // namespace lockcheck
