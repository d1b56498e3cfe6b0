#include "oracle/agreement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <utility>

#include "enumerator/enumerator.h"
#include "oracle/expectations.h"
#include "programs/dice.h"
#include "sources/cpp/cpp.h"

namespace lockcheck::oracle {
namespace {

constexpr std::uint64_t kMostPrefixes = 1500;
constexpr std::uint64_t kMostPrefixesOfOneRound = 80;
constexpr std::uint64_t kMostPrefixesIfEndless = 400;
constexpr std::size_t kMostStatesInReference = 600;

// For a search that may have no end.
constexpr std::uint64_t kMostStates = 1000;
constexpr std::chrono::milliseconds kMostTimeInGraphs{20};

constexpr int kGraphsOdds = 16;

constexpr const char* kCut = "the test cut it";

constexpr std::uint64_t kRunsToFindNothing = 8;
constexpr std::uint64_t kRunsToFindAKind = 1 << 17;
constexpr std::size_t kLongestRun = 400;

bool is_seq_cst_access(const Statement& statement) {
  return statement.step != Step::fence && (statement.order == std::memory_order_seq_cst ||
                                           statement.failure == std::memory_order_seq_cst);
}

struct Search {
  Engine engine = Engine::states;
  SearchOptions options;
  bool cuts_first_attempt = false;  // so that the neighbouring memory models are asked
  bool may_be_cut = false;

  [[nodiscard]] std::string text() const {
    static constexpr std::array kEngines = {"auto", "states", "graphs", "random"};
    static constexpr std::array kStops = {"at any", "at", "never"};
    return fmt::format(
        "{} under {}, reduce {}, outcomes {}, stop {} {}, jobs {}, hash bits {}, fence order "
        "{}{}{}",
        kEngines.at(static_cast<std::size_t>(engine)), name_of(options.memory_model),
        options.reduce, options.collect_outcomes,
        kStops.at(static_cast<std::size_t>(options.goal.stop)), options.goal.kind, options.jobs,
        options.for_tests.hash_bits, options.for_tests.fence_order_axiom,
        options.reductions.covering ? "" : ", no node sets or covering",
        cuts_first_attempt ? ", first attempt cut" : "");
  }

  [[nodiscard]] Decision run(Source& source) const {
    SearchOptions limited = options;
    bool cuts = cuts_first_attempt;
    limited.on_progress = [&](const Progress& so_far) {
      if (std::exchange(cuts, false)) throw LimitReached(kCut);
      if ((may_be_cut || cuts_first_attempt) && so_far.stats.states > kMostStates)
        throw LimitReached("it grew too large");
    };
    return decide(source, engine, limited);
  }
};

// What a search is held to.
struct Bounds {
  const Behaviours* least = nullptr;
  const Behaviours* kinds = nullptr;  // it finds no other; with none, the validator alone judges
  const Behaviours* most = nullptr;   // of outcomes and paths
};

class Comparison {
 public:
  Comparison(const RandomProgram& program, Census& census)
      : program_(program),
        census_(census),
        dice_(~program.seed),
        seq_cst_accesses_(any_statement(program, is_seq_cst_access)),
        definition_(model_of(program)),
        source_(instantiate(definition_)) {}

  // Each is false if the program is too large.

  bool small() {
    const MemoryModel model = dice_.among({MemoryModel::sc, MemoryModel::tso, MemoryModel::rc11,
                                           MemoryModel::rc11, MemoryModel::rc11});
    return compare_all(model, [&](const Axioms& axioms) {
      return enumerate(*source_, axioms,
                       (axioms.weaken_seq_cst_accesses ? 100 : 1) * kMostPrefixes);
    });
  }

  bool endless() {
    const MemoryModel model = dice_.among({MemoryModel::sc, MemoryModel::tso, MemoryModel::rc11});
    return compare_all(model, [&](const Axioms& axioms) {
      return model == MemoryModel::rc11
                 ? enumerate_some(*source_, axioms, kMostPrefixesIfEndless, kMostStatesInReference)
                 : interleave(*source_, model, kMostStatesInReference);
    });
  }

