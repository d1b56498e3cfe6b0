// Several ranks give what one does, and fail as one.
#include <doctest/doctest.h>

#include <set>

#include "engines/states/transfer/state_router.h"
#include "support/inline_model.h"
#include "support/input_error.h"
#include "support/resuming.h"
#include "transfer/ranks.h"

using namespace lockcheck;
using namespace lockcheck::testing;

namespace {

InlineModel adders(int steps) {
  return InlineModel([=](Setup& setup) {
    const atomic<int> total("total");
    for (int thread = 0; thread < 4; ++thread) {
      setup.thread(text("thread ", thread), [=] {
        for (int step = 0; step < steps; ++step) forget([&] { total.fetch_add(1); });
      });
    }
  });
}

Decision decided_by(Cluster& cluster, const InlineModel& model, SearchOptions options = {}) {
  options.cluster = &cluster;
  return decide(model.source(), Engine::states, options);
}

}  // namespace

TEST_CASE("random programs get the same verdict, counts and trace on any number of ranks") {
  std::set<std::string> kinds;
  for (std::uint64_t seed = 1; seed <= seeds_to_try(150); ++seed) {
    const RandomSearch search(seed);
    const Decision alone = search.decided(search.options);
    for (const Counterexample& each : alone.violations) kinds.insert(each.kind);
    on_ranks(2 + seed % 2, [&](Cluster& cluster) {
      CAPTURE(seed);
      SearchOptions options = search.options;
      options.cluster = &cluster;
      options.jobs = seed % 7 == 0 ? 1 + cluster.rank() : 1;
      expect_same(search.decided(options), alone);
    });
  }
  CHECK(kinds.contains("livelock"));
  CHECK(kinds.contains("deadlock"));
  CHECK(kinds.contains("data-race"));
}

TEST_CASE("each rank holds its share, and no state is held twice") {
  on_ranks(4, [](Cluster& cluster) {
    SearchOptions single_states;
    single_states.reductions.node_sets = false;
    const InlineModel counters([](Setup& setup) {
      for (int thread = 0; thread < 4; ++thread) {
        const atomic<int> own(text("count ", thread));
        setup.thread(text("thread ", thread), [=] {
          for (int step = 0; step < 7; ++step) forget([&] { own.fetch_add(1); });
        });
      }
    });
    for (const SearchStats& stats : {decided_by(cluster, adders(7), single_states).stats,
                                     decided_by(cluster, counters).stats}) {
      CHECK(stats.states == 4096);
      CHECK(stats.ranks.size() == 4);
      for (const RankStats& rank : stats.ranks) CHECK(rank.states < 4096 * 30 / 100);
    }
  });
}

TEST_CASE("threads that know who they are are swapped alike on every rank") {
  const auto owners = [] {
    return InlineModel([](Setup& setup) {
      const atomic<Pid> owner("owner");
      const atomic<Pid> other("other");
      const auto& procs = setup.make<per_thread<int>>(4, [](int place) { return place; });
      setup.threads("thread", 4, [=, &procs] {
        forget([&] {
          other.store(procs.self());
          owner.store(procs.self());
        });
        const Pid first = owner.load();
        const Pid second = other.load();
        if (first != second) other.store(first);
      });
    });
  };
  const Decision alone = decide(owners().source(), Engine::states, {});
  on_ranks(4, [&](Cluster& cluster) { expect_same(decided_by(cluster, owners()), alone); });
}

TEST_CASE("ranks that learned two nodes in opposite orders post the same state") {
  on_ranks(2, [](Cluster& cluster) {
    const InlineModel model([](Setup& setup) {
      const atomic<int> x("x");
      setup.threads("thread", 2, [=] { x.store(choose(2)); });
    });
    Program program(model.source());
    const auto symmetry = states::Symmetry::find(program.layout(), MemoryModel::sc, false);
    const auto machine = states::make_machine(program, {.memory = {}, .symmetry = &*symmetry});
    states::NodeNumbering numbering(program);
    states::StateRouter router(cluster, numbering, 1);
    states::StateList list(2);
    machine->initial(list);
    states::OwnedState state(list[0]);
    list.clear();
    for (const unsigned thread : {0U, 1U}) {
      state.standing[thread] = program.step(program.root(0), thread ^ cluster.rank()).next;
    }
    router.send(0, state.ref());
    const std::vector<Message> mail = router.deliver(*machine, list);
    CHECK(mail[0] == mail[1]);
    CHECK(cluster.any("has mail", mail[0].size() > 1));
  });
}

TEST_CASE("a limit on one rank makes the search incomplete on all") {
  on_ranks(3, [](Cluster& cluster) {
    SearchOptions options;
    if (cluster.rank() == 2) interrupt_after_rounds(5, options);
    const Decision cut = decided_by(cluster, adders(7), options);
    CHECK(cut.verdict == Verdict::incomplete);
    CHECK(cut.incomplete == "the search was interrupted");
    CHECK(decided_by(cluster, adders(2)).verdict == Verdict::verified);
  });
}

TEST_CASE("ranks with different models give an error, never a verdict") {
  on_ranks(2, [](Cluster& cluster) {
    CHECK_THROWS_AS(decided_by(cluster, adders(2 + static_cast<int>(cluster.rank()))), ModelError);
    SearchOptions options;
    options.reduce = cluster.leads();
    CHECK_THROWS_AS(decided_by(cluster, adders(2), options), InputError);
  });
}

TEST_CASE("a rank that leaves early fails the others") {
  on_ranks(3, [](Cluster& cluster) {
    for (int search = 0; search < 2 && cluster.rank() != 1; ++search) {
      CHECK_THROWS_WITH_AS(decided_by(cluster, adders(2)), doctest::Contains("rank 1 ended"),
                           InputError);
    }
  });
}

TEST_CASE("ranks that make different calls are told so") {
  on_ranks(2, [](Cluster& cluster) {
    CHECK_THROWS_WITH(cluster.any(cluster.leads() ? "one" : "other", true),
                      "the ranks are out of step");
  });
}
