// The one list of attempts. After each search, the first rule of kRules that offers an attempt not
// yet made gives the next. When none does, the last result stands.
//
// No rule can make a false "verified". That needs a result with no violation, nothing unconfirmed
// and `incomplete` empty, and an engine sets `incomplete` itself whenever it was cut, was bounded
// or guessed wrong. The one exception is a result that is taken from a neighbouring memory model,
// in take_neighbours_result. So a rule that is missing or wrong costs an answer, and never gives a
// wrong one.
#include "verdict/attempts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <memory>
#include <optional>

#include "engines/engines.h"
#include "verdict/graphs_trial.h"

namespace lockcheck {
namespace {

constexpr int kMostBoundedTurns = 4;

// A neighbouring memory model may have this much time beyond the limit, or a quarter of the limit.
constexpr std::chrono::milliseconds kLastChance{250};

constexpr const char* kLeftForGraphs = "the search was left for graphs";

bool is_seq_cst_access(const Op& op) {
  return op.accesses() && (op.order == Order::seq_cst || op.failure_order == Order::seq_cst);
}

// What the attempts so far have shown.
struct Inquiry {
  Program& program;
  const SearchOptions& options;
  Engine asked;
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  Attempted result{};
  Attempt own{};  // the last under the memory model that was asked about
  Attempt last{};
  Setbacks setbacks{};         // of the last
  std::exception_ptr fault{};  // a ModelError that may be an approximation's doing
  std::string suspected{};     // a kind that was found and not confirmed

  [[nodiscard]] Attempt by_states(bool approximate) const {
    return {Engine::states, options.memory_model, options.reduce, approximate};
  }
  [[nodiscard]] Attempt by_graphs() const {
    return {.engine = Engine::graphs,
            .memory_model = options.memory_model,
            .symmetry = options.reduce,
            .overtaken_turns = !options.reduce};
  }

  [[nodiscard]] Attempt under(MemoryModel neighbour) const {
    return {.memory_model = neighbour,
            .symmetry = own.symmetry,
            .approximate_views = neighbour == MemoryModel::rc11 && options.reduce,
            .short_buffers = neighbour == MemoryModel::tso};
  }

