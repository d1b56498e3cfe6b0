#include "traces/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "support/unicode.h"
#include "traces/recorder.h"
#include "traces/words.h"
#include "validator/axioms.h"
#include "validator/validator.h"

namespace lockcheck {
namespace {

template <class Named>
std::map<std::string, std::uint32_t> by_name(const std::vector<Named>& items) {
  std::map<std::string, std::uint32_t> indices;
  std::uint32_t index = 0;
  for (const Named& item : items) indices.emplace(valid_utf8(item.name), index++);
  return indices;
}

class Replay {
 public:
  Replay(Source& source, const Trace& trace)
      : source_(source),
        trace_(trace),
        recorder_(source),
        threads_(by_name(source.layout().threads)),
        locations_(by_name(source.layout().locations)) {}

  std::optional<ReplayDifference> follow_all() {
    std::optional<ReplayDifference> difference;
    for (StepNumber number = 1; number <= trace_.steps.size() && !difference; ++number) {
      if (const auto instead = follow(trace_.step(number))) {
        difference = differs(number, *instead);
      } else {
        events_by_step_.push_back(events_.size());
      }
    }
    for (ThreadId thread = 0; thread < threads_.size() && !difference; ++thread)
      read_constants(thread);
    return difference;
  }

  // Once every step has matched.
  [[nodiscard]] FollowedTrace followed() const {
    FollowedTrace whole{{trace_.violation.kind, events_, coherence(trace_.steps.size()), {}}, {}};
    if (const auto start = trace_.violation.cycle_start)
      whole.counterexample.cycle_start = static_cast<EventId>(events_by_step_[*start - 1]);
    whole.steps.resize(events_.size());
    for (StepNumber number = 1; number < events_by_step_.size(); ++number) {
      if (events_by_step_[number] > events_by_step_[number - 1])
        whole.steps[event_of(number)] = number;
    }
    return whole;
  }

  std::optional<ReplayDifference> run() {
    std::optional<ReplayDifference> difference = follow_all();
    const std::size_t matched = events_by_step_.size() - 1;
    if (forbids(matched)) return first_forbidden(matched);
    if (difference) return difference;

    const auto why = refute(source_, followed().counterexample, trace_.scenario.memory_model);
    if (!why) return std::nullopt;
    return ReplayDifference{std::nullopt,
                            ascii(fmt::format("every step matches, but there is no {}: {}",
                                              trace_.violation.kind, *why))};
  }

 private:
  [[nodiscard]] ReplayDifference differs(StepNumber number, const std::string& instead) const {
    const TraceStep& step = trace_.step(number);
    return {number,
            ascii(fmt::format("step {} ({}: {}) differs: {}", number, trace_.threads[step.thread],
                              describe_step(trace_, step), instead))};
  }

  [[nodiscard]] std::optional<LocationId> location_of(const TraceObject& object) const {
    const auto found = locations_.find(object.name);
    return found == locations_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] EventId event_of(StepNumber step) const {
    return static_cast<EventId>(events_by_step_[step]) - 1;
  }

  // A source that infers makes no operation of a read, if it knows of no write there. It may know
  // of more or of fewer than when the trace was made. This makes the reads that the trace lacks.
  void read_constants(ThreadId thread) {
    while (source_.infers()) {
      const Op op = recorder_.rerun().thread(thread).op();
      if (op.kind != OpKind::load || op.may_block) return;
      const Location& location = source_.layout().locations[op.location];
      if (std::ranges::count(trace_.objects, valid_utf8(location.name), &TraceObject::name) > 0)
        return;
      events_.push_back({thread, location.initial, kInitialWrite});
      recorder_.perform(events_.back());
    }
  }

