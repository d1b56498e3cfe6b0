// Ranks as threads of one process, and what must not depend on how many there are.
#pragma once

#include <doctest/doctest.h>

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

#include "engines/cluster/cluster.h"
#include "programs/random_program.h"
#include "sources/cpp/cpp.h"
#include "verdict/decide.h"

namespace lockcheck::testing {

class ThreadCluster final : public Cluster {
 public:
  struct Table {
    explicit Table(unsigned size) : seated(size), from(size) {}
    std::barrier<> seated;
    std::vector<std::vector<Message>> from;
  };

  ThreadCluster(Table& table, unsigned rank) : Cluster(rank, table.from.size()), table_(table) {}

 private:
  std::vector<Message> all_to_all(std::vector<Message> to_each) override {
    table_.from[rank()] = std::move(to_each);
    table_.seated.arrive_and_wait();
    std::vector<Message> received;
    received.reserve(size());
    for (std::vector<Message>& sent : table_.from) received.push_back(std::move(sent[rank()]));
    table_.seated.arrive_and_wait();
    return received;
  }

  Table& table_;
};

inline void on_ranks(unsigned size, const std::function<void(Cluster&)>& work) {
  ThreadCluster::Table table(size);
  std::vector<std::jthread> ranks;
  for (unsigned rank = 0; rank < size; ++rank) {
    ranks.emplace_back([&, rank] {
      ThreadCluster cluster(table, rank);
      CHECK_NOTHROW(work(cluster));
      cluster.leave();
    });
  }
}

inline void expect_same(const Decision& found, const Decision& expected) {
  CHECK(found.verdict == expected.verdict);
  CHECK(found.incomplete == expected.incomplete);
  CHECK(found.violations == expected.violations);
  CHECK(found.stats.states == expected.stats.states);
  CHECK(found.stats.transitions == expected.stats.transitions);
  CHECK(found.coverage.reached == expected.coverage.reached);
}

// A random program and a way to search it. Every third never ends, and so may have a livelock.
struct RandomSearch {
  explicit RandomSearch(std::uint64_t seed)
      : endless(seed % 3 == 0),
        program(endless ? oracle::endless_program(seed) : oracle::random_program(seed)),
        model(oracle::model_of(program)) {
    options.memory_model = endless ? MemoryModel::sc : static_cast<MemoryModel>(seed / 3 % 3);
    options.reduce = seed % 5 != 0;
    if (seed % 11 == 0) options.reductions = {.node_sets = false, .covering = false};
    if (seed % 4 == 1) options.for_tests.most_states_for_trace = 0;
    if (seed % 2 == 0) options.goal.stop = Goal::Stop::never;
  }

  // Each call has a source of its own, as another process would.
  [[nodiscard]] Decision decided(const SearchOptions& with) const {
    return decide(*instantiate(model), Engine::states, with);
  }

  bool endless;
  oracle::RandomProgram program;
  ModelDefinition model;
  SearchOptions options;
};

// $LOCKCHECK_AGREE_COUNT is for long runs.
inline std::uint64_t seeds_to_try(std::uint64_t usual) {
  const char* given = std::getenv("LOCKCHECK_AGREE_COUNT");
  return given != nullptr ? std::stoull(given) : usual;
}

}  // namespace lockcheck::testing
