// The few operations that a thread can ask of shared memory. Every engine implements each one.
#pragma once

#include <cstdint>

namespace lockcheck {

using Value = std::uint64_t;
using ThreadId = std::uint32_t;
using LocationId = std::uint32_t;
using LockId = std::uint32_t;

enum class Order : std::uint8_t { plain, relaxed, acquire, release, acq_rel, seq_cst };

constexpr bool acquires(Order order) {
  return order == Order::acquire || order == Order::acq_rel || order == Order::seq_cst;
}
constexpr bool releases(Order order) { return order >= Order::release; }

// "Result" is what the thread is told. It is 0 where none is given below.
enum class OpKind : std::uint8_t {
  load,              // result: the value read. With may_block it waits for a value that it accepts
  store,             // writes `operand`
  update,            // result: the value read. It writes, or with may_block it may wait instead
  compare_exchange,  // result: the value read. It writes if that equals `operand`
  fence,
  choose,  // result: any value below `operand`
  idle,    // does nothing. A thread that stands here is between two pieces of work
  fail,    // a property has failed; the thread goes no further
  done,    // the thread has ended; `operand` is its exit value
};

// What an operation on a built-in lock does. Only reductions need this: to a memory model the
// operation is an ordinary update or store.
enum class LockRole : std::uint8_t {
  none,
  acquire_spin,
  acquire_exclusive,
  acquire_shared,
  release_exclusive,
  release_shared,
};

// Only processors/reordered_source.h makes use of this, and of the last four fields of Op. See
// memory/views_processors.cpp.
enum class FenceRole : std::uint8_t {
  none,
  orders_loads,    // an acquire fence that keeps earlier loads before later stores too
  opens,           // a seq_cst fence that is one instruction with the next operation
  closes,          // the same with the last
  after_release,   // on Arm, a release is ordered before
  before_acquire,  // its thread's later acquires
  late_release,    // after_release, once stores have passed it
  rejoins,         // the thread has come to what it did early
};

struct Op {
  OpKind kind = OpKind::done;
  Order order = Order::relaxed;
  Order failure_order = Order::relaxed;  // of a compare_exchange that does not write
  LockRole role = LockRole::none;        // none on a lock that a thread may try without waiting
  bool may_block = false;
  bool may_rest = false;  // staying blocked here for ever is no hang
  LocationId location = 0;
  Value operand = 0;
  FenceRole fence_role = FenceRole::none;
  bool is_early = false;         // it goes ahead of operations of its thread
  std::uint8_t views_known = 0;  // of those ahead: how many it knows, or a fence rejoins
  std::uint8_t view_ahead = 0;   // the one that it adds to

  [[nodiscard]] constexpr bool accesses() const { return kind <= OpKind::compare_exchange; }
  [[nodiscard]] constexpr bool reads() const { return accesses() && kind != OpKind::store; }
  [[nodiscard]] constexpr bool ended() const { return kind >= OpKind::fail; }

  // Whether it writes, given the value that it reads and that it does not block.
  [[nodiscard]] constexpr bool writes_after(Value read) const {
    return kind == OpKind::store || kind == OpKind::update ||
           (kind == OpKind::compare_exchange && read == operand);
  }
  [[nodiscard]] constexpr Order order_after(Value read) const {
    return kind == OpKind::compare_exchange && read != operand ? failure_order : order;
  }

  bool operator==(const Op&) const = default;
};

}  // namespace lockcheck
