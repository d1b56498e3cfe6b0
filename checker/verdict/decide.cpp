#include "verdict/decide.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <chrono>
#include <stdexcept>

#include "engines/engines.h"
#include "program/growth.h"
#include "program/limits.h"
#include "support/input_error.h"
#include "validator/validator.h"
#include "verdict/caveats.h"
#include "verdict/processor_attempts.h"

namespace lockcheck {
namespace {

constexpr std::ptrdiff_t kFewAtomics = 256;
constexpr unsigned kRestartsToDouble = 8;

// Views allow runs that RC11 does not, which is safe for a verdict but not for "was reached". What
// a sequentially consistent run reaches too is beyond doubt. The rest are assumptions.
void confirm_coverage(Program& program, SearchOptions options, Decision& decision) {
  const Coverage& coverage = decision.coverage;
  const MemoryModel asked = options.memory_model;
  if (coverage.reached.empty() && coverage.greatest.empty() && asked >= MemoryModel::rc11) return;
  options.memory_model = MemoryModel::sc;
  options.collect_outcomes = options.explain_growth = false;
  Attempted sequential = make_attempts(program, Engine::states, options);
  sequential.attempts.front().why = "the paths and measures were to be confirmed";
  std::ranges::move(sequential.attempts, std::back_inserter(decision.attempts));
  const bool cut = !sequential.incomplete.empty();
  const auto doubt = [&](const std::string& what) {
    decision.assumes.push_back(fmt::format(
        "{} allows a run with {}: {}", asked == MemoryModel::rc11 ? "RC11" : name_of(asked), what,
        cut ? "the search that was to confirm it was cut"
            : "only runs with stale reads have it, and none was validated"));
  };
  const Coverage certain = program.coverage();
  // A check that ran under rc11 may not run under the stronger model that was asked about.
  if (asked < MemoryModel::rc11 && decision.warnings.empty()) {
    warn_of_checks(program, options, decision);
    for (Warning& each : decision.warnings)
      each.text += " under sc, and only rc11 was searched beside it";
  }
  for (const auto& [path, reached] : coverage.reached) {
    if (reached && !certain.reached.at(path)) doubt(fmt::format("the path \"{}\"", path));
  }
  for (const auto& [name, value] : coverage.greatest) {
    if (certain.greatest.contains(name) && certain.greatest.at(name) == value) continue;
    doubt(fmt::format("{} = {}", name, value));
  }
}

// No verdict stands unaudited, and no violation unvalidated.
void audit_and_validate(
    Program& program, const SearchOptions& options,
    const std::function<std::optional<std::string>(const Counterexample&)>& refutation,
    Decision& decision) {
  for (const Counterexample& violation : decision.violations) {
    if (const std::optional<std::string> why = refutation(violation)) {
      throw std::logic_error(
          fmt::format("the validator rejects a counterexample of {}: {}. State that a model keeps "
                      "outside the checker's sight, such as a static, can cause this",
                      violation.kind, *why));
    }
  }
  if (!decision.incomplete.empty() && decision.violations.empty()) return;
  try {
    audit(program, options);
  } catch (const LimitReached& limit) {
    // The validator has run a violation on the source itself, so that stands.
    if (decision.violations.empty())
      decision.incomplete =
          fmt::format("{} while what was learned was being audited", limit.what());
  }
}

Decision decide_on(Program& program, Engine engine, SearchOptions options) {
  const auto refutation = [&](const Counterexample& counterexample) {
    return program.exclusively(
        [&](Source& alone) { return refute(alone, counterexample, options.memory_model); });
  };
  options.confirm = [&](const Counterexample& each) { return !refutation(each); };

  Decision decision;
  const bool on_processor = is_arm_or_power(options.memory_model);
  if (on_processor) {
    if (engine != Engine::automatic && engine != Engine::states)
      throw InputError(fmt::format("{} needs the states engine", name_of(options.memory_model)));
    AttemptedOnProcessor made = make_attempts_on_processor(program, options);
    decision.coverage = std::move(made.coverage);
    static_cast<Attempted&>(decision) = std::move(made);
  } else {
    static_cast<Attempted&>(decision) = make_attempts(program, engine, options);
  }
  std::ranges::stable_partition(decision.violations,
                                [&](const auto& each) { return options.goal.met_by(each.kind); });
  try {
    audit_and_validate(program, options, refutation, decision);
  } catch (const LimitReached& limit) {
    decision.incomplete = fmt::format("{} while a possible {} was being validated", limit.what(),
                                      decision.violations.front().kind);
    decision.violations.clear();
  }
  decision.verdict = !decision.violations.empty()  ? Verdict::violation
                     : decision.incomplete.empty() ? Verdict::verified
                                                   : Verdict::incomplete;
  assert(decision.verdict != Verdict::verified || decision.unconfirmed.empty());

  if (!on_processor) decision.coverage = program.coverage();
  decision.assumes = assumptions(program, options, decision);
  if (decision.verdict == Verdict::verified) {
    warn_of_checks(program, options, decision);
    if (decision.engine == Engine::states && decision.searched_under >= MemoryModel::rc11)
      confirm_coverage(program, options, decision);
  } else if (!decision.incomplete.empty() && decision.engine == Engine::states) {
    if (const auto cause = cause_of_growth(program)) decision.incomplete += ". " + *cause;
  }
  return decision;
}

// Under rc11 a state grows with the square of the number of atomics. So where there are very many,
// each is taken to be untouched until it is seen not to be.
Guesses first_guesses(const Layout& layout, const SearchOptions& options) {
  Guesses guesses;
  if (!options.reduce || options.is_long() || options.memory_model == MemoryModel::sc ||
      std::ranges::count(layout.locations, Storage::atomic, &Location::storage) <= kFewAtomics)
    return guesses;
  for (const Location& location : layout.locations)
    guesses.untouched.push_back(location.storage == Storage::atomic);
  for (const std::vector<LocationId>& row : layout.per_thread) {
    for (const LocationId location : row)
      guesses.untouched[location] = false;  // so that they stay alike
  }
  return guesses;
}

// Ever more of its neighbours go with a location, so that the search does not start again too
// often.
void withdraw(const WrongGuess& wrong, unsigned restarts, Guesses& guesses) {
  if (!wrong.touched) {
    guesses.anonymous = false;
    return;
  }
  const std::size_t block = std::size_t{1} << (restarts / kRestartsToDouble);
  const std::size_t first = *wrong.touched / block * block;
  for (std::size_t at = first; at < std::min(first + block, guesses.untouched.size()); ++at)
    guesses.untouched[at] = false;
}

}  // namespace

Decision decide(Source& source, Engine engine, const SearchOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  Limits limits(source, options);
  Decision decision;
  Guesses guesses = source.infers() ? Guesses() : first_guesses(source.layout(), options);
  unsigned revisions = 0;
  std::optional<std::string> lessons;
  for (unsigned restarts = 0;; ++restarts) {
    try {
      if (lessons) source.revise(*std::exchange(lessons, std::nullopt));
      while (source.infers() && (lessons = saved_lessons(options, revisions))) {
        source.revise(*lessons);
        ++revisions;
      }
      SearchOptions own = options;
      if (revisions > 0) own.subject += fmt::format(", revision {}", revisions);
      with_program(source, guesses, own,
                   [&](Program& program) { decision = decide_on(program, engine, own); });
      break;
    } catch (const SourceOutdated& outdated) {
      // All who share the search, or resume it, must come to the same layout.
      lessons = options.is_long() ? outdated.lessons() : "";
      save_lessons(options, revisions++, *lessons);
    } catch (const WrongGuess& wrong) {
      withdraw(wrong, restarts, guesses);
    } catch (const LimitReached& limit) {
      decision.incomplete = limit.what();
      break;
    }
  }
  decision.restarts = revisions;
  warn_of_reductions(guesses, options, decision);
  if (decision.stats.ranks.empty())
    decision.stats.peak_bytes = std::max(decision.stats.peak_bytes, limits.peak_bytes());
  decision.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return decision;
}

}  // namespace lockcheck
