// A verdict shows only the worst of what a search has seen. These compare all that it has stored.
#include <doctest/doctest.h>

#include <cstdlib>
#include <set>

#include "engines/states/exploration.h"
#include "engines/states/products/product_search.h"
#include "programs/random_program.h"
#include "sources/cpp/cpp.h"

namespace lockcheck::oracle {
namespace {

using namespace states;  // NOLINT(google-build-using-namespace)

constexpr std::uint64_t kMostStates = 4000;

// Each thread's node, and then each location's newest value.
using Seen = std::set<std::vector<Value>>;

std::uint64_t seeds_to_try(std::uint64_t per_thousand) {
  const char* const asked = std::getenv("LOCKCHECK_AGREE_COUNT");
  return (asked == nullptr ? 8000 : std::stoull(asked)) * per_thousand / 1000;
}

RandomProgram program_of(std::uint64_t seed) {
  const std::array families = {random_program, longer_program, endless_program, worker_program};
  return families.at(seed % families.size())(seed);
}

class Subject {
 public:
  Subject(std::uint64_t seed, MemoryModel model)
      : definition_(model_of(program_of(seed))),
        source_(instantiate(definition_)),
        program_(*source_),
        symmetry_(Symmetry::find(program_.layout(), model, true)) {
    options_.goal.stop = Goal::Stop::never;
    options_.for_tests.hash_bits = seed % 5 == 0 ? 4 : 64;
    options_.on_progress = [](const Progress& so_far) {
      if (so_far.stats.states > kMostStates) throw LimitReached("it is too large");
    };
    const bool approximate = model == MemoryModel::rc11 && seed % 3 != 0;
    machine_ = {model, {true, approximate, true}, true, symmetry_ ? &*symmetry_ : nullptr};
  }

  struct Found {
    Seen seen;
    std::uint64_t stored = 0;
    bool is_clean = true;  // no path ended early
  };

  Found by_states(bool fuse, bool only_uncovered, unsigned jobs = 1) {
    MachineOptions machine = machine_;
    machine.fuse = fuse;
    machine.drops_covered = only_uncovered;
    options_.jobs = jobs;
    Exploration exploration(program_, machine, options_);
    exploration.run([] {});
    const Counts& counts = exploration.counts();
    Found found{{}, counts.states, counts.ended == 0 && !exploration.flags().overflowed};
    for (const Level& level : exploration.levels()) {
      for (const Chunk& chunk : level) {
        for (const Key key : chunk) add(exploration.worker().keys.state_of(key), found.seen);
      }
    }
    return found;
  }

  Found by_products(unsigned jobs) {
    options_.jobs = jobs;
    ProductSearch search(program_, machine_, options_, ProductSearch::Purpose::verdict);
    search.run([] {});
    Found found{{}, search.stats().states, search.found().empty()};
    std::vector<const Node*> standing(program_.layout().threads.size());
    const std::function<void(Bytes, Places, std::size_t)> combine = [&](Bytes memory, Places places,
                                                                        std::size_t thread) {
      if (thread == standing.size()) return add({standing, memory}, found.seen);
      for (const NodeId node : search.sets().members(places[thread].id)) {
        standing[thread] = &program_.node(node);
        combine(memory, places, thread + 1);
      }
    };
    search.for_each([&](unsigned, MemoryId memory, Places products) {
      if (jobs > 1) return;
      for (; !products.empty(); products = products.subspan(standing.size()))
        combine(search.memory(memory), products, 0);
    });
    return found;
  }

 private:
  // With every renaming, so that it does not matter which was stored.
  void add(StateRef state, Seen& seen) {
    if (!reader_) reader_ = make_machine(program_, machine_);
    reader_->load(state);
    std::vector<Value> values;
    for (LocationId id = 0; id < program_.layout().locations.size(); ++id)
      values.push_back(reader_->newest(id));
    std::vector<const Node*> nodes(state.standing.begin(), state.standing.end());
    const auto insert = [&](const std::vector<Value>& newest) {
      std::vector<Value> row;
      row.reserve(nodes.size());
      for (const Node* node : nodes) row.push_back(node->op.kind == OpKind::done ? ~0U : node->id);
      row.insert(row.end(), newest.begin(), newest.end());
      seen.insert(std::move(row));
    };
    if (symmetry_ && symmetry_->sorts()) symmetry_->sort(nodes);
    if (!symmetry_ || symmetry_->sorts()) return insert(values);
    if (!images_) images_.emplace(program_, &*symmetry_);
    for (std::size_t at = 0; at < symmetry_->renamings().size(); ++at) {
      const Renaming& renaming = symmetry_->renamings()[at];
      for (ThreadId thread = 0; thread < nodes.size(); ++thread)
        nodes[renaming.thread(thread)] = &images_->image(*state.standing[thread], at);
      insert(renaming.values(values));
    }
  }

  ModelDefinition definition_;
  std::unique_ptr<Source> source_;
  Program program_;
  std::optional<Symmetry> symmetry_;
  SearchOptions options_;
  MachineOptions machine_;
  std::unique_ptr<Machine> reader_;
  std::optional<NodeImages> images_;
};

// Counts the programs that `compare` could compare, and those in which it saw fewer stored.
void compare_on(std::uint64_t seeds, MemoryModel model,
                const std::function<std::optional<bool>(Subject&)>& compare) {
  std::uint64_t compared = 0;
  std::uint64_t reduced = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    CAPTURE(seed);
    try {
      Subject subject(seed, model);
      const std::optional<bool> fewer = compare(subject);
      compared += fewer ? 1 : 0;
      reduced += fewer.value_or(false) ? 1 : 0;
    } catch (const LimitReached&) {  // NOLINT(bugprone-empty-catch): counted by its absence
    } catch (const Asymmetric&) {    // NOLINT(bugprone-empty-catch)
    } catch (const WrongGuess&) {    // NOLINT(bugprone-empty-catch)
    }
  }
  CHECK(compared >= seeds / 3);
  CHECK(reduced >= compared / 10);
}

}  // namespace

TEST_CASE("products hold exactly the states of the plain search") {
  compare_on(seeds_to_try(250), MemoryModel::sc, [](Subject& subject) -> std::optional<bool> {
    const Subject::Found products = subject.by_products(1);
    if (!products.is_clean) return std::nullopt;
    const Subject::Found fused = subject.by_states(true, false);
    // Products also stop a thread after a choice, where a fused step would go on.
    CHECK(std::ranges::includes(products.seen, fused.seen));
    CHECK(std::ranges::includes(subject.by_states(false, false).seen, products.seen));
    CHECK(subject.by_products(3).stored == products.stored);
    return products.stored < fused.stored;
  });
}

// Which fences are quiet depends on the views, so fused steps could stop at other nodes.
TEST_CASE("covering keeps all that the threads can come to") {
  compare_on(seeds_to_try(150), MemoryModel::rc11, [](Subject& subject) -> std::optional<bool> {
    const Subject::Found all = subject.by_states(false, false);
    const Subject::Found uncovered = subject.by_states(false, true);
    if (!all.is_clean) return std::nullopt;
    CHECK(uncovered.seen == all.seen);
    CHECK(subject.by_states(false, true, 3).stored == uncovered.stored);
    return uncovered.stored < all.stored;
  });
}

}  // namespace lockcheck::oracle