  [[nodiscard]] bool at_neighbour() const { return last.memory_model != options.memory_model; }
  [[nodiscard]] bool may_ask_neighbour() const {
    return (asked == Engine::automatic || asked == Engine::states) && !options.collect_outcomes &&
           options.memory_model != MemoryModel::sc && (fault || !settled()) &&
           result.incomplete != kInterrupted;
  }
  [[nodiscard]] bool has_time() const {
    return result.incomplete != kOutOfTime && result.incomplete != kInterrupted;
  }
  [[nodiscard]] bool weak() const { return options.memory_model == MemoryModel::rc11; }
  [[nodiscard]] bool met_goal() const { return result.meets(options.goal); }
  [[nodiscard]] bool doubtful() const { return !met_goal() && !result.unconfirmed.empty(); }
  [[nodiscard]] bool settled() const {
    return met_goal() || (result.unconfirmed.empty() && result.incomplete.empty());
  }
};

// Claim: if no thread of a program is seen to make an access that is neither seq_cst, plain nor to
// a built-in lock, and `sc` verifies it, so do `tso` and `rc11`. Why: if no sequentially consistent
// execution has a race on anything but seq_cst accesses, RC11 allows no other executions (Lahav et
// al., PLDI 2017, theorem 4; Boehm and Adve, 2008, with locks). A lock that can be tried, or a
// semaphore, shows more than that covers. A ghost orders nothing under `rc11`, so the search must
// show that it never has to: with Attempt::ghosts_race it counts as plain. Guarded by
// tests/verdict.
bool is_all_seq_cst(const Inquiry& inquiry) {
  const Layout& layout = inquiry.program.layout();
  return !has_operation(inquiry.program, inquiry.options, [&](const Op& op) {
    if (!op.accesses() || op.order == Order::plain || op.role != LockRole::none ||
        layout.locations[op.location].storage == Storage::ghost)
      return false;
    return op.order != Order::seq_cst ||
           (op.kind == OpKind::compare_exchange && op.failure_order != Order::seq_cst);
  });
}

// Only the axioms give exactly RC11's outcomes. Verdicts come far sooner from states, and sooner
// still from approximate views.
Attempt first_attempt(const Inquiry& inquiry) {
  const Engine asked = inquiry.asked;
  const SearchOptions& options = inquiry.options;
  if (asked == Engine::random) return {Engine::random, options.memory_model};
  const bool needs_axioms = inquiry.weak() && options.collect_outcomes;
  if (asked == Engine::graphs || (asked == Engine::automatic && needs_axioms)) {
    return inquiry.by_graphs();
  }
  Attempt attempt =
      inquiry.by_states(inquiry.weak() && options.reduce && !options.collect_outcomes);
  attempt.short_buffers =
      options.memory_model == MemoryModel::tso && !options.collect_outcomes && !options.is_long();
  attempt.renumbering = options.memory_model == MemoryModel::sc && options.reduce &&
                        options.reductions.node_sets && options.reductions.renumbering &&
                        !options.collect_outcomes && !inquiry.program.layout().renumberings.empty();
  return attempt;
}

struct Rule {
  std::string_view why;
  bool (*applies)(const Inquiry&);
  void (*change)(const Inquiry&, Attempt&);  // from the last attempt to the next
};

void to_exact_views(const Inquiry& inquiry, Attempt& next) { next = inquiry.by_states(false); }
void to_graphs(const Inquiry& inquiry, Attempt& next) { next = inquiry.by_graphs(); }

constexpr std::array<Rule, 15> kRules = {{
    {"a trial showed that graphs is quicker",
     [](const Inquiry& is) { return is.result.incomplete == kLeftForGraphs; }, to_graphs},

    // A guess proved wrong.
    {"a renumbering that the model allows may change what it does",
     [](const Inquiry& is) { return is.setbacks.asymmetric && is.last.renumbering; },
     [](const Inquiry&, Attempt& next) { next.renumbering = false; }},
    {"threads that seemed alike were not", [](const Inquiry& is) { return is.setbacks.asymmetric; },
     [](const Inquiry&, Attempt& next) { next.symmetry = false; }},
    {"a thread that seemed only to read writes",
     [](const Inquiry& is) { return is.setbacks.writer.has_value(); },
     [](const Inquiry& is, Attempt& next) { next.writers.push_back(*is.setbacks.writer); }},

    // `graphs` left something out.
    {"a turn of a loop that was left out could hold a load-buffering race",
     [](const Inquiry& is) {
       return is.setbacks.overtaken_turn && is.result.looked_for_load_buffering &&
              !is.result.load_buffering;
     },
     [](const Inquiry&, Attempt& next) { next.overtaken_turns = true; }},
    {"a loop has no end, but its first turns may show a violation",
     [](const Inquiry& is) {
       return is.result.setbacks.endless_loop && is.last.engine == Engine::graphs &&
              !is.met_goal() && is.last.most_turns.value_or(0) < kMostBoundedTurns;
     },
     [](const Inquiry&, Attempt& next) {
       next.most_turns = std::max(1, 2 * next.most_turns.value_or(0));
     }},

    // Views allow more than RC11, so they can lead a thread where it never goes, or to a violation
    // that no execution has. Exact views cannot rule out what only the order of seq_cst accesses
    // forbids, and `graphs` cannot finish an endless run.
    {"the model failed in a run that may be impossible",
     [](const Inquiry& is) { return is.fault && is.own.approximate_views; }, to_exact_views},
    {"every atomic access is seq_cst, so sc may settle it",
     [](const Inquiry& is) { return is.may_ask_neighbour() && is_all_seq_cst(is); },
     [](const Inquiry& is, Attempt& next) {
       next = is.under(MemoryModel::sc);
       next.ghosts_race = true;
     }},
    {"views do not order seq_cst accesses, and left a doubt",
     [](const Inquiry& is) {
       return (is.fault || is.doubtful()) && is.weak() && is.has_time() &&
              has_operation(is.program, is.options, is_seq_cst_access);
     },
     to_graphs},
    {"a possible violation was not confirmed",
     [](const Inquiry& is) {
       return !is.fault && !is.suspected.empty() && !is.settled() && is.weak() && is.has_time();
     },
     to_exact_views},
    {"exact views did not confirm a possible violation",
     [](const Inquiry& is) { return !is.fault && is.doubtful() && is.weak() && is.has_time(); },
     to_graphs},

    // Each execution under sc is one under tso, and each of those is one under rc11. So a violation
    // under a stronger model is one here, and "verified" under a weaker one holds here.
    {"it was not settled, and a violation under sc would be one here too",
     [](const Inquiry& is) { return is.may_ask_neighbour(); },
     [](const Inquiry& is, Attempt& next) { next = is.under(MemoryModel::sc); }},
    {"it was not settled, and a violation under tso would be one here too",
     [](const Inquiry& is) { return is.may_ask_neighbour() && is.weak(); },
     [](const Inquiry& is, Attempt& next) { next = is.under(MemoryModel::tso); }},
    {"it was not settled, and what holds under rc11 holds here too",
     [](const Inquiry& is) {
       return is.may_ask_neighbour() && !is.weak() && is.result.violations.empty();
     },
     [](const Inquiry& is, Attempt& next) { next = is.under(MemoryModel::rc11); }},
    {"a store buffer grew long, but may yet be bounded",
     [](const Inquiry& is) {
       return is.own.short_buffers && is.result.setbacks.writes_pile_up && !is.settled();
     },
     [](const Inquiry& is, Attempt& next) {
       next = is.own;
       next.short_buffers = false;
     }},
}};

std::optional<AttemptMade> next_attempt(const Inquiry& inquiry, Persistence persistence) {
  if (persistence == Persistence::after_wrong_guesses && !inquiry.setbacks.asymmetric)
    return std::nullopt;
  for (const Rule& rule : kRules) {
    if (!rule.applies(inquiry)) continue;
    Attempt next = inquiry.last;
    rule.change(inquiry, next);
    if (next.engine != Engine::states && persistence != Persistence::by_all_means) continue;
    if (std::ranges::count(inquiry.result.attempts, next, &AttemptMade::attempt) == 0) {
      return AttemptMade{std::move(next), std::string(rule.why)};
    }
  }
  return std::nullopt;
}

// A violation that one attempt confirmed stays real, whatever the next one gets to.
void add_violations(std::vector<Counterexample> violations, SearchResult& to) {
  for (Counterexample& each : violations) {
    if (to.has(each.kind)) continue;
    std::erase(to.unconfirmed, each.kind);
    to.violations.push_back(std::move(each));
  }
}

void take_result(SearchResult found, Inquiry& inquiry) {
  SearchResult& kept = inquiry.result;
  if (inquiry.last.most_turns) {
    add_violations(std::move(found.violations), kept);
    kept.outcomes.merge(found.outcomes);
    kept.stats.executions += found.stats.executions;
    kept.stats.transitions += found.stats.transitions;
    return;
  }
  add_violations(std::move(kept.violations), found);
  found.stats.peak_bytes = std::max(found.stats.peak_bytes, kept.stats.peak_bytes);
  kept = std::move(found);
  inquiry.result.engine = inquiry.last.engine;
  inquiry.result.searched_under = inquiry.last.memory_model;
  if (inquiry.doubtful()) inquiry.suspected = kept.unconfirmed.front();
}

// Whatever does not settle the question leaves the result as it was.
void take_neighbours_result(SearchResult found, Inquiry& inquiry) {
  const Attempt& last = inquiry.last;
  const bool weaker = last.memory_model > inquiry.options.memory_model;
  const bool verified =
      found.violations.empty() && found.unconfirmed.empty() && found.incomplete.empty();
  bool settles = false;
  if (verified) {
    settles = inquiry.result.violations.empty() &&
              (weaker || (last.ghosts_race && is_all_seq_cst(inquiry)));
  } else if (!weaker && !last.ghosts_race) {
    const auto& confirm = inquiry.options.confirm;
    std::erase_if(found.violations,
                  [&](const Counterexample& each) { return confirm && !confirm(each); });
    settles = found.meets(inquiry.options.goal);
    if (!settles) add_violations(std::move(found.violations), inquiry.result);
  }
  if (!settles) return;
  found.incomplete.clear();
  take_result(std::move(found), inquiry);
  inquiry.fault = nullptr;
}

SearchOptions options_for_last(const Inquiry& inquiry) {
  SearchOptions options = inquiry.options;
  if (inquiry.asked == Engine::automatic && inquiry.last.approximate_views && inquiry.weak() &&
      !options.is_long()) {
    const auto trial = std::make_shared<GraphsTrial>(inquiry.program, options);
    options.on_progress = [trial, show = options.on_progress](const Progress& so_far) {
      if (show) show(so_far);
      if (trial->would_verify(so_far.stats.transitions)) throw LimitReached(kLeftForGraphs);
    };
  }
  if (!inquiry.at_neighbour()) return options;
  options.checkpoint = nullptr;
  options.explain_growth = false;
  if (inquiry.last.ghosts_race || inquiry.last.memory_model > options.memory_model) {
    options.goal = {};  // any violation shows that it will not verify
    options.confirm = nullptr;
  }
  if (options.deadline) {
    *options.deadline +=
        std::min<std::chrono::nanoseconds>(kLastChance, (*options.deadline - inquiry.began) / 4);
  }
  return options;
}

void make(AttemptMade next, Inquiry& inquiry) {
  // What `graphs` has reached stays reached through its later passes.
  if (next.attempt.engine != inquiry.last.engine) inquiry.program.clear_coverage();
  inquiry.last = next.attempt;
  if (!inquiry.at_neighbour()) inquiry.own = next.attempt;
  inquiry.setbacks = {};
  inquiry.result.attempts.push_back(std::move(next));
  try {
    SearchResult found = search(inquiry.program, options_for_last(inquiry), inquiry.last);
    inquiry.setbacks = found.setbacks;
    if (inquiry.at_neighbour()) {
      take_neighbours_result(std::move(found), inquiry);
    } else if (found.setbacks.asymmetric || found.setbacks.writer) {
      if (!inquiry.last.most_turns) inquiry.result.incomplete = found.incomplete;
    } else {
      take_result(std::move(found), inquiry);
      // `states` has now run without that approximation. `graphs` clears the model only by
      // finishing.
      if (inquiry.last.engine == Engine::states || inquiry.settled()) inquiry.fault = nullptr;
    }
  } catch (const ModelError&) {
    // A weaker model's run need not be one here, and a stronger one's is.
    if (inquiry.last.memory_model > inquiry.options.memory_model) return;
    if (inquiry.last.engine != Engine::states || inquiry.at_neighbour()) throw;
    inquiry.fault = std::current_exception();
  }
}

}  // namespace

Attempted make_attempts(Program& program, Engine asked, const SearchOptions& options,
                        Persistence persistence) {
  Inquiry inquiry{program, options, asked};
  make({first_attempt(inquiry), ""}, inquiry);
  while (std::optional<AttemptMade> next = next_attempt(inquiry, persistence))
    make(std::move(*next), inquiry);
  if (inquiry.fault) std::rethrow_exception(inquiry.fault);
  if (!inquiry.suspected.empty() && !inquiry.settled()) {
    std::string& reason = inquiry.result.incomplete;
    reason = fmt::format("a possible {} could not be confirmed or ruled out{}{}", inquiry.suspected,
                         reason.empty() ? "" : ": ", reason);
  }
  return std::move(inquiry.result);
}

std::string method_of(const Attempt& attempt) {
  std::vector<std::string> words;
  if (attempt.engine == Engine::states && attempt.memory_model >= MemoryModel::rc11) {
    words.emplace_back(attempt.approximate_views ? "approximate views" : "exact views");
  }
  if (attempt.engine != Engine::random && !attempt.symmetry) words.emplace_back("no symmetry");
  if (attempt.weakest_reading) words.emplace_back("only what all processors order");
  if (attempt.early_operations) words.emplace_back("early stores");
  if (attempt.short_buffers) words.emplace_back("short store buffers");
  if (attempt.ghosts_race) words.emplace_back("ghosts ordering nothing");
  if (!attempt.writers.empty()) words.emplace_back("fewer observers");
  if (attempt.overtaken_turns) words.emplace_back("overtaken turns");
  if (attempt.most_turns) words.push_back(fmt::format("loops bounded at {}", *attempt.most_turns));
  return fmt::to_string(fmt::join(words, ", "));
}

}  // namespace lockcheck
