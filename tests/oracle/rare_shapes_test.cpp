// Programs that the generator makes too seldom for a quick run to be sure of meeting them.
#include <doctest/doctest.h>

#include "oracle/agreement.h"

namespace lockcheck::oracle {
namespace {

using Body = std::vector<Statement>;

constexpr int kX = 0;
constexpr int kY = 1;
constexpr int kFlag = 2;
constexpr auto kAcquire = std::memory_order_acquire;
constexpr auto kRelease = std::memory_order_release;

Statement full_fence() { return {Step::fence, 0, 0, std::memory_order_seq_cst}; }

// The seed picks the memory model and the ways of searching.
void check_shape(const std::vector<Body>& threads) {
  RandomProgram program{.end_check = true};
  for (const Body& body : threads) program.groups.push_back({1, Digest::variable, body});
  Census census;
  for (program.seed = 1; program.seed <= 12; ++program.seed) {
    const Agreement agreement = check_small(program, census);
    REQUIRE_FALSE(agreement.too_large);
    REQUIRE(agreement.disagreement == "");
  }
  for (const char* model : {"under sc", "under tso", "under rc11"}) CHECK(census[model] > 0);
}

void check_lost_wakeup(const std::vector<ThreadGroup>& groups) {
  RandomProgram program{.groups = groups};
  Census census;
  for (program.seed = 1; program.seed <= 12; ++program.seed) {
    REQUIRE(check_endless(program, census).disagreement == "");
  }
  for (const char* model : {"sc", "tso", "rc11"}) {
    CHECK(census[text("lost-wakeup beside a worker, under ", model)] > 0);
  }
}

// The seed picks the outcome whose verdict is asked for.
void check_on_each_processor(const std::vector<ThreadGroup>& groups) {
  RandomProgram program{.groups = groups};
  Census census;
  for (program.seed = 1; program.seed <= 64; program.seed += 7)
    REQUIRE(check_on_processors(program, census).disagreement == "");
}

}  // namespace

TEST_CASE("on POWER, taking a lock may pass the read of an update that releases") {
  check_on_each_processor(
      {{1, Digest::variable, {{Step::exchange, kX, 1, kRelease}, {Step::locked, kTryableLock}}},
       {1, Digest::variable, {{Step::try_locked, kTryableLock}, {Step::store, kX, 1}}}});
}

TEST_CASE("no store passes a wait, even one that never has to wait") {
  check_on_each_processor(
      {{1, Digest::variable, {{Step::await, kX, 1}, {Step::store, kY, 1}}},
       {1, Digest::nowhere, {{Step::store, kY, 2}, {Step::store, kX, 2, kRelease}}}});
}

TEST_CASE("an update may be handed the write of its thread's last update") {
  check_on_each_processor(
      {{1,
        Digest::variable,
        {{Step::exchange, kX, 2, std::memory_order_seq_cst}, {Step::store, kY, 2}}},
       {1,
        Digest::nowhere,
        {{Step::exchange, kY, 1}, {Step::exchange, kY, 1}, {Step::store_last, kX}}}});
}

TEST_CASE("what an update adds to is read before its thread can read the sum back") {
  check_on_each_processor(
      {{1,
        Digest::nowhere,
        {{Step::fetch_add, kX}, {Step::exchange, kX, 2}, {Step::store_last, kY}}},
       {1,
        Digest::variable,
        {{Step::load, kY}, {Step::store, kX, 2, kRelease}, {Step::exchange, kX, 1}}}});
  check_on_each_processor(
      {{1, Digest::variable, {{Step::load, kX, 0, kAcquire}, {Step::store, kY, 1}}},
       {1, Digest::nowhere, {{Step::fetch_add, kY}, {Step::await, kY, 0}, {Step::store, kX, 1}}}});
}

TEST_CASE("a compare-exchange has read before its thread can read its write back") {
  check_on_each_processor(
      {{1,
        Digest::nowhere,
        {{Step::strong_cas, kX, 1}, {Step::await, kX, 1}, {Step::store, kFlag, 1}}},
       {1, Digest::variable, {{Step::load, kFlag}, full_fence(), {Step::store, kX, 1}}}});
}

TEST_CASE("on Arm, a store that overwrites a dependent one may be read back before the load") {
  check_on_each_processor(
      {{1,
        Digest::variable,
        {{Step::load, kX},
         {Step::store_last, kFlag},
         {Step::store, kFlag, 1},
         {Step::load, kFlag, 0, kAcquire},
         {Step::store, kY, 1}}},
       {1, Digest::variable, {{Step::load, kY}, {Step::store, kX, 1, kRelease}}}});
}

TEST_CASE("on POWER, a load may have to go early for a store that only a later spin shows") {
  check_on_each_processor(
      {{1,
        Digest::nowhere,
        {{Step::load, kX}, {Step::store_last, kFlag, 0, kRelease}, {Step::store, kY, 2}}},
       {1,
        Digest::variable,
        {{Step::load, kY}, {Step::load, kX}, {Step::spin, kFlag, 1}, {Step::store, kX, 1}}}});
}

TEST_CASE("on Arm, an acquire may pass a releasing compare-exchange that fails") {
  check_on_each_processor(
      {{1,
        Digest::variable,
        {{Step::strong_cas, kX, 0, kRelease}, {Step::strong_cas, kY, 0, kAcquire, kAcquire}}},
       {1, Digest::nowhere, {{Step::strong_cas, kY, 0}, {Step::store_last, kX}}}});
}

TEST_CASE("a fence after a store may run later than a fence of the store's reader") {
  check_shape({{{Step::store, kY, 1}, {Step::store, kX, 1}, full_fence()},
               {{Step::load, kX}, full_fence(), {Step::load, kY}}});
}

TEST_CASE("of two stale writes of one value, a reader may take the one that releases less") {
  check_shape({{{Step::store, kX, 1},
                {Step::store, kY, 1},
                {Step::store, kX, 1, kRelease},
                {Step::store, kX, 2},
                {Step::store, kFlag, 1}},
               {{Step::await, kFlag, 0}, {Step::load, kX, 0, kAcquire}, {Step::load, kY}}});
}

TEST_CASE("a reader can starve on a spinlock while another reader goes round") {
  const Body body = {
      {.step = Step::locked, .object = 1, .variant = true, .body = {{Step::locked, kSpinlock}}}};
  const RandomProgram program{
      .groups = {{.body = body, .rounds = 0}, {.body = body, .rounds = 0, .progresses = true}}};
  Census census;
  CHECK(check_endless(program, census).disagreement == "");
  CHECK(census["livelock"] == 1);
}

TEST_CASE("a thread deadlocks on itself beside one that spins and makes progress") {
  check_shape({{{.step = Step::locked, .object = kSpinlock, .body = {{Step::locked, kSpinlock}}}},
               {{.step = Step::spin_on_two, .object = kX, .variant = true}}});
}

TEST_CASE("a thread hangs beside a worker at a wait that an older write would let it through") {
  check_lost_wakeup({{.body = {{Step::store, kX, 1}, {Step::store, kFlag, 1}}},
                     {.body = {{Step::await, kFlag, 0}, {Step::await, kX, 1}}},
                     {.rounds = 0, .progresses = true}});
}

TEST_CASE("a thread hangs beside a worker that stores faster than its buffer drains") {
  const Body stores = {{Step::store, kX, 1}, {Step::store, kX, 0}, {Step::store, kX, 1}};
  check_lost_wakeup({{.body = {{Step::wait}}}, {.body = stores, .rounds = 0, .progresses = true}});
}

TEST_CASE("a ghost is no barrier") {
  check_shape({{{Step::store, kX, 1}, {Step::ghost_get}, {Step::load, kY}},
               {{Step::store, kY, 1}, {Step::ghost_get}, {Step::load, kX}}});
}

}  // namespace lockcheck::oracle