  bool longer() {
    RandomProgram once = program_;
    for (ThreadGroup& group : once.groups) group.rounds = 1;
    const ModelDefinition definition = model_of(once);
    const std::optional<Behaviours> size =
        enumerate(*instantiate(definition), {MemoryModel::rc11}, kMostPrefixesOfOneRound);
    if (!size || size->loop_has_effects || has(Step::exchange_spin)) return false;

    const MemoryModel model = dice_.one_in(5) ? MemoryModel::tso : MemoryModel::rc11;
    Search search = search_by(Engine::states, model);
    SearchOptions plain = search.options;
    plain.reduce = false;
    plain.jobs = 1;
    const Decision reference = decide(*source_, Engine::graphs, plain);
    if (!reference.incomplete.empty()) return false;
    Behaviours least;
    least.kinds = kinds_of(reference);
    least.race = least.kinds.contains("data-race");
    least.paths = paths_of(source_->layout(), reference);
    count_features(least, model);
    check(search, {&least});
    return true;
  }

 private:
  [[nodiscard]] bool has(Step step) const {
    return any_statement(program_, [=](const Statement& each) { return each.step == step; });
  }

  template <class Reference>
  bool compare_all(MemoryModel model, const Reference& reference) {
    const bool weak = model == MemoryModel::rc11;
    const std::optional<Behaviours> exact = reference({model});
    if (!exact) return false;
    const std::optional<Behaviours> ordered =
        weak && (has(Step::fence) || has(Step::spin)) ? reference({model, true}) : exact;
    const std::optional<Behaviours> by_views =
        weak && seq_cst_accesses_ ? reference({model, true, true}) : ordered;
    if (!ordered || !by_views) return false;
    count_features(*exact, model);

    // Only stale sets make a loop that writes finite under rc11, and they may leave a doubt. So may
    // seq_cst accesses, and that doubt goes to graphs.
    const bool endless_graphs = exact->loop_has_effects || exact->partial || exact->race;
    // A reference that stops at a race may not have come to the loop.
    const bool unseen_loop = by_views->race && (goes_on_for_ever() || has(Step::exchange_spin));
    const bool writes_pile_up =
        model != MemoryModel::sc &&
        (by_views->partial || unseen_loop || (weak && by_views->loop_writes_atomic));
    const bool with_graphs = dice_.one_in(kGraphsOdds) || !goes_on_for_ever() || !endless_graphs;
    const bool exact_views = dice_.one_in(4) || !writes_pile_up || !exact->loops;
    Kinds by_states;
    for (Search& search : searches(model, *exact)) {
      const Behaviours& least = search.options.for_tests.fence_order_axiom ? *ordered : *exact;
      if (search.engine == Engine::graphs) {
        if (!with_graphs) continue;
        search.may_be_cut = endless_graphs;
        check(search, {&least, &*exact, &least});
        continue;
      }
      if (search.options.collect_outcomes && !exact_views) continue;
      search.may_be_cut = writes_pile_up || (weak && seq_cst_accesses_ && endless_graphs);
      by_states.merge(kinds_of(check(search, {&least, &*exact, &*by_views})));
    }
    check_random(model, std::move(by_states), {&*ordered, &*exact, &*by_views});
    return true;
  }

  [[nodiscard]] bool goes_on_for_ever() const {
    return has(Step::forever) || std::ranges::count(program_.groups, 0, &ThreadGroup::rounds) > 0;
  }

  // Null if there are too many states.
  const Behaviours* sequential() {
    if (!sequential_) sequential_ = interleave(*source_, MemoryModel::sc, kMostStatesInReference);
    return sequential_ ? &*sequential_ : nullptr;
  }

