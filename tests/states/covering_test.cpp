// A search compares two memories exactly only after a filter, which hides most faults in that.
#include <doctest/doctest.h>

#include <initializer_list>

#include "memory/views_cover.h"

namespace lockcheck {
namespace {

constexpr LocationId kData = 0;
constexpr LocationId kFlag = 1;

Op store(LocationId location, Value value, Order order = Order::relaxed) {
  return {.kind = OpKind::store, .order = order, .location = location, .operand = value};
}

constexpr Op kFence{.kind = OpKind::fence, .order = Order::release};

// Whether the memory after one thread's `ours` covers that after its `theirs`.
bool covers(std::initializer_list<Op> ours, std::initializer_list<Op> theirs) {
  Layout layout;
  layout.locations = {{.name = "data", .show = {}}, {.name = "flag", .show = {}}};
  layout.threads = {{"writer", 0}, {"reader", 1}};
  ViewMemory memory(layout, {});
  const auto after = [&](std::initializer_list<Op> ops) {
    ViewMemory::State state = memory.initial();
    for (const Op& op : ops) {
      std::vector<Choice> choices;
      if (op.accesses()) memory.choices(state, 0, op, choices);
      memory.apply(state, 0, op, choices.empty() ? Choice() : choices.front(), op.operand);
    }
    std::vector<std::byte> bytes(memory.most_bytes(state));
    bytes.resize(memory.encode(state, bytes.data()) - bytes.data());
    return bytes;
  };
  const std::vector<std::byte> our_bytes = after(ours);
  const std::vector<std::byte> their_bytes = after(theirs);
  EncodedViews one(memory.format());
  EncodedViews other(memory.format());
  one.read(our_bytes);
  other.read(their_bytes);
  return one.covers(other);
}

TEST_CASE("a write that releases less covers one that releases more") {
  const auto relaxed = {store(kData, 1), store(kFlag, 1), store(kFlag, 2, Order::release)};
  const auto released = {store(kData, 1), store(kFlag, 1, Order::release),
                         store(kFlag, 2, Order::release)};
  CHECK(covers(relaxed, released));
  CHECK_FALSE(covers(released, relaxed));
}

TEST_CASE("a thread that has fenced less covers one that has fenced more") {
  CHECK(covers({kFence, store(kData, 1)}, {store(kData, 1), kFence}));
  CHECK_FALSE(covers({store(kData, 1), kFence}, {kFence, store(kData, 1)}));
}

TEST_CASE("an older write covers only one of its value") {
  CHECK(covers({store(kData, 1), store(kData, 3)}, {store(kData, 1), store(kData, 3)}));
  CHECK_FALSE(covers({store(kData, 1), store(kData, 3)}, {store(kData, 2), store(kData, 3)}));
}

}  // namespace
}  // namespace lockcheck
