// A search that is cut and resumed gives what an unbroken one does, or is refused.
#include <doctest/doctest.h>

#include "engines/checkpoint/checkpoint.h"
#include "support/inline_model.h"
#include "support/input_error.h"
#include "support/resuming.h"
#include "transfer/ranks.h"

using namespace lockcheck;
using namespace lockcheck::testing;
using doctest::Contains;

namespace {

struct Variant {
  int step = 1;
  int fatal_total = -1;  // for the idle check
  int last_step = 1;
};

InlineModel stepper(Variant variant) {
  return InlineModel([=](Setup& setup) {
    const atomic<int> total("total");
    setup.threads("thread", 2, [=] {
      for (int turn = 0; turn < 3; ++turn) {
        forget([&] { total.fetch_add(turn < 2 ? variant.step : variant.last_step); });
        idle();
      }
    });
    setup.when_idle([=] { require(total.peek() != variant.fatal_total, "first"); });
  });
}

Decision with_checkpoint(const TemporaryFile& file, const InlineModel& model,
                         SearchOptions options = {}) {
  Checkpoint checkpoint(file.path(), "job", std::nullopt);
  options.checkpoint = &checkpoint;
  Decision decision = decide(model.source(), Engine::states, options);
  checkpoint.flush();
  return decision;
}

void expect_refused(const TemporaryFile& file, const InlineModel& model, const char* why,
                    const SearchOptions& options = {}) {
  const std::string before = file.read();
  CHECK_THROWS_WITH_AS(with_checkpoint(file, model, options), Contains(why), InputError);
  CHECK(file.read() == before);
}

}  // namespace

TEST_CASE("random programs end alike when cut again and again, on changing numbers of ranks") {
  std::uint64_t resumed_states = 0;
  for (std::uint64_t seed = 1; seed <= seeds_to_try(90); ++seed) {
    CAPTURE(seed);
    const RandomSearch search(seed);
    const TemporaryFile file;
    const int cuts = 1 + static_cast<int>(seed % 4);
    Decision last;
    for (int run = 0; run <= cuts; ++run) {
      Checkpoint checkpoint(file.path(), "job", std::nullopt);
      on_ranks(1 + (seed / 4 + run) % 3, [&](Cluster& cluster) {
        SearchOptions options = search.options;
        options.cluster = &cluster;
        if (cluster.leads()) options.checkpoint = &checkpoint;
        if (run < cuts) interrupt_after_rounds(1 + static_cast<int>(seed % 7), options);
        const Decision decision = search.decided(options);
        if (cluster.leads()) last = decision;
      });
      checkpoint.flush();
    }
    expect_same(last, search.decided(search.options));
    resumed_states += last.stats.resumed;
  }
  CHECK(resumed_states > 1000);
}

TEST_CASE("a search cut in the middle of a level goes on from there") {
  const auto wide = [] {
    return InlineModel([](Setup& setup) {
      const atomic<int> x("x");
      setup.thread("only", [=] {
        x.store(choose(40) * 40 + choose(40));
        require(x.exchange(0) != 700, "first");
        x.store(1);
      });
    });
  };
  SearchOptions single_states;
  single_states.reductions.node_sets = false;
  const Decision unbroken = decide(wide().source(), Engine::states, single_states);
  const TemporaryFile file;
  Decision last;
  int runs = 0;
  for (; runs == 0 || !last.incomplete.empty(); ++runs) {
    SearchOptions options = single_states;
    interrupt_after_rounds(1, options);
    if (runs == 12) options.interrupted = {};
    last = with_checkpoint(file, wide(), options);
  }
  CHECK(runs > 5);
  expect_same(last, unbroken);
}

TEST_CASE("a model that behaves differently is refused") {
  const TemporaryFile file;
  REQUIRE(with_checkpoint(file, stepper({})).verdict == Verdict::verified);
  expect_refused(file, stepper({.step = 2}), "behaves differently");
  expect_refused(file, stepper({.last_step = 2}), "behaves differently");
  expect_refused(file, stepper({.fatal_total = 3}), "judges its states differently");
  CHECK(with_checkpoint(file, stepper({})).stats.resumed > 0);
}

TEST_CASE("a check that has been mended does not pass what the old one cut off") {
  const TemporaryFile file;
  SearchOptions single_states;
  single_states.reductions.node_sets = false;
  REQUIRE(with_checkpoint(file, stepper({.fatal_total = 2}), single_states).verdict ==
          Verdict::violation);
  expect_refused(file, stepper({}), "judges its states differently", single_states);

  // A round of products that finds a violation is not saved, so the search goes on before it.
  const TemporaryFile products;
  REQUIRE(with_checkpoint(products, stepper({.fatal_total = 2})).verdict == Verdict::violation);
  expect_same(with_checkpoint(products, stepper({})),
              decide(stepper({}).source(), Engine::states, {}));
}

TEST_CASE("any changed byte, and any cut, is refused and left alone") {
  const TemporaryFile file;
  const InlineModel model = stepper({});
  with_checkpoint(file, model);
  const std::string whole = file.read();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    CAPTURE(at);
    std::string changed = whole;
    changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
    for (const std::string& damaged : {changed, whole.substr(0, at)}) {
      file.write(damaged);
      expect_refused(file, model, "cannot resume");
    }
  }
  file.write(whole + '\n');
  expect_refused(file, model, "damaged");
}

TEST_CASE("a save that was not ended never reaches the file") {
  const TemporaryFile file;
  Checkpoint checkpoint(file.path(), "job", std::nullopt);
  const std::string before = file.read();
  checkpoint.open("search");
  checkpoint.begin_save();
  checkpoint.add(Life::lasting, Message(10));
  checkpoint.flush();
  CHECK(file.read() == before);
}

TEST_CASE("two runs cannot use one checkpoint") {
  const TemporaryFile file;
  const Checkpoint first(file.path(), "job", std::nullopt);
  CHECK_THROWS_WITH_AS(Checkpoint(file.path(), "job", std::nullopt), Contains("another run"),
                       InputError);
}