  // What the model does instead, if it does not take this step.
  std::optional<std::string> follow(const TraceStep& step) {
    const auto named = threads_.find(trace_.threads[step.thread]);
    if (named == threads_.end()) return "the model has no such thread";
    const ThreadId thread = named->second;
    if (source_.infers() && step.op == OpKind::load && !location_of(trace_.objects[*step.object]))
      return std::nullopt;
    read_constants(thread);
    Event event{thread, step.choice, kInitialWrite, step.passes};
    const ThreadRun* run = nullptr;
    try {
      run = &recorder_.rerun().run_for(event);
    } catch (const validator::Refuted&) {
      return "the model cannot make it early";
    }
    const Op op = run->op();
    const TraceOperation next = recorder_.operation_of(*run, thread);
    const std::string where = " at " + trace::place(next.at);
    if (op.kind == OpKind::done) return "the thread has ended";
    if (op.kind == OpKind::fail) {
      return "the thread fails with " + run->failure().kind + where;
    }
    if (op.kind != step.op ||
        (step.object && location_of(trace_.objects[*step.object]) != op.location)) {
      const std::string object =
          op.accesses() ? " " + source_.layout().locations[op.location].name : "";
      return "the model does " + next.action + object + where;
    }

    if (op.kind == OpKind::choose && step.choice >= op.operand) {
      return "the model does not offer that choice" + where;
    }
    if (op.reads()) {
      event.reads_from = event_of(step.reads_from);
      event.result = recorder_.rerun().execution().value_of(event.reads_from, op.location);
      const std::string value = recorder_.show(op.location, event.result);
      if (value != step.read) return "the model reads " + value + where;
    }
    // To ask first whether it would wait is to run the thread again from its start, at every wait.
    std::optional<std::string> written;
    try {
      written = recorder_.perform(event).written;
    } catch (const validator::Refuted& refuted) {
      if (!recorder_.rerun().thread(thread).effect().blocked) return refuted.what();
      return "the model waits" + where;
    }
    if (written != step.written) return "the model writes " + written.value_or("nothing") + where;
    events_.push_back(event);
    return std::nullopt;
  }

  [[nodiscard]] std::vector<std::vector<EventId>> coherence(std::size_t steps) const {
    std::vector<std::vector<EventId>> orders(source_.layout().locations.size());
    for (const TraceObject& object : trace_.objects) {
      const std::optional<LocationId> location = location_of(object);
      for (const StepNumber write : object.writes) {
        if (location && write <= steps) orders[*location].push_back(event_of(write));
      }
    }
    return orders;
  }

  // The axiom that the first steps break, now that the model may use stronger orders.
  std::optional<std::string> forbids(std::size_t steps) {
    validator::Execution prefix = recorder_.rerun().execution();
    prefix.actions.resize(events_by_step_[steps]);
    prefix.coherence = coherence(steps);
    // What lies between an early step and the load that it passes may not have been run yet.
    if (prefix.has_early && prefix.size() < recorder_.rerun().execution().size())
      prefix.source = nullptr;
    try {
      validator::expect_consistent(prefix, trace_.scenario.memory_model);
    } catch (const validator::Refuted& broken) {
      return broken.what();
    }
    return std::nullopt;
  }

  ReplayDifference first_forbidden(std::size_t last) {
    const StepNumber first =
        *std::ranges::partition_point(std::views::iota(StepNumber{1}, last + 1),
                                      [&](StepNumber steps) { return !forbids(steps); });
    return differs(first,
                   fmt::format("{} does not allow it, as {}", name_of(trace_.scenario.memory_model),
                               forbids(first).value_or("")));
  }

  Source& source_;
  const Trace& trace_;
  trace::Recorder recorder_;
  std::map<std::string, ThreadId> threads_;
  std::map<std::string, LocationId> locations_;
  std::vector<Event> events_;
  std::vector<std::size_t> events_by_step_ = {0};  // how many there are once that step is over
};

}  // namespace

std::optional<FollowedTrace> follow_trace(Source& source, const Trace& trace) {
  Replay replay(source, trace);
  return replay.follow_all() ? std::nullopt : std::optional(replay.followed());
}

std::optional<ReplayDifference> replay_trace(Source& source, const Trace& trace) {
  for (;;) {
    try {
      return Replay(source, trace).run();
    } catch (const SourceOutdated&) {
      source.revise({});
    }
  }
}

}  // namespace lockcheck
