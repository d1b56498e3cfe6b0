// A hint that things may be renumbered must change no verdict, be it right or wrong.
#include <doctest/doctest.h>

#include <random>

#include "support/inline_model.h"
#include "verdict/decide.h"

using namespace lockcheck;
using testing::InlineModel;

namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr int kItems = 3;
const Series kSeries{"item", kItems, "the item", {{"last"}}};
const Renumbering kRotation{{"item", {1, 2, 0}}};
const Renumbering kSwap{{"item", {1, 0, 2}}};

Decision searched(const InlineModel& model, bool renumbers, unsigned jobs = 1) {
  SearchOptions options;
  options.jobs = jobs;
  options.goal.stop = Goal::Stop::never;
  options.reductions.renumbering = renumbers;
  options.for_tests.uses_before_renumbering = 0;
  return decide(model.source(), Engine::states, options);
}

bool gave_up(const Decision& decision) {
  return std::ranges::any_of(decision.warnings, [](const Warning& each) {
    return each.text.starts_with("renumbering was given up");
  });
}

enum class Deed : std::uint8_t { bump, clear, next, publish, follow, check, wait, retry, sign };

struct Shape {
  std::vector<Deed> deeds{};
  std::array<int, kItems> counts{};
  int threads = 2;
  bool endless = false;
  bool signs = false;                        // the threads know who they are
  std::optional<std::size_t> flawed_deed{};  // it is done only to the last item
  std::optional<int> checked_item{};         // the idle check looks at no other
};

Shape random_shape(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  Shape shape{.threads = 2 + below(4) / 3, .endless = below(3) == 0, .signs = below(3) == 0};
  for (int left = 2 + below(3); left > 0; --left)
    shape.deeds.push_back(static_cast<Deed>(below(shape.signs ? 9 : 8)));
  for (int& count : shape.counts) count = below(3) / 2;
  if (below(4) == 0) shape.flawed_deed = below(2);
  if (below(4) == 0) shape.checked_item = below(kItems);
  return shape;
}

struct Items {
  explicit Items(const Shape& shape)
      : counts(kItems,
               [&](int item) {
                 return atomic<int>(text("item ", item, ".count"), shape.counts.at(item));
               }),
        signers(kItems, [](int item) { return atomic<Pid>(text("item ", item, ".signer")); }) {
    if (shape.signs) threads.emplace(shape.threads, [](int) { return 0; });
  }

  // Gives the item to go on with.
  [[nodiscard]] int act(Deed deed, int item) const {
    const atomic<int>& count = counts[item];
    switch (deed) {
      case Deed::bump:
        count.update([](int old) { return (old + 1) % 3; }, relaxed, "bump");
        break;
      case Deed::clear:
        count.store(0, relaxed);
        break;
      case Deed::next:
        return (item + 1) % kItems;
      case Deed::publish:
        last.store(static_cast<std::uint8_t>(item), relaxed);
        break;
      case Deed::follow:
        return last.load(relaxed);
      case Deed::check:
        require(count.load(relaxed) != 2, "first");
        break;
      case Deed::wait:
        count.spin_until([](int now) { return now != 2; }, relaxed);
        break;
      case Deed::retry:
        loop([&]() -> Next<> {
          if (count.exchange(1, relaxed) == 0) return done();
          count.store(0, relaxed);
          return again();
        });
        break;
      case Deed::sign:
        if (signers[item].exchange(threads->self(), relaxed) == threads->self()) reached("here");
    }
    return item;
  }

  table<atomic<int>> counts;
  table<atomic<Pid>> signers;
  atomic<std::uint8_t> last{"last"};
  std::optional<per_thread<int>> threads;
};

