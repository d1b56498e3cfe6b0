#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "support/unicode.h"
#include "traces/arrange.h"
#include "traces/recorder.h"
#include "traces/store_buffers.h"
#include "traces/trace.h"
#include "traces/words.h"
#include "validator/validator.h"

namespace lockcheck {
namespace {

using trace::Recorder;

Judgement expect_real(Source& source, const Counterexample& counterexample, MemoryModel model) {
  Judgement judgement = judge(source, counterexample, model);
  if (judgement.refutation) {
    throw std::logic_error("a trace was asked of a false counterexample: " + *judgement.refutation);
  }
  return judgement;
}

Counterexample for_reading(Source& source, const Counterexample& given, MemoryModel model) {
  const Judgement judgement = expect_real(source, given, model);
  Recorder recorder(source);
  std::vector<std::size_t> open_calls;
  std::vector<EventId> roots;
  for (const Event& event : given.events) {
    if (event.thread == judgement.failed_thread) roots = {recorder.rerun().execution().size()};
    const TraceStep step = recorder.perform(event);
    open_calls.push_back(step.stack.size() - step.entered);
  }
  if (judgement.race) roots = {judgement.race->first, judgement.race->second};
  // What went early needs all that its thread does until it comes to it.
  if (recorder.rerun().execution().has_early) roots.clear();
  recorder.rerun().set_coherence(given.coherence);
  return trace::arrange(given, recorder.rerun().execution(), model, roots, open_calls);
}

void mark_stale_reads(Trace& trace) {
  std::vector<std::size_t> age(trace.steps.size() + 1);  // by step: its place among the writes
  for (const TraceObject& object : trace.objects) {
    std::size_t place = 0;
    for (const StepNumber write : object.writes) age[write] = ++place;
  }
  std::vector<StepNumber> newest(trace.objects.size());
  for (StepNumber number = 1; number <= trace.steps.size(); ++number) {
    TraceStep& step = trace.steps[number - 1];
    if (!step.object) continue;
    StepNumber& latest = newest[*step.object];
    if (step.read && step.reads_from != latest) step.missed = latest;
    if (age[number] > age[latest]) latest = number;
  }
}

// The start of a livelock's cycle can force an order that the store buffers cannot run.
void mark_buffered_writes(Trace& trace, const validator::Execution& execution) {
  const auto is_kept = [](const auto& pair) { return pair.first < pair.second; };
  if (!std::ranges::all_of(trace::order_of_store_buffers(execution), is_kept)) return;
  for (TraceStep& step : trace.steps) step.buffered = step.missed.has_value();
}

// A lock that is built from atomics is noted as released after the fences that follow the write
// that frees it. Others can take it before those, so it is not shown as held there.
void drop_locks_at_fences(Trace& trace, Recorder& recorder) {
  constexpr int kMostFences = 8;
  const auto keep_only = [](std::vector<HeldLock>& locks, const std::vector<HeldLock>& kept) {
    std::erase_if(locks, [&](const HeldLock& each) { return std::ranges::count(kept, each) == 0; });
  };
  std::vector<std::vector<HeldLock>> next;
  for (ThreadEnd& end : trace.ends) {
    const auto thread = static_cast<ThreadId>(end.thread);
    try {
      for (int left = kMostFences;
           left > 0 && recorder.rerun().thread(thread).op().kind == OpKind::fence; --left) {
        recorder.rerun().perform({thread});
        keep_only(end.locks, recorder.pending(thread).locks);
      }
    } catch (const std::exception&) {
      // The search stopped short of this, so it may be broken, or new to the source.
    }
    next.push_back(end.locks);
  }
  for (TraceStep& step : std::views::reverse(trace.steps)) {
    if (step.op == OpKind::fence) keep_only(step.locks, next[step.thread]);
    next[step.thread] = step.locks;
  }
}

// Of the steps that one passes, the reader wants a read of a write that came after it.
void mark_early_steps(Trace& trace, const validator::Execution& execution) {
  for (EventId early = 0; early < execution.size(); ++early) {
    TraceStep& step = trace.steps[early];
    for (EventId late = early + 1; !step.passes.empty() && late < execution.size(); ++late) {
      const validator::Action& action = execution[late];
      if (action.thread != step.thread || action.place > execution[early].place) continue;
      if (!step.passed || action.reads_from > early) step.passed = late + 1;
      if (action.reads_from > early) break;
    }
  }
}

void state_violation(Trace& trace, const Judgement& judgement, Recorder& recorder) {
  TraceViolation& violation = trace.violation;
  if (const std::optional<Failure>& failure = judgement.failure) {
    violation.message =
        failure->message.empty() ? "a property does not hold" : valid_utf8(failure->message);
    violation.at = recorder.line_of(failure->position);
    violation.thread = judgement.failed_thread;
  } else if (judgement.race) {
    violation.steps = {static_cast<StepNumber>(judgement.race->first) + 1,
                       static_cast<StepNumber>(judgement.race->second) + 1};
    violation.message = trace::describe_race(trace);
    violation.at = trace.step(violation.steps.back()).at;
  } else if (violation.cycle_start) {
    violation.message = trace::describe_livelock(trace);
    violation.at = trace.step(*violation.cycle_start).at;
  } else {
    violation.message = trace::describe_hang(trace, judgement.stuck);
    violation.at =
        trace
            .ends[std::ranges::min(judgement.stuck, {},
                                   [&](ThreadId thread) {
                                     const ThreadEnd& end = trace.ends[thread];
                                     const bool blocked = end.status == ThreadStatus::blocked;
                                     return std::pair(blocked == (violation.kind == kLivelock),
                                                      !trace::sleeps(trace, end));
                                   })]
            .at;
  }
}

}  // namespace

Trace build_trace(Source& source, const Counterexample& counterexample, TraceScenario scenario) {
  const Counterexample arranged = for_reading(source, counterexample, scenario.memory_model);
  const Judgement judgement = expect_real(source, arranged, scenario.memory_model);

  Trace trace;
  trace.scenario = std::move(scenario);
  if (std::optional<std::string>& load = trace.scenario.load) {
    load = trace::without_absolute_path(*load);
  }
  Recorder recorder(source, trace.scenario.is_real_code);
  for (const Event& event : arranged.events) trace.steps.push_back(recorder.perform(event));
  recorder.rerun().set_coherence(arranged.coherence);
  for (LocationId location = 0; location < source.layout().locations.size(); ++location) {
    trace.objects.push_back(recorder.object(location));
  }
  for (ThreadId thread = 0; thread < source.layout().threads.size(); ++thread) {
    trace.threads.push_back(valid_utf8(source.layout().threads[thread].name));
    trace.ends.push_back(recorder.end_of(thread));
  }
  mark_stale_reads(trace);
  if (trace.scenario.memory_model == MemoryModel::tso)
    mark_buffered_writes(trace, recorder.rerun().execution());
  mark_early_steps(trace, recorder.rerun().execution());
  if (trace.scenario.memory_model == MemoryModel::rc11)
    trace.violation.happens_on = processors_with(source, arranged);

  trace.violation.kind = valid_utf8(arranged.kind);
  if (arranged.cycle_start) {
    trace.violation.cycle_start = static_cast<StepNumber>(*arranged.cycle_start) + 1;
  }
  state_violation(trace, judgement, recorder);
  trace.source_text = recorder.source_text();
  drop_locks_at_fences(trace, recorder);
  return trace;
}

}  // namespace lockcheck
