#include "questions/exact_outcomes.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "processors/reordered_source.h"
#include "validator/axioms.h"
#include "validator/processor_axioms.h"
#include "verdict/processor_attempts.h"

namespace lockcheck {
namespace {

// A loop that writes is cut when it has come back to one state this often, and any loop when its
// thread has taken this many steps.
constexpr int kMostReturns = 2;
constexpr std::size_t kMostStepsInThread = 200;

// A thread after some steps.
struct Stand {
  Op op;
  std::vector<Value> identity;
  Value result = 0;  // of the step that led here
  int writes = 0;    // so far
};

// NOLINTBEGIN(misc-no-recursion): once for each step, and those are bounded.
class AllExecutions {
 public:
  // `expect_prefix` throws Refuted to end an execution early. `counts` judges a whole one.
  using Execution = validator::Execution;
  AllExecutions(Source& source, std::function<void(const Execution&)> expect_prefix,
                std::function<bool(const Execution&)> counts, ExactOutcomes& found)
      : source_(source),
        expect_prefix_(std::move(expect_prefix)),
        counts_(std::move(counts)),
        found_(found) {
    execution_.layout = &source.layout();
    execution_.coherence.resize(source.layout().locations.size());
    for (ThreadId thread = 0; thread < source.layout().threads.size(); ++thread) {
      const std::unique_ptr<ThreadRun> run = source.start(thread);
      paths_.push_back({Stand{run->op(), run->identity()}});
    }
  }

  void build() { extend(std::vector<EventId>(paths_.size(), kInitialWrite)); }

 private:
  // The first thread that has not ended goes next, unless it reads a write that is yet to come. So
  // each execution is built once. A thread reads no write that was added before its `oldest`.
  void extend(std::vector<EventId> oldest) {
    source_.heed_limits();
    bool ended = true;
    for (ThreadId thread = 0; thread < paths_.size(); ++thread) {
      const Op op = paths_[thread].back().op;
      if (op.ended()) continue;
      ended = false;
      const EventId from = std::exchange(oldest[thread], kInitialWrite);
      try_each_step(thread, op, from, oldest);
      if (!op.reads()) return;
      oldest[thread] = execution_.size();
    }
    if (ended) record_outcome();
  }

  void try_each_step(ThreadId thread, const Op& op, EventId from,
                     const std::vector<EventId>& oldest) {
    validator::Action action{
        .thread = thread, .kind = op.kind, .order = op.order, .location = op.location};
    if (!op.accesses()) {
      const Value results = op.kind == OpKind::choose ? op.operand : 1;
      for (; action.result < results; ++action.result) try_step(action, 0, oldest);
      return;
    }
    const std::vector<EventId> writes = execution_.coherence[op.location];
    action.reads = op.reads();
    for (std::size_t place = 0; place <= writes.size(); ++place) {
      if (action.reads) {
        action.reads_from = place == 0 ? kInitialWrite : writes[place - 1];
        if (action.reads_from < from) continue;
        action.result = execution_.value_of(action.reads_from, op.location);
      }
      action.writes = op.writes_after(action.result);
      action.order = op.order_after(action.result);
      try_step(action, static_cast<std::ptrdiff_t>(place), oldest);
    }
  }

  // `place` is where its write goes among the location's.
  void try_step(const validator::Action& action, std::ptrdiff_t place,
                const std::vector<EventId>& oldest) {
    std::vector<EventId>* order = action.writes ? &execution_.coherence[action.location] : nullptr;
    if (order != nullptr) order->insert(order->begin() + place, execution_.size());
    execution_.actions.push_back(action);
    if (is_consistent()) {
      std::vector<Stand>& path = paths_[action.thread];
      path.push_back(run_last_action());
      if (is_worth_extending(path)) extend(oldest);
      path.pop_back();
    }
    execution_.actions.pop_back();
    if (order != nullptr) order->erase(order->begin() + place);
  }

