#include "engines/engines.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <variant>

#include "engines/states/exploration.h"
#include "engines/states/growth.h"
#include "engines/states/hidden_hangs.h"
#include "engines/states/livelock/livelock.h"
#include "engines/states/products/endless_runs.h"
#include "engines/states/products/product_snapshots.h"
#include "engines/states/products/renumberings.h"
#include "engines/states/shortest_path.h"
#include "engines/states/transfer/snapshots.h"
#include "engines/states/witness.h"
#include "support/input_error.h"

namespace lockcheck {
namespace {

using namespace states;  // NOLINT(google-build-using-namespace): this file is its front door

constexpr std::uint64_t kLeastWorthExplaining = 100'000;  // states
constexpr std::string_view kOnlyForTrace = "the search was only for a trace";
constexpr const char* kLeftForRenumbering = "the search was left for one with renumbering";
constexpr const char* kRenumbered = " renumbered products";

// Runs `work`, and notes why if it was cut short.
void within_limits(Cluster& cluster, SearchResult& result, const std::function<void()>& work) {
  try {
    cluster.together(work);
  } catch (const LimitReached& limit) {
    result.incomplete = limit.what();
  } catch (const WritesPileUp&) {
    result.incomplete = "a store buffer keeps growing";
    result.setbacks.writes_pile_up = true;
  } catch (const std::bad_alloc&) {
    result.incomplete = "memory ran out";
  }
}

void report(Exploration& exploration, const SearchOptions& options, const std::string& kind,
            Path path, SearchResult& result) {
  std::optional<Counterexample> found = witness(
      exploration.program(), exploration.machine_options(), std::move(path), kind, options.confirm);
  if (found) {
    result.violations.push_back(std::move(*found));
  } else {
    result.unconfirmed.push_back(kind);
  }
}

void report_found(Exploration& exploration, const SearchOptions& options, SearchResult& result) {
  std::vector<std::pair<std::size_t, std::string>> nearest_first;
  for (const auto& [kind, level] : exploration.found()) nearest_first.emplace_back(level, kind);
  std::ranges::sort(nearest_first);
  for (const auto& found : nearest_first) {
    KeySet targets = exploration.select(found.first, [&](Worker& worker, Key key) {
      return std::ranges::count(worker.visit(key).kinds, found.second) > 0;
    });
    report(exploration, options, found.second,
           shortest_path(exploration, found.first, std::move(targets)), result);
  }
}

// For an exploration that has run out of states. Threads that go round for ever may be waiting for
// a lock, so a hang of another kind is the better answer, and comes before the livelock.
void report_endless_runs(Exploration& exploration, const SearchOptions& options,
                         SearchResult& result) {
  std::optional<Path> lasso = find_livelock(exploration);
  const auto wanted = [&](std::string_view kind) {
    const bool settled = result.meets(options.goal) || (lasso && options.goal.kind == kLivelock);
    return !settled && !result.has(kind) && std::ranges::count(result.unconfirmed, kind) == 0 &&
           !(lasso && kind == kLivelock);
  };
  if (lasso || has_endless_worker(exploration.program())) {
    within_limits(exploration.cluster(), result, [&] {
      try {
        find_hidden_hangs(exploration, wanted, [&](std::string_view kind, Path path) {
          report(exploration, options, std::string(kind), std::move(path), result);
        });
      } catch (const ModelError&) {
        // It follows threads beyond a race or a failed check, where the model's rules need not
        // hold.
        if (result.violations.empty()) throw;
        throw LimitReached("hangs could not be looked for beyond the violations that were found");
      }
    });
  }
  if (lasso) report(exploration, options, std::string(kLivelock), std::move(*lasso), result);
}

SearchResult asymmetric() {
  SearchResult result;
  result.incomplete = "threads that were taken to be alike are not";
  result.setbacks.asymmetric = true;
  return result;
}

template <class Search>
void explain_if_wanted(Search& search, const SearchOptions& options, SearchResult& result) {
  const bool outgrown = !result.incomplete.empty() && result.stats.states >= kLeastWorthExplaining;
  if (options.explain_growth || (outgrown && result.incomplete != kInterrupted)) {
    within_limits(search.cluster(), result, [&] { result.growth = explain_growth(search); });
  }
}

// The search of single states. `method` goes into its name in a checkpoint.
SearchResult explore(Program& program, const SearchOptions& options, const MachineOptions& machine,
                     const Confines& confines, std::string_view method) {
  program.clear_coverage();
  SearchResult result;
  Exploration exploration(program, machine, options, confines);
  Cluster& cluster = exploration.cluster();
  within_limits(cluster, result, [&] {
    run_and_save(exploration,
                 Snapshots(exploration, options, name_of_search(options, machine, method)));
  });
  within_limits(cluster, result, [&] {
    exploration.gather_flags();
    verify_images(program, doubtful_renamings(machine), exploration.thread_pool());
  });
  result.outcomes = exploration.take_outcomes();

  const Counts& counts = exploration.counts();
  if (result.incomplete.empty() && !exploration.met_goal() &&
      (confines.allows || counts.expanded < counts.states)) {
    result.incomplete = kOnlyForTrace;
  }
  const bool exhausted = result.incomplete.empty() && !exploration.met_goal();
  within_limits(cluster, result, [&] { report_found(exploration, options, result); });
  for (const auto& [kind, level] : exploration.found()) {
    if (!result.has(kind) && std::ranges::count(result.unconfirmed, kind) == 0)
      result.unconfirmed.push_back(kind);
  }
  if (exhausted) {
    if (exploration.flags().overflowed) {
      result.setbacks.writes_pile_up = true;
      result.incomplete = "a loop keeps writing while older writes can still be read";
    }
    within_limits(cluster, result, [&] { report_endless_runs(exploration, options, result); });
  }
  result.stats = exploration.stats();
  if (result.incomplete != kOnlyForTrace) explain_if_wanted(exploration, options, result);
  return result;
}

// What a search of products leaves for single states to show.
struct Suspicion {
  SearchStats stats;
  ProductJudge::Kinds kinds{};  // none: a run that never ends, or a fault of the model
};

using Found = std::variant<SearchResult, Suspicion>;

// With renumbering, the images of each edge must be learned too. So a search that `may_renumber`
// gives way to that, and returns nothing, only once it has cost more than that would.
std::optional<Found> explore_products(Program& program, SearchOptions options,
                                      const MachineOptions& machine, bool may_renumber) {
  program.clear_coverage();
  SearchResult result;
  ProductSearch search(program, machine, options, ProductSearch::Purpose::verdict);
  options.on_progress = [&, show = options.on_progress](const Progress& so_far) {
    if (show) show(so_far);
    if (may_renumber &&
        so_far.stats.transitions >= options.for_tests.uses_before_renumbering * search.edges())
      throw LimitReached(kLeftForRenumbering);
  };
  bool suspect = false;
  try {
    within_limits(search.cluster(), result, [&] {
      const auto* method = machine.renumberings != nullptr ? kRenumbered : " products";
      run_and_save(search,
                   ProductSnapshots(search, options, name_of_search(options, machine, method)));
      suspect = !search.found().empty();
      if (suspect) return;
      search.share_edges();
      verify_images(program, doubtful_renamings(machine), search.thread_pool());
      suspect = has_endless_run(search, options);
    });
  } catch (const ProductsDoNotPay&) {
    return Suspicion{};
  } catch (const ModelError&) {
    if (machine.renumberings != nullptr) throw Asymmetric();
    // Completing a product runs threads before it is judged, and so perhaps beyond a violation.
    return Suspicion{};
  }
  if (result.incomplete == kLeftForRenumbering) return std::nullopt;
  if (suspect) return Suspicion{search.stats(), search.found()};
  result.stats = search.stats();
  explain_if_wanted(search, options, result);
  return result;
}

// The memories on a way to a violation with the fewest steps that change memory, in every renaming.
std::set<Message> route_to_violation(Program& program, const SearchOptions& options,
                                     const MachineOptions& machine) {
  ProductSearch search(program, machine, options, ProductSearch::Purpose::route);
  search.run([] {});
  if (search.found().empty()) return {};
  const Cells cells(program.layout());
  const auto rename = [&](const Renaming& by, const Message& memory) {
    Cells::Image image = cells.initial();
    Cells::Image renamed;
    std::ranges::copy(memory, image.begin());
    cells.rename(image, by, renamed);
    return Message(cells.bytes(renamed).begin(), cells.bytes(renamed).end());
  };
  const std::vector<Renaming> swaps = doubtful_renamings(machine);
  std::set<Message> memories;
  for (const Message& memory : search.route()) memories.merge(orbit(memory, swaps, rename));
  return memories;
}

void add_stats(const SearchStats& earlier, SearchStats& to) {
  to.states += earlier.states;
  to.transitions += earlier.transitions;
  to.resumed += earlier.resumed;
  to.peak_bytes = std::max(to.peak_bytes, earlier.peak_bytes);
  to.ranks.resize(std::max(to.ranks.size(), earlier.ranks.size()));
  for (std::size_t rank = 0; rank < earlier.ranks.size(); ++rank) {
    const RankStats& more = earlier.ranks[rank];
    RankStats& sum = to.ranks[rank];
    sum = {sum.states + more.states, std::max(sum.peak_bytes, more.peak_bytes),
           sum.messages_sent + more.messages_sent, sum.bytes_sent + more.bytes_sent};
  }
}

// The shortest trace of all is looked for first. If that is far off, the search keeps to the
// memories of one route. Neither is saved, and the result counts unless it says kOnlyForTrace.
SearchResult trace_violation(Program& program, SearchOptions options, const MachineOptions& machine,
                             const MachineOptions& of_products) {
  options.checkpoint = nullptr;
  SearchResult near = explore(program, options, machine,
                              {.most_states = options.for_tests.most_states_for_trace}, "");
  if (near.incomplete != kOnlyForTrace) return near;
  std::set<Message> route;
  try {
    within_limits(Cluster::of(options), near,
                  [&] { route = route_to_violation(program, options, of_products); });
  } catch (const ModelError&) {
    return near;
  }
  if (route.empty()) return near;
  const auto on_route = [&](Bytes memory) {
    return route.contains({memory.begin(), memory.end()});
  };
  SearchResult far = explore(program, options, machine, {.allows = on_route}, "");
  add_stats(near.stats, far.stats);
  return far;
}

SearchResult explore_by_best_means(Program& program, const SearchOptions& options,
                                   const MachineOptions& machine, bool may_renumber) {
  const bool covers = machine.model == MemoryModel::rc11 && options.reductions.covering;
  const bool by_products = machine.model == MemoryModel::sc && options.reductions.node_sets &&
                           !options.collect_outcomes &&
                           program.layout().locations.size() < LearnedSteps::kMostLocations;
  const std::string method = fmt::format("{} {} {}", covers, by_products, may_renumber);
  if (!Cluster::of(options).agree("name", name_of_search(options, machine, method)))
    throw InputError("the ranks were not all given the same search; each needs the same files");
  // A search that 0.1.0 saved goes on as it began.
  if (!options.reduce || !(covers || by_products) ||
      is_saved(options, name_of_search(options, machine, "")))
    return explore(program, options, machine, {}, "");
  if (covers) {
    MachineOptions covering = machine;
    covering.drops_covered = true;
    return explore(program, options, covering, {}, " uncovered");
  }

  std::optional<Renumberings> renumberings;
  MachineOptions of_products = machine;
  const std::string renumbered = name_of_search(options, machine, kRenumbered);
  std::optional<Found> found;
  if (!may_renumber || !is_saved(options, renumbered))
    found = explore_products(program, options, machine, may_renumber);
  if (!found) {
    of_products.renumberings = &renumberings.emplace(program.layout());
    found = explore_products(program, options, of_products, false);
  }
  const Suspicion* const suspicion = std::get_if<Suspicion>(&*found);
  if (suspicion == nullptr) return std::get<SearchResult>(std::move(*found));
  std::optional<SearchResult> result;
  if (std::ranges::any_of(suspicion->kinds, [&](auto& kind) { return options.goal.met_by(kind); }))
    result = trace_violation(program, options, machine, of_products);
  if (!result || result->incomplete == kOnlyForTrace)
    result = explore(program, options, machine, {}, " after products");
  add_stats(suspicion->stats, result->stats);
  return std::move(*result);
}

}  // namespace

SearchResult search_states(Program& program, const SearchOptions& options, const Attempt& attempt) {
  const std::optional<Symmetry> symmetry =
      attempt.symmetry ? Symmetry::find(program.layout(), options.memory_model, true)
                       : std::nullopt;
  const MachineOptions machine{
      .model = options.memory_model,
      .memory = {options.reduce, attempt.approximate_views, options.reduce, attempt.short_buffers},
      .fuse = options.reduce,
      .symmetry = symmetry ? &*symmetry : nullptr,
      .ghosts_race = attempt.ghosts_race};
  SearchResult result;
  try {
    Cluster::of(options).together(
        [&] { result = explore_by_best_means(program, options, machine, attempt.renumbering); });
  } catch (const Asymmetric&) {
    result = asymmetric();
  } catch (const ModelError&) {
    // A guess can lead a thread where it never really goes, so a fault there is not yet the
    // model's.
    if (!symmetry || !symmetry->has_identities()) throw;
    result = asymmetric();
  }
  return result;
}

}  // namespace lockcheck
