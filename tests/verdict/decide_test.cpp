// From searches to a verdict: what may be called verified, and what must be said beside it.
#include "verdict/decide.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "support/inline_model.h"

using namespace lockcheck;
using doctest::Contains;
using testing::InlineModel;

namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

SearchOptions under(MemoryModel model) {
  SearchOptions options;
  options.memory_model = model;
  return options;
}

Decision decided(const InlineModel& model, const SearchOptions& options = {},
                 Engine engine = Engine::automatic) {
  return decide(model.source(), engine, options);
}

template <class Body>
void for_ever(const Body& body) {
  loop([&]() -> Next<> {
    body();
    progress();
    return again();
  });
}

// Both threads can read 0 unless their accesses are seq_cst.
void add_store_buffering(Setup& setup, std::memory_order order) {
  const table<atomic<int>> flags(2, [](int at) { return atomic<int>(text("flag ", at)); });
  const ghost<int> zeros("zeros");
  for (int me = 0; me < 2; ++me) {
    setup.thread(text("thread ", me), [=] {
      flags[me].store(1, order);
      if (flags[1 - me].load(order) != 0) return;
      require(zeros.update([](int count) { return count + 1; }) == 0, "first", "both read 0");
    });
  }
}

// No store buffer can hold all its writes.
void add_endless_writer(Setup& setup, std::memory_order order = kRelaxed) {
  const atomic<int> noise("noise");
  setup.thread("writer", [=] {
    for_ever([&] {
      noise.store(1, order);
      noise.store(0, order);
    });
  });
}

bool warns(const Decision& decision, Warning::Kind kind) {
  return std::ranges::count(decision.warnings, kind, &Warning::kind) > 0;
}

}  // namespace

TEST_CASE("a search that was cut is never verified") {
  const InlineModel model([](Setup& setup) { add_store_buffering(setup, kRelaxed); });
  for (const Engine engine : {Engine::states, Engine::graphs}) {
    SearchOptions options;
    CHECK(decided(model, options, engine).verdict == Verdict::verified);
    options.deadline = std::chrono::steady_clock::now();
    CHECK(decided(model, options, engine).verdict == Verdict::incomplete);
    options.deadline.reset();
    options.interrupted = [] { return true; };
    CHECK(decided(model, options, engine).verdict == Verdict::incomplete);
  }
}

TEST_CASE("a trial of graphs that runs out of steps shows nothing") {
  const InlineModel model([](Setup& setup) {
    const atomic<int> count("count");
    for (int me = 0; me < 3; ++me) {
      setup.thread(text("thread ", me), [=] {
        for (int turn = 0; turn < 4; ++turn) (void)count.fetch_add(1, kRelaxed);
      });
    }
  });
  SearchOptions options = under(MemoryModel::rc11);
  options.for_tests.transitions_before_trial = 4;
  CHECK(decided(model, options).engine == Engine::states);
  options.most_steps = 10;
  CHECK(decided(model, options, Engine::graphs).verdict == Verdict::incomplete);
}

TEST_CASE("a sample is never verified") {
  const InlineModel model([](Setup& setup) { setup.thread("only", [] {}); });
  CHECK(decided(model, {}, Engine::random).verdict == Verdict::incomplete);
}

TEST_CASE("nothing is verified before the audit") {
  const auto hidden = std::make_shared<int>(0);
  const InlineModel model([hidden](Setup& setup) {
    const atomic<int> x("x");
    setup.thread("worker", [=] {
      call("Look", [&] { *hidden = choose(2); });
      (void)x.load();
      x.store(*hidden);
    });
  });
  CHECK_THROWS_WITH_AS(decided(model), Contains("forgets a value"), ModelError);
}

TEST_CASE("a limit that cuts the audit leaves the verdict incomplete") {
  // A run that starts after the search's end is the audit's. It interrupts, and outstays the grace.
  const auto stage = std::make_shared<std::atomic<int>>(0);
  const InlineModel model([stage](Setup& setup) {
    setup.thread("worker", [=] {
      if (*stage > 0 && ++*stage < 5) std::this_thread::sleep_for(Limits::kGrace);
      for (int turn = 0; turn < 40; ++turn) forget([&] { (void)choose(2); });
    });
    setup.at_end([=] { *stage = 1; });
  });
  SearchOptions options;
  options.interrupted = [stage] { return *stage > 1; };
  const Decision decision = decided(model, options);
  CHECK(decision.verdict == Verdict::incomplete);
  CHECK(decision.incomplete.find("audited") != std::string::npos);
}