  [[nodiscard]] bool is_consistent() const {
    try {
      expect_prefix_(execution_);
      return true;
    } catch (const validator::Refuted&) {
      return false;
    }
  }

  Stand run_last_action() {
    validator::Action& action = execution_.actions.back();
    const std::vector<Stand>& path = paths_[action.thread];
    const std::unique_ptr<ThreadRun> run = source_.start(action.thread);
    for (std::size_t at = 1; at < path.size(); ++at) run->advance(path[at].result);
    run->advance(action.result);
    action.written = run->effect().written;
    return {run->op(), run->identity(), action.result,
            path.back().writes + (action.writes ? 1 : 0)};
  }

  // A turn that wrote nothing can be left out of an execution, and its final state stays.
  bool is_worth_extending(const std::vector<Stand>& path) {
    int returns = 0;
    for (std::size_t at = 0; at + 1 < path.size(); ++at) {
      if (path[at].identity != path.back().identity) continue;
      if (path[at].writes == path.back().writes) return false;
      ++returns;
    }
    if (returns <= kMostReturns && path.size() <= kMostStepsInThread) return true;
    found_.loop_was_cut = true;
    return false;
  }

  void record_outcome() {
    Outcome outcome;
    for (const std::vector<Stand>& path : paths_) outcome.exits.push_back(path.back().op.operand);
    for (LocationId location = 0; location < execution_.coherence.size(); ++location) {
      outcome.values.push_back(execution_.last_value(location));
    }
    if (counts_(execution_)) found_.outcomes.insert(std::move(outcome));
  }

  Source& source_;
  std::function<void(const Execution&)> expect_prefix_;
  std::function<bool(const Execution&)> counts_;
  ExactOutcomes& found_;
  validator::Execution execution_;
  std::vector<std::vector<Stand>> paths_;  // by thread, from its start
};
// NOLINTEND(misc-no-recursion)

// The threads are run again until no more of their operations can go early.
void find_on_processor(Source& source, const SearchOptions& options, ExactOutcomes& found) {
  const MemoryModel processor = options.memory_model;
  Program program(source, {.anonymous = false, .untouched = {}});
  for (bool looks_ahead = false;; looks_ahead = true) {
    processors::ReorderedSource reordered(program, reading_of(processor), looks_ahead,
                                          options.reduce && options.reductions.late_helpers);
    const Limits limits(reordered, options);
    const auto is_allowed = [&](const validator::Execution& execution) {
      Counterexample run{{}, {}, execution.coherence, {}};
      for (const validator::Action& action : execution.actions)
        run.events.push_back({action.thread, action.result, action.reads_from});
      run = reordered.lift(run);
      try {
        validator::Rerun rerun(source);
        for (const Event& event : run.events) rerun.perform(event);
        rerun.expect_caught_up();
        rerun.set_coherence(run.coherence);
        validator::expect_consistent(rerun.execution(), processor);
        found.race = found.race || validator::first_race_on(processor, rerun.execution());
        return true;
      } catch (const validator::Refuted&) {
        return false;
      }
    };
    AllExecutions(reordered, validator::expect_coherent, is_allowed, found).build();
    if (reordered.changes().adds) continue;
    found.loop_was_cut |= !reordered.bound().empty();
    return;
  }
}

}  // namespace

ExactOutcomes exact_outcomes(Source& source, const SearchOptions& options) {
  ExactOutcomes found;
  try {
    const Limits limits(source, options);
    const auto expect_prefix = [&](const validator::Execution& execution) {
      validator::expect_consistent(execution, options.memory_model);
    };
    if (is_arm_or_power(options.memory_model)) {
      find_on_processor(source, options, found);
    } else {
      AllExecutions(
          source, expect_prefix, [](const auto&) { return true; }, found)
          .build();
    }
  } catch (const LimitReached& limit) {
    found.incomplete = limit.what();
  }
  return found;
}

}  // namespace lockcheck
