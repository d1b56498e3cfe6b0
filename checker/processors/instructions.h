// What an operation becomes on a processor, in operations of memory/views.h that promise no more
// than its instructions do. docs/processors.md has the instructions. The validator has the
// processors' own axioms, and shares none of this.
#pragma once

#include <cstdint>
#include <optional>

#include "program/layout.h"
#include "program/op.h"

namespace lockcheck::processors {

// `weakest` promises only what all processors do, x86 among them.
enum class Reading : std::uint8_t { weakest, arm, arm_llsc, power };

struct Emitted {
  std::optional<Op> before{};  // a fence

  // A compare-exchange that is a full barrier only if it writes. It begins with this load, and goes
  // on only if that finds the value which it expects.
  std::optional<Op> probe{};
  std::optional<Op> opening{};  // a fence, after the probe

  Op op;
  std::optional<Op> after{};  // a fence, if it wrote
};

constexpr Op fence(Order order, FenceRole role = FenceRole::none) {
  return {.kind = OpKind::fence, .order = order, .fence_role = role};
}

Emitted emitted(const Op& op, Reading reading, const Layout& layout);

bool always_acquires(const Op& op);

// Whether later operations of its thread can be made before this one.
enum class Passing : std::uint8_t {
  free,
  with_it,  // only if it goes early too
  never,
};
Passing passing_of(const Op& op, Reading reading, const Layout& layout);

// Whether it reads, and a later store may still be visible before it does.
bool may_read_late(const Op& op, Reading reading);

}  // namespace lockcheck::processors
