#include "questions/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <new>
#include <utility>

#include "program/limits.h"
#include "traces/cause/cause.h"

namespace lockcheck {
namespace {

Goal goal_of(const Scenario& scenario, const SearchSettings& settings) {
  if (settings.all_kinds) return {Goal::Stop::never, {}};
  if (!scenario.expects_violation()) return {};
  // Paths and measures are facts about every run, so the first violation must not end the search.
  if (!scenario.must_reach.empty() || !scenario.expect_measures.empty()) {
    return {Goal::Stop::never, {}};
  }
  return {Goal::Stop::at_kind, scenario.expect};
}

Decision decide_within_memory(Source& source, Engine engine, const SearchOptions& options) {
  try {
    return decide(source, engine, options);
  } catch (const std::bad_alloc&) {
    Decision decision;
    if (engine != Engine::automatic) decision.engine = engine;
    decision.incomplete = "the machine ran out of memory";
    return decision;
  }
}

void add_violations(Source& source, const std::vector<Counterexample>& violations, Result& result) {
  if (violations.empty()) return;
  for (const Counterexample& each : violations) result.kinds.push_back(each.kind);
  std::ranges::sort(result.kinds);
  const Scenario& scenario = result.scenario;
  const auto expected = std::ranges::find(violations, scenario.expect, &Counterexample::kind);
  const Counterexample& main = expected != violations.end() ? *expected : violations.front();
  const TraceScenario about{.description = scenario.description,
                            .model = scenario.model->name,
                            .params = result.params,
                            .memory_model = result.memory_model,
                            .is_real_code = scenario.model->is_real_code};
  result.trace = build_trace(source, main, about);
  try {
    for (const Counterexample& each : violations) {
      if (&each != &main) result.other_traces.push_back(build_trace(source, each, about));
    }
  } catch (const LimitReached&) {
    return;  // one trace is enough for the verdict
  }
}

// Only once every trace is built, since this may revise the source.
void find_causes(Source& source, Result& result) {
  if (result.trace) find_cause(source, *result.trace);
  for (Trace& trace : result.other_traces) find_cause(source, trace);
}

void compare_coverage(Result& result) {
  const auto& [reached, greatest] = result.coverage;
  for (const std::string& label : result.scenario.must_reach) {
    if (!reached.contains(label) || !reached.at(label)) {
      result.surprises.push_back(fmt::format("must reach \"{}\", but no run does", label));
    }
  }
  for (const auto& [name, expected] : result.scenario.expect_measures) {
    const auto found = greatest.find(name);
    if (found != greatest.end() && found->second == expected) continue;
    result.surprises.push_back(
        fmt::format("expected the greatest \"{}\" to be {}, found {}", name, expected,
                    found != greatest.end() ? std::to_string(found->second) : "none"));
  }
}

// A search that was cut passes only if it has already met its goal.
Status judge(Result& result, const Goal& goal) {
  const Scenario& scenario = result.scenario;
  const bool cut = result.verdict == Verdict::incomplete || !result.incomplete.empty();
  const bool wanted_kind = scenario.expects_violation();
  const bool matches =
      wanted_kind ? std::ranges::count(result.kinds, scenario.expect) > 0 : result.kinds.empty();
  if (matches && goal.stop == Goal::Stop::at_kind) return Status::as_expected;
  if (cut && (matches || wanted_kind)) return Status::incomplete;
  if (matches) {
    compare_coverage(result);
  } else {
    result.surprises.push_back(fmt::format(
        "expected {}, found {}", scenario.expect,
        result.kinds.empty() ? "verified" : fmt::to_string(fmt::join(result.kinds, ", "))));
  }
  return result.surprises.empty() ? Status::as_expected : Status::unexpected;
}

}  // namespace

SearchOptions search_options(const SearchSettings& settings, MemoryModel memory_model) {
  using Clock = std::chrono::steady_clock;
  SearchOptions options = settings.options;
  options.memory_model = memory_model;
  if (settings.max_seconds) {
    const std::chrono::duration<double> allowed(*settings.max_seconds);
    options.deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(allowed);
  }
  return options;
}

std::unique_ptr<Source> instantiate(const Scenario& scenario, MemoryModel memory_model,
                                    const SearchSettings& settings) {
  Inferences inferences = settings.inferences;
  if (!settings.options.reduce) inferences = {false, false, false, false, inferences.warm_up};
  // Random runs store no states, and at a large size they never stop finding more that is live.
  inferences.may_give_up_dead_state = settings.engine == Engine::random;
  try {
    return scenario.model->instantiate(scenario.under(memory_model).params,
                                       {memory_model, inferences, settings.notes_code});
  } catch (const ParameterError& error) {
    const auto given = scenario.param_places.find(error.parameter());
    throw InputError(scenario.file, given != scenario.param_places.end() ? given->second : Place{},
                     error.what());
  }
}

std::string subject_of(const Scenario& asked, MemoryModel memory_model,
                       const SearchSettings& settings) {
  const Scenario scenario = asked.under(memory_model);
  std::string subject = fmt::format("{} [{}]", scenario.model->name, name_of(memory_model));
  Parameters::Entries given = scenario.params.entries();
  std::ranges::sort(given);
  for (const auto& [name, value] : given) {
    subject += " " + name + "=";
    subject += std::visit([](const auto& each) { return fmt::to_string(each); }, value);
  }
  const Goal goal = goal_of(scenario, settings);
  if (goal.stop == Goal::Stop::at_kind) subject += " --expect " + goal.kind;
  if (goal.stop == Goal::Stop::never) subject += " --all-kinds";
  for (const auto& [name, is_on] : kInferences) {
    if (!(settings.inferences.*is_on)) subject += fmt::format(" --no-infer {}", name);
  }
  for (const auto& [name, is_on] : kReductions) {
    if (!(settings.options.reductions.*is_on)) subject += fmt::format(" --no-reduction {}", name);
  }
  return subject + (settings.options.reduce ? "" : " --no-reduce");
}

Result check(const Scenario& scenario, MemoryModel memory_model, const SearchSettings& settings) {
  return check(*instantiate(scenario, memory_model, settings), scenario, memory_model, settings);
}

Result check(Source& source, const Scenario& asked, MemoryModel memory_model,
             const SearchSettings& settings) {
  const Scenario scenario = asked.under(memory_model);
  SearchOptions options = search_options(settings, memory_model);
  options.goal = goal_of(scenario, settings);
  options.subject = subject_of(scenario, memory_model, settings);
  Result result;
  static_cast<Decision&>(result) = decide_within_memory(source, settings.engine, options);
  result.assumes.insert(result.assumes.end(), scenario.replaced.begin(), scenario.replaced.end());
  result.scenario = scenario;
  result.params = resolve_parameters(scenario.model->parameters, scenario.params);
  result.memory_model = memory_model;
  if (const auto* notes = dynamic_cast<const NotesCode*>(&source);
      notes != nullptr && settings.notes_code)
    result.code_run = notes->code_run();
  try {
    const Limits limits(source, options);
    add_violations(source, std::exchange(result.violations, {}), result);
    if (settings.finds_cause) find_causes(source, result);
  } catch (const LimitReached& limit) {
    result.verdict = Verdict::incomplete;
    result.incomplete =
        fmt::format("{} while the trace of a validated {} was being built", limit.what(),
                    fmt::join(std::exchange(result.kinds, {}), " and "));
  }
  result.status = judge(result, options.goal);
  return result;
}

bool stands_for(const Result& result, MemoryModel processor) {
  const auto is_arm = [](MemoryModel each) {
    return each == MemoryModel::arm || each == MemoryModel::arm_llsc;
  };
  return result.verdict == Verdict::verified && result.holds_on_every_processor &&
         std::ranges::count(kProcessors, processor) > 0 &&
         (!result.scenario.model->is_real_code ||
          (is_arm(result.memory_model) && is_arm(processor)));
}

Result Checker::operator()(const Scenario& scenario, MemoryModel memory_model,
                           const SearchSettings& settings) {
  if (last_ && stands_for(*last_, memory_model) && last_->scenario.model == scenario.model) {
    Scenario same = scenario;
    same.expect_everywhere(scenario.under(memory_model).expect);
    same = same.under(last_->memory_model);
    if (same.file == last_->scenario.file &&
        same.params.entries() == last_->scenario.params.entries()) {
      Result result = *last_;
      result.scenario = same;
      result.memory_model = memory_model;
      result.seconds = 0;
      result.surprises.clear();
      result.status = judge(result, goal_of(same, settings));
      return result;
    }
  }
  Result result = check(scenario, memory_model, settings);
  if (stands_for(result, memory_model)) last_ = result;
  return result;
}

}  // namespace lockcheck