  void count_features(const Behaviours& found, MemoryModel model) {
    const auto count = [&](const std::string& what) {
      ++census_[fmt::format("{}under {}", what, name_of(model))];
    };
    count("");
    if (found.partial) count("compared one way, ");
    for (const std::string& shape : found.shapes) count(shape + ", ");
    if (!found.shapes.empty() && model != MemoryModel::sc && sequential() != nullptr &&
        !sequential_->race && sequential_->shapes.empty()) {
      count("hang beside a worker that sc does not have, ");
    }
    for (const std::string& kind : found.kinds) {
      if (!kind.starts_with("end-")) ++census_[kind];
    }
    if (found.kinds.empty()) ++census_["verified"];
    if (found.loops) ++census_["with a cycle"];
  }

  Search search_by(Engine engine, MemoryModel model) {
    SearchOptions options;
    options.memory_model = model;
    options.for_tests.fence_order_axiom = engine != Engine::graphs || dice_.one_in(4);
    options.jobs = dice_.one_in(12) ? dice_.among({2U, 3U}) : 1U;
    options.for_tests.hash_bits = dice_.one_in(4) ? 8 : 64;
    options.goal.stop = Goal::Stop::never;
    return {engine, options};
  }

  // The dice do not depend on the program, so that a shrunk one is searched in the same ways.
  std::vector<Search> searches(MemoryModel model, const Behaviours& exact) {
    std::vector<Search> all;
    Goal early;
    if (const int roll = dice_.below(1000); roll % 2 == 1 && !exact.kinds.empty() && !exact.race) {
      const int index = roll / 2 % static_cast<int>(exact.kinds.size());
      early = {Goal::Stop::at_kind, *std::next(exact.kinds.begin(), index)};
    }
    for (const Engine engine : {Engine::states, Engine::graphs}) {
      for (int variant = 0; variant < 3; ++variant) {
        SearchOptions& options = all.emplace_back(search_by(engine, model)).options;
        options.reduce = variant < 2;
        options.collect_outcomes = variant > 0;
        if (variant == 0 && dice_.one_in(3)) options.goal = early;
      }
    }
    if (model != MemoryModel::tso) {
      // Each reduction is turned off alone, or a trace is sought along the products' route.
      SearchOptions& options = all.emplace_back(search_by(Engine::states, model)).options;
      if (model == MemoryModel::rc11 || dice_.one_in(3)) {
        options.reductions = {.node_sets = false, .covering = false};
      } else {
        options.for_tests.most_states_for_trace = 0;
        options.goal = early;
      }
    }
    if (model == MemoryModel::rc11 && dice_.one_in(3)) {
      all.emplace_back(search_by(Engine::automatic, model))
          .options.for_tests.transitions_before_trial = 4;
    }
    if (model != MemoryModel::sc && dice_.one_in(2)) {
      Search& search = all.emplace_back(search_by(Engine::automatic, model));
      search.cuts_first_attempt = true;
      search.options.reduce = !dice_.one_in(4);
      if (dice_.one_in(2)) search.options.goal = early;
    }
    return all;
  }

  // It is sent after one kind that `states` has found, or else makes a few runs to find none.
  void check_random(MemoryModel model, Kinds wanted, const Bounds& bounds) {
    Search search = search_by(Engine::random, model);
    search.options.reduce = !dice_.one_in(4);
    search.options.seed = program_.seed;
    search.options.for_tests.longest_run = kLongestRun;
    search.options.for_tests.most_runs = kRunsToFindNothing;
    // A race and a failed idle check each end a run. What they hide depends on the reductions.
    const auto hides = [](const std::string& kind) {
      return kind == kDataRace || kind == "idle-check";
    };
    const auto hiders = std::ranges::count_if(wanted, hides);
    if (hiders > 0) std::erase_if(wanted, std::not_fn(hides));
    wanted.erase("livelock");
    if (!wanted.empty()) {
      search.options.goal = {Goal::Stop::at_kind, dice_.among(wanted)};
      if (hiders > 1) search.options.goal = {};
      search.options.for_tests.most_runs = kRunsToFindAKind;
      ++census_["kinds that random was sent after"];
    }
    check(search, bounds);
  }