InlineModel model_of(const Shape& shape, const std::vector<Renumbering>& hints) {
  return InlineModel([&shape, hints](Setup& setup) {
    const Items& items = setup.make<Items>(shape);
    const auto request = [&] {
      int item = choose(kItems, "the item");
      for (std::size_t at = 0; at < shape.deeds.size(); ++at) {
        if (shape.flawed_deed == at && item != kItems - 1) continue;
        item = forget([&] { return items.act(shape.deeds[at], item); });
      }
    };
    setup.threads("thread", shape.threads, [&shape, request] {
      loop([&]() -> Next<> {
        idle();
        request();
        progress();
        if (shape.endless) return again();
        return done();
      });
    });
    setup.when_idle([&] {
      if (shape.checked_item) require(items.counts[*shape.checked_item].peek() != 2, "second");
    });
    setup.allow_renumbering({kSeries}, hints);
  });
}

}  // namespace

TEST_CASE("renumbering changes no verdict and no trace of a random program") {
  int reduced = 0;
  int given_up = 0;
  int violations = 0;
  for (unsigned seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    const Shape shape = random_shape(seed);
    const InlineModel model =
        model_of(shape, seed % 2 == 0 ? std::vector{kRotation} : std::vector{kRotation, kSwap});
    const Decision plain = searched(model, false);
    const Decision renumbered = searched(model, true);
    REQUIRE(plain.verdict != Verdict::incomplete);
    REQUIRE(renumbered.verdict == plain.verdict);
    REQUIRE(renumbered.violations == plain.violations);
    if (plain.verdict == Verdict::verified) {
      REQUIRE(renumbered.coverage.reached == plain.coverage.reached);
      reduced += renumbered.stats.states < plain.stats.states ? 1 : 0;
      if (seed % 8 == 0) REQUIRE(searched(model, true, 3).stats.states == renumbered.stats.states);
    }
    given_up += gave_up(renumbered) ? 1 : 0;
    violations += plain.verdict == Verdict::violation ? 1 : 0;
  }
  CHECK(reduced > 100);
  CHECK(given_up > 50);
  CHECK(violations > 50);
}

TEST_CASE("a step that differs for one item is found, though that item's states are not kept") {
  for (int odd = 0; odd < kItems; ++odd) {
    const InlineModel model([=](Setup& setup) {
      const table<atomic<int>> counts(
          kItems, [](int item) { return atomic<int>(text("item ", item, ".count")); });
      const atomic<int> other("other");
      setup.thread("thread", [=] {
        const int item = choose(kItems, "the item");
        counts[item].store(1, relaxed);
        counts[item].store(2, relaxed);
        counts[item].store(3, relaxed);
        require((item == odd ? other : counts[item]).load(relaxed) == 3, "first");
      });
      setup.allow_renumbering({kSeries}, {kRotation});
    });
    CHECK(searched(model, true).has("first"));
  }
}

TEST_CASE("objects of different sorts never take each other's places") {
  for (int odd = 0; odd < 2; ++odd) {
    const InlineModel model([=](Setup& setup) {
      const atomic<std::uint8_t> narrow(text("item ", odd));
      const atomic<int> wide(text("item ", 1 - odd));
      setup.thread("thread", [=] { idle(); });
      setup.allow_renumbering({{"item", 2}}, {{{"item", {1, 0}}}});
    });
    const Decision decision = searched(model, true);
    CHECK(decision.verdict == Verdict::verified);
    CHECK(gave_up(decision));
  }
}

TEST_CASE("a renumbering that does not fit the model is refused, with the cause") {
  const auto make = [](const Series& series, const Renumbering& renumbering) {
    const InlineModel model([&](Setup& setup) {
      const atomic<std::uint8_t> last("last");
      const atomic<int> count("item 0.count");
      setup.thread("thread", [] {});
      setup.allow_renumbering({series}, {renumbering});
    });
  };
  using doctest::Contains;
  CHECK_THROWS_WITH(make(kSeries, kRotation), Contains("\"item 1.count\", which is no object"));
  CHECK_THROWS_WITH(make(kSeries, {{"item", {0, 0, 1}}}), Contains("each number below 3 once"));
  CHECK_THROWS_WITH(make(kSeries, {{"page", {0}}}), Contains("one series \"page\""));
  CHECK_THROWS_WITH(make({"item", 0}, {}), Contains("must count 1 to"));
  CHECK_THROWS_WITH(make({"item", 1, "", {{"last", 1}}}, {}), Contains("byte 1 of last"));
}
