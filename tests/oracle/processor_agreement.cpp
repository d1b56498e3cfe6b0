#include <algorithm>

#include "engines/engines.h"
#include "enumerator/processor_enumerator.h"
#include "oracle/agreement.h"
#include "processors/reordered_source.h"
#include "sources/cpp/cpp.h"
#include "verdict/decide.h"
#include "verdict/processor_attempts.h"

namespace lockcheck::oracle {
namespace {

using processors::Reading;

constexpr std::uint64_t kMostSteps = 400'000;
constexpr const char* kForbidden = "forbidden-outcome";

// The same threads, with an end check that fails on one outcome.
class Forbidding final : public Source {
 public:
  Forbidding(Source& inner, Outcome outcome)
      : inner_(inner), layout_(inner.layout()), outcome_(std::move(outcome)) {
    layout_.has_end_check = true;
  }
  [[nodiscard]] const Layout& layout() const override { return layout_; }
  std::unique_ptr<ThreadRun> start(ThreadId thread) override { return inner_.start(thread); }
  std::vector<Failure> check(Moment moment, std::span<const Value> values) override {
    if (moment != Moment::end || !std::ranges::equal(values, outcome_.values)) return {};
    return {{kForbidden, "", {}}};
  }

 private:
  Source& inner_;
  Layout layout_;
  Outcome outcome_;
};

// All that the search allows, whether or not the validator would. Nothing if it was bounded.
std::optional<SearchResult> allowed_by(Reading reading, Source& source, bool reduce) {
  SearchOptions options;
  options.goal.stop = Goal::Stop::never;
  options.collect_outcomes = true;
  options.reduce = reduce;
  Program program(source);
  for (bool looks_ahead = false;; looks_ahead = true) {
    processors::ReorderedSource reordered(program, reading, looks_ahead, reduce);
    Program searched(reordered);
    SearchResult found =
        search(searched, options, {.memory_model = MemoryModel::rc11, .approximate_views = reduce});
    if (!found.incomplete.empty()) return std::nullopt;
    const bool adds = reordered.changes().adds;
    if (!reordered.bound().empty()) return std::nullopt;
    if (!adds) return found;
  }
}

std::string what_is_missed(const SearchResult& found, const ProcessorBehaviours& real) {
  const auto has = [&](std::string_view kind) {
    return found.has(kind) || std::ranges::count(found.unconfirmed, kind) > 0;
  };
  if (has(kDataRace)) return "";
  if (real.race) return "a race";
  if (real.hang && !has(kDeadlock) && !has(kLostWakeup)) return "a hang";
  for (const Outcome& each : real.outcomes) {
    if (found.outcomes.contains(each)) continue;
    std::string words = "the outcome";
    for (const Value value : each.values) words += text(" ", value);
    return words;
  }
  return "";
}

// One that is hard to judge, if there is any.
Outcome pick(const std::set<Outcome>& allowed, const ProcessorBehaviours& real,
             std::uint64_t seed) {
  std::vector<Outcome> hard(real.by_load_buffering.begin(), real.by_load_buffering.end());
  std::ranges::set_difference(allowed, real.outcomes, std::back_inserter(hard));
  if (hard.empty()) hard.assign(allowed.begin(), allowed.end());
  return hard[seed / 8 % hard.size()];
}

std::string check_verdict(MemoryModel processor, Source& source, const Outcome& outcome,
                          const ProcessorBehaviours& real, bool reduce, Census& census) {
  Forbidding forbidding(source, outcome);
  SearchOptions options;
  options.memory_model = processor;
  options.goal = {Goal::Stop::at_kind, kForbidden};
  options.reduce = reduce;
  const Decision decision = decide(forbidding, Engine::automatic, options);
  const bool is_real = real.outcomes.contains(outcome);
  if (decision.has(kForbidden)) {
    ++census[real.by_load_buffering.contains(outcome) ? "a violation by load buffering"
                                                      : "another violation"];
    if (is_real) return "";
    const auto wider = enumerate_on(processor, source, Dependencies::fewest, kMostSteps);
    return !wider || wider->partial || wider->outcomes.contains(outcome) ? "" : "a false violation";
  }
  if (!decision.incomplete.empty()) {
    ++census[is_real ? "incomplete, of a real outcome" : "incomplete, of one that is not"];
    return "";
  }
  ++census["an outcome that is ruled out"];
  return is_real ? "an outcome is ruled out, and is real" : "";
}

}  // namespace

Agreement check_on_processors(const RandomProgram& program, Census& census) {
  const ModelDefinition model = model_of(program);
  const std::unique_ptr<Source> source = instantiate(model);
  const bool reduce = program.seed % 8 != 0;
  const std::optional<SearchResult> weakest = allowed_by(Reading::weakest, *source, reduce);
  if (!weakest) return {true, {}};
  for (const MemoryModel processor :
       {MemoryModel::arm, MemoryModel::arm_llsc, MemoryModel::power}) {
    const auto real = enumerate_on(processor, *source, Dependencies::most, kMostSteps);
    const std::optional<SearchResult> own = allowed_by(reading_of(processor), *source, reduce);
    if (!real || !own) return {true, {}};
    const std::string on = text(" on ", name_of(processor));
    if (const std::string missed = what_is_missed(*weakest, *real); !missed.empty())
      return {false, text("the weakest reading misses ", missed, on)};
    if (const std::string missed = what_is_missed(*own, *real); !missed.empty())
      return {false, text("its own reading misses ", missed, on)};
    census["load buffering" + on] += real->by_load_buffering.empty() ? 0 : 1;
    census["a race" + on] += real->race ? 1 : 0;
    census["a hang" + on] += real->hang ? 1 : 0;
    if (weakest->has(kDataRace) || weakest->outcomes.empty()) continue;
    const Outcome outcome = pick(weakest->outcomes, *real, program.seed);
    const std::string wrong = check_verdict(processor, *source, outcome, *real, reduce, census);
    if (!wrong.empty()) return {false, wrong + on};
  }
  const auto is_loop = [](const Statement& each) {
    return each.step == Step::spin || each.step == Step::retry || each.step == Step::await;
  };
  census["with a loop or a wait"] += any_statement(program, is_loop) ? 1 : 0;
  return {};
}

}  // namespace lockcheck::oracle
