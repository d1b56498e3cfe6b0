#include "processors/instructions.h"

#include <algorithm>

namespace lockcheck::processors {
namespace {

// A write barrier is lwsync on POWER, and on Arm at least `dmb ishld; dmb ishst`. Both order
// earlier loads too. A read barrier is lwsync again, or `dmb ishld`, which orders no earlier store.
Op emitted_fence(Order order, Reading reading) {
  if (order == Order::relaxed || order == Order::seq_cst) return fence(order);
  const bool is_arm = reading == Reading::arm || reading == Reading::arm_llsc;
  if (order == Order::acq_rel && is_arm) return fence(Order::seq_cst);  // dmb ish
  if (order == Order::acquire && reading != Reading::power)
    return fence(order, FenceRole::orders_loads);
  return fence(Order::acq_rel);
}

bool may_acquire(const Op& op) { return op.reads() && acquires(op.order); }
bool may_release(const Op& op) { return op.kind != OpKind::load && releases(op.order); }

// Without LSE a compare-exchange branches on what it read, and no store passes a branch.
bool branches(const Op& op, Reading reading) {
  return op.kind == OpKind::compare_exchange &&
         (reading == Reading::arm_llsc || reading == Reading::power);
}

Op without_seq_cst(Op op) {
  if (op.order == Order::seq_cst) {
    op.order = !op.reads() ? Order::release : may_release(op) ? Order::acq_rel : Order::acquire;
  }
  if (op.failure_order == Order::seq_cst) op.failure_order = Order::acquire;
  return op;
}

void add_arm_fences(Reading reading, Emitted& code) {
  const Op& op = code.op;
  if (always_acquires(op)) code.before = fence(Order::relaxed, FenceRole::before_acquire);
  if (may_release(op)) code.after = fence(Order::relaxed, FenceRole::after_release);
  if (reading != Reading::arm || !may_acquire(op) || !may_release(op)) return;

  // With LSE, an instruction that acquires and releases is a full barrier.
  code.opening = fence(Order::seq_cst, FenceRole::opens);
  code.after = fence(Order::seq_cst, FenceRole::closes);
  if (op.kind == OpKind::compare_exchange)
    code.probe = {.kind = OpKind::load, .order = op.failure_order, .location = op.location};
}

}  // namespace

bool always_acquires(const Op& op) {
  return may_acquire(op) && (op.kind != OpKind::compare_exchange || acquires(op.failure_order));
}

Emitted emitted(const Op& op, Reading reading, const Layout& layout) {
  if (op.kind == OpKind::fence) return {.op = emitted_fence(op.order, reading)};
  if (!op.accesses()) return {.op = op};
  Emitted code{.op = without_seq_cst(op)};
  if (reading == Reading::power) {
    if (op.order == Order::seq_cst) {
      code.before = fence(Order::seq_cst);
    } else if (may_release(op) && !may_read_late(op, reading) &&
               layout.locations[op.location].storage != Storage::sync) {
      // Nothing passes an operation that has a fence. So there is none for an update that only
      // releases, or for a built-in lock's release, which a later store can pass.
      code.before = fence(Order::acq_rel);
    }
    if (op.role == LockRole::acquire_spin) code.after = fence(Order::acq_rel);
  } else if (reading != Reading::weakest) {
    add_arm_fences(reading, code);
  }
  return code;
}

// An update that acquires orders only its read before what follows. Its write may wait for a load
// that a later store passes, so the whole is taken to be passed, which allows more.
Passing passing_of(const Op& op, Reading reading, const Layout& layout) {
  if (op.ended() || (op.kind == OpKind::fence && op.order != Order::relaxed)) return Passing::never;
  const Emitted code = emitted(op, reading, layout);
  if (code.probe) return Passing::with_it;
  const auto is_barrier = [](const std::optional<Op>& fence) {
    return fence && fence->order != Order::relaxed;
  };
  if (is_barrier(code.before) || is_barrier(code.after)) return Passing::never;
  const bool reads_first =
      op.may_block || branches(op, reading) || (op.kind != OpKind::update && always_acquires(op));
  return reads_first ? Passing::with_it : Passing::free;
}

bool may_read_late(const Op& op, Reading reading) {
  return op.reads() && op.order != Order::plain && !op.may_block && !always_acquires(op) &&
         !branches(op, reading);
}

}  // namespace lockcheck::processors
