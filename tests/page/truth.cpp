// Writes what the validator makes of traces, for test_claims.py to hold their text and page
// against.
//
//   page_truth DIR COUNT    makes traces in DIR from so many random programs
//
// Then each NAME.json in DIR, also those that were there before, gets a NAME.truth.
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "programs/random_program.h"
#include "sources/catalog.h"
#include "sources/cpp/cpp.h"
#include "support/files.h"
#include "traces/cause/cause.h"
#include "traces/json.h"
#include "traces/replay.h"
#include "traces/words.h"
#include "validator/axioms.h"
#include "validator/stuck.h"
#include "validator/validator.h"
#include "verdict/decide.h"

namespace lockcheck {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using validator::Execution;
using validator::Rerun;

std::string shown(const Location& location, Value value) {
  return location.show ? location.show(value) : std::to_string(value);
}

Json standing(const Layout& layout, const ThreadRun& run) {
  const Description description = run.describe();
  Json truth{{"action", description.action},
             {"remarks", description.remarks},
             {"line", run.position().line},
             {"stack", Json::array()},
             {"locks", Json::array()}};
  for (const Frame& frame : description.stack) {
    std::string arguments;
    for (const std::string& each : frame.arguments)
      arguments += (&each == frame.arguments.data() ? "" : ", ") + each;
    truth["stack"].push_back(frame.function + "(" + arguments + ")");
  }
  for (const LockHold& hold : run.locks().held)
    truth["locks"].push_back(
        Json::array({layout.locks[hold.lock], hold.exclusive ? "exclusive" : "shared"}));
  if (run.op().accesses()) truth["object"] = layout.locations[run.op().location].name;
  return truth;
}

Json threads_of(Rerun& rerun) {
  const Layout& layout = *rerun.execution().layout;
  Json all = Json::object();
  for (ThreadId thread = 0; thread < rerun.thread_count(); ++thread) {
    const bool is_blocked = rerun.blocked_on_last_write(thread);
    const ThreadRun& run = rerun.thread(thread);
    Json& truth = all[layout.threads[thread].name] = standing(layout, run);
    const OpKind kind = run.op().kind;
    truth["status"] = is_blocked             ? "blocked"
                      : kind == OpKind::done ? "done"
                      : kind == OpKind::fail ? "failed"
                      : kind == OpKind::idle ? "idle"
                                             : "running";
    if (const auto wanted = run.locks().wanted) truth["wants"] = layout.locks[wanted->lock];
    truth["holders"] = Json::array();
    for (const ThreadId holder : validator::holders_in_the_way(rerun, thread))
      truth["holders"].push_back(layout.threads[holder].name);
  }
  return all;
}

bool is_allowed(const Execution& execution, MemoryModel model) {
  try {
    validator::expect_consistent(execution, model);
    return true;
  } catch (const validator::Refuted&) {
    return false;
  }
}

bool is_ruled_out(Execution execution, const Trace& trace, std::vector<MissingBarrier> barriers) {
  for (validator::Action& action : execution.actions)
    action.place = std::min(action.place, 1 << 20) * 2;
  std::ranges::sort(barriers, std::greater(), &MissingBarrier::before);
  for (const MissingBarrier& barrier : barriers) {
    const auto at = static_cast<EventId>(barrier.before - 1);
    for (validator::Action& action : execution.actions)
      action.reads_from += action.reads_from >= at ? 1 : 0;
    for (std::vector<EventId>& writes : execution.coherence) {
      for (EventId& write : writes) write += write >= at ? 1 : 0;
    }
    execution.actions.insert(execution.actions.begin() + at, {.thread = execution[at].thread,
                                                              .kind = OpKind::fence,
                                                              .order = Order::seq_cst,
                                                              .place = execution[at].place - 1,
                                                              .is_added = true});
  }
  const MemoryModel model = trace.scenario.memory_model;
  return !is_allowed(execution, model) ||
         (!trace.violation.steps.empty() && !validator::first_race(execution, model));
}

// The accesses of the run that passes, if the validator finds nothing wrong with it.
Json passing_run(Source& source, Trace trace, const Counterexample& failing) {
  trace.cause = {};
  std::optional<Counterexample> passing = find_cause(source, trace);
  if (!passing) return {};
  const MemoryModel model = trace.scenario.memory_model;
  const Layout& layout = source.layout();
  Rerun rerun(source);
  Json steps = Json::array();
  for (const Event& event : passing->events) {
    Json& step = steps.emplace_back(standing(layout, rerun.thread(event.thread)));
    step["thread"] = layout.threads[event.thread].name;
    step["reads_from"] = event.reads_from + 1;
    step["is_shared"] =
        steps.size() <= failing.events.size() && event == failing.events[steps.size() - 1];
    rerun.perform(event);
  }
  rerun.set_coherence(passing->coherence);
  for (ThreadId thread = 0; thread < rerun.thread_count(); ++thread) {
    if (rerun.thread(thread).op().kind == OpKind::fail) return {};
  }
  passing->kind = failing.kind;
  const bool passes = is_allowed(rerun.execution(), model) &&
                      !validator::first_race(rerun.execution(), model) &&
                      refute(source, *passing, model);
  return passes ? steps : Json();
}

Json truth_of(Source& source, const Trace& trace) {
  const Layout& layout = source.layout();
  const Counterexample run = follow_trace(source, trace).value().counterexample;
  const Judgement judgement = judge(source, run, trace.scenario.memory_model);
  if (judgement.refutation) throw std::runtime_error(*judgement.refutation);

  Rerun rerun(source);
  Json truth{{"steps", Json::array()}, {"threads", Json::array()}, {"objects", Json::object()}};
  for (const Event& event : run.events) {
    truth["threads"].push_back(threads_of(rerun));
    Json& step = truth["steps"].emplace_back(standing(layout, rerun.run_for(event)));
    rerun.perform(event);
    const validator::Action& action = rerun.execution().actions.back();
    step["thread"] = layout.threads[action.thread].name;
    step["order"] = trace::name_in(trace::kOrderNames, action.order);
    step["result"] = action.result;
    step["drains"] = validator::drains_buffer(action);
    step["is_store"] = action.kind == OpKind::store;
    if (action.writes) step["written"] = shown(layout.locations[action.location], action.written);
    if (action.reads) step["read"] = shown(layout.locations[action.location], action.result);
    if (action.reads) step["reads_from"] = action.reads_from + 1;
  }
  rerun.set_coherence(run.coherence);
  truth["threads"].push_back(threads_of(rerun));
  const Execution& execution = rerun.execution();
  for (EventId event = 0; event < execution.size(); ++event)
    truth["steps"][event]["place"] = execution[event].place;
  for (LocationId id = 0; id < layout.locations.size(); ++id) {
    const Location& location = layout.locations[id];
    Json& object =
        truth["objects"][location.name] = {{"initial", shown(location, location.initial)},
                                           {"stands_for", location.stands_for},
                                           {"writes", {0}}};
    for (const EventId write : execution.coherence[id]) object["writes"].push_back(write + 1);
  }
  if (judgement.failure) truth["message"] = judgement.failure->message;
  if (judgement.race) truth["race"] = {judgement.race->first + 1, judgement.race->second + 1};
  if (run.cycle_start) truth["cycle_start"] = *run.cycle_start + 1;
  std::vector<MissingBarrier> everywhere;
  for (StepNumber step = 1; step <= trace.steps.size(); ++step) everywhere.push_back({step, step});
  if (judgement.race)
    truth["races_with_all_barriers"] = !is_ruled_out(execution, trace, everywhere);
  truth["happens_on"] = Json::array();
  if (trace.scenario.memory_model == MemoryModel::rc11) {
    for (const MemoryModel each : processors_with(source, run))
      truth["happens_on"].push_back(processor_name(each));
  }
  truth["passing"] = passing_run(source, trace, run);
  truth["cures"] = Json::array();
  for (const auto& cure :
       trace.cause.barriers.value_or(std::vector<std::vector<MissingBarrier>>())) {
    if (!is_ruled_out(execution, trace, cure)) continue;
    Json& gaps = truth["cures"].emplace_back();
    for (const auto [after, before] : cure) gaps.push_back(Json::array({after, before}));
  }
  return truth;
}

void write_both(const fs::path& file, Source& source, const Trace& trace) {
  write_file(file, write_trace(trace));
  write_file(fs::path(file).replace_extension("truth"), truth_of(source, trace).dump());
}

bool is_weak(const Trace& trace) {
  return std::ranges::any_of(trace.steps,
                             [](const TraceStep& step) { return step.missed || step.passed; });
}

// Most programs fail in an ordinary interleaving, so of those only a few are kept.
void write_random(const fs::path& folder, std::uint64_t seed) {
  constexpr std::array kFamilies = {oracle::random_program, oracle::reordering_program,
                                    oracle::worker_program};
  constexpr std::array kModels = {MemoryModel::tso, MemoryModel::rc11, MemoryModel::arm,
                                  MemoryModel::tso, MemoryModel::power};
  oracle::RandomProgram program = kFamilies.at(seed % kFamilies.size())(seed);
  program.end_check = true;
  const ModelDefinition model = oracle::model_of(program);
  const std::unique_ptr<Source> source = instantiate(model);
  SearchOptions options;
  options.memory_model = kModels.at(seed % kModels.size());
  options.goal.stop = Goal::Stop::never;
  if (seed % kFamilies.size() != 1 && is_arm_or_power(options.memory_model))
    options.memory_model = MemoryModel::sc;
  for (const Counterexample& each : decide(*source, Engine::automatic, options).violations) {
    Trace trace =
        build_trace(*source, each, {.model = "random", .memory_model = options.memory_model});
    if (!is_weak(trace) && seed % 31 != 0) continue;
    find_cause(*source, trace);
    write_both(folder / ("random-" + std::to_string(seed) + "-" + each.kind + ".json"), *source,
               trace);
  }
}

}  // namespace
}  // namespace lockcheck

int main(int count, char** words) try {
  using namespace lockcheck;
  if (count != 3) throw std::runtime_error("it takes a folder and a count");
  const std::vector<fs::path> files(fs::directory_iterator(words[1]), {});
  for (const fs::path& file : files) {
    const Trace trace = read_trace(bytes_of_file(file));
    write_both(file, *model_named(trace.scenario.model)->instantiate(trace.scenario.params, {}),
               trace);
  }
  for (std::uint64_t seed = std::stoull(words[2]); seed > 0; --seed) write_random(words[1], seed);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