  Decision check(Search search, const Bounds& bounds) try {
    SearchOptions& options = search.options;
    const Layout& layout = source_->layout();
    // graphs may take any time to give up on an endless program, and states may turn to it.
    if (search.may_be_cut && goes_on_for_ever()) {
      options.deadline = std::chrono::steady_clock::now() +
                         kMostTimeInGraphs * (search.engine == Engine::graphs ? 1 : 10);
    }
    Decision decision = search.run(*source_);
    expect_valid(*source_, options.memory_model, decision);
    if (bounds.kinds != nullptr && !decision.attempts.empty()) {
      expect_nothing_invented(layout, options, decision, *bounds.kinds, *bounds.most);
    }
    if (search.engine == Engine::random) {
      expect(!decision.incomplete.empty(), "it claims to be complete");
      expect(options.goal.stop == Goal::Stop::never || decision.meets(options.goal),
             "it misses what states finds");
    } else if (decision.incomplete.empty()) {
      expect_nothing_missed(layout, options, decision, *bounds.least);
      if (decision.searched_under != options.memory_model) {
        ++census_[fmt::format("{} under {} by asking {}",
                              decision.violations.empty() ? "verified" : "a violation",
                              name_of(options.memory_model), name_of(decision.searched_under))];
      }
    } else {
      check_cut(search, decision, *bounds.least);
    }
    if (options.jobs > 1 && !search.may_be_cut) {
      Search alone = search;
      alone.options.jobs = 1;
      expect(alone.run(*source_).violations == decision.violations,
             "one job gives other counterexamples");
    }
    expect(search.engine == Engine::automatic || decision.engine == search.engine ||
               decision.attempts.empty() ||
               (options.memory_model == MemoryModel::rc11 && seq_cst_accesses_),
           "it fell back on the other engine with no need");
    return decision;
  } catch (const std::exception& error) {
    throw Disagreement(fmt::format("{}: {}\nThe reference finds {}{}", search.text(), error.what(),
                                   bounds.least->kinds, bounds.least->partial ? " at least" : ""));
  }

  void check_cut(const Search& search, const Decision& decision, const Behaviours& least) {
    const bool by_graphs = decision.engine == Engine::graphs;
    if (!search.cuts_first_attempt) {
      ++census_[fmt::format("searches by {} that a loop cut", by_graphs ? "graphs" : "states")];
      const bool excused =
          search.may_be_cut || (by_graphs && (least.loop_has_effects || least.race));
      if (!excused) throw Disagreement("it is incomplete: " + decision.incomplete);
    }
    // Whatever else is cut, sc is asked, and that search ends.
    const SearchOptions& options = search.options;
    const bool late = options.deadline && std::chrono::steady_clock::now() >= *options.deadline;
    // An attempt that gives up before it shows any progress leaves the cut to the next.
    const bool cut_another = search.cuts_first_attempt && decision.incomplete != kCut;
    if (search.engine != Engine::graphs && !options.collect_outcomes && !late && !cut_another &&
        sequential() != nullptr) {
      expect_no_kind_missed(options.goal, decision, *sequential_);
    }
  }

  const RandomProgram& program_;
  Census& census_;
  Dice dice_;
  bool seq_cst_accesses_;
  ModelDefinition definition_;
  std::unique_ptr<Source> source_;
  std::optional<Behaviours> sequential_;
};

Agreement compare(const RandomProgram& program, Census& census, bool (Comparison::*how)()) {
  try {
    return {!(Comparison(program, census).*how)(), {}};
  } catch (const Disagreement& disagreement) {
    return {false, disagreement.what()};
  }
}

}  // namespace

Agreement check_small(const RandomProgram& program, Census& census) {
  return compare(program, census, &Comparison::small);
}

Agreement check_longer(const RandomProgram& program, Census& census) {
  return compare(program, census, &Comparison::longer);
}

Agreement check_endless(const RandomProgram& program, Census& census) {
  return compare(program, census, &Comparison::endless);
}

}  // namespace lockcheck::oracle