TEST_CASE("what holds under a stronger memory model does not settle a weaker one") {
  const InlineModel model([](Setup& setup) {
    add_store_buffering(setup, kRelaxed);
    add_endless_writer(setup);
  });
  CHECK(decided(model, under(MemoryModel::sc)).verdict == Verdict::verified);
  CHECK(decided(model, under(MemoryModel::tso)).verdict == Verdict::violation);
  CHECK(decided(model, under(MemoryModel::rc11)).verdict == Verdict::violation);
}

TEST_CASE("what holds under rc11 settles tso") {
  const InlineModel model([](Setup& setup) { add_endless_writer(setup); });
  const Decision decision = decided(model, under(MemoryModel::tso));
  CHECK(decision.verdict == Verdict::verified);
  CHECK(decision.searched_under == MemoryModel::rc11);
}

TEST_CASE("a violation under rc11 alone does not settle tso") {
  const InlineModel model([](Setup& setup) {
    const atomic<int> data("data");
    const atomic<int> flag("flag");
    setup.thread("sender", [=] {
      data.store(1, kRelaxed);
      flag.store(1, kRelaxed);
    });
    setup.thread("receiver", [=] {
      if (flag.load(kRelaxed) != 0) require(data.load(kRelaxed) != 0, "first", "it is stale");
    });
    add_endless_writer(setup);
  });
  SearchOptions options = under(MemoryModel::tso);
  options.max_bytes = 16 << 20;
  CHECK(decided(model, options).verdict == Verdict::incomplete);
}

TEST_CASE("sc settles rc11 only if every access is seq_cst and no ghost orders anything") {
  // Views alone cannot clear this, and `graphs` cannot finish it.
  const auto with = [](const std::function<void(Setup&)>& more) {
    const InlineModel model([&](Setup& setup) {
      add_store_buffering(setup, std::memory_order_seq_cst);
      add_endless_writer(setup, std::memory_order_seq_cst);
      more(setup);
    });
    SearchOptions options = under(MemoryModel::rc11);
    options.max_bytes = 16 << 20;
    options.deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
    return decided(model, options);
  };
  const Decision plain = with([](Setup&) {});
  CHECK(plain.verdict == Verdict::verified);
  CHECK(plain.searched_under == MemoryModel::sc);

  const auto stale_read = [](Setup& setup, const auto& send, const auto& has_come) {
    const var<int> data("data");
    setup.thread("sender", [=] {
      data.write(1);
      send();
    });
    setup.thread("receiver", [=] {
      if (has_come()) (void)data.read();
    });
  };
  CHECK(with([&](Setup& setup) {
          const atomic<int> sent("sent");
          stale_read(
              setup, [=] { sent.store(1, kRelaxed); }, [=] { return sent.load(kRelaxed) != 0; });
        }).verdict != Verdict::verified);
  CHECK(with([&](Setup& setup) {
          const ghost<int> sent("sent");
          stale_read(
              setup, [=] { sent.update([](int) { return 1; }); },
              [=] { return sent.update([](int is) { return is; }) != 0; });
        }).verdict != Verdict::verified);
}

TEST_CASE("a check that never ran is a warning, and one that ran is not") {
  for (const bool ends : {false, true}) {
    const InlineModel model([ends](Setup& setup) {
      setup.thread("worker", [ends] {
        if (!ends) for_ever([] { (void)choose(2); });
      });
      setup.at_end([] {});
    });
    CHECK(warns(decided(model), Warning::Kind::check_never_ran) != ends);
  }
}

TEST_CASE("a thread that asks who it is gives up symmetry, and says so") {
  const InlineModel model([](Setup& setup) {
    const atomic<int> x("x");
    setup.threads("thread", 2, [=] {
      x.store(1);
      require(core::self() == 0, "first", "it is the second");
    });
  });
  const Decision decision = decided(model);
  CHECK(decision.verdict == Verdict::violation);
  CHECK(warns(decision, Warning::Kind::reduction_given_up));
}

TEST_CASE("an atomic that was taken to be untouched is weak once it is touched") {
  const InlineModel model([](Setup& setup) {
    const table<atomic<int>> unused(300, [](int at) { return atomic<int>(text("unused ", at)); });
    add_store_buffering(setup, kRelaxed);
  });
  for (const bool reduce : {false, true}) {
    SearchOptions options = under(MemoryModel::rc11);
    options.reduce = reduce;
    CHECK(decided(model, options).verdict == Verdict::violation);
  }
}
