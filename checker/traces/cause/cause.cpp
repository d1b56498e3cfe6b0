#include "traces/cause/cause.h"

#include <algorithm>

#include "program/limits.h"
#include "traces/cause/missing_barriers.h"
#include "traces/cause/turning_point.h"
#include "traces/recorder.h"
#include "traces/replay.h"
#include "traces/words.h"
#include "validator/axioms.h"

namespace lockcheck {
namespace {

using validator::Execution;

constexpr int kMostRevisions = 3;

class Inquiry {
 public:
  Inquiry(Source& source, Trace& trace, const FollowedTrace& followed)
      : source_(source), trace_(trace), followed_(followed), rerun_(source) {
    for (const Event& event : followed.counterexample.events) rerun_.perform(event);
    rerun_.set_coherence(followed.counterexample.coherence);
  }

  void find_barriers() {
    const auto found =
        trace::find_missing_barriers(rerun_.execution(), model(), !trace_.violation.steps.empty());
    if (!found) return;
    std::vector<std::vector<MissingBarrier>> cures;
    for (const std::vector<trace::Gap>& gaps : *found) {
      cures.emplace_back();
      for (const auto [after, before] : gaps) {
        const auto &first = followed_.steps[after], &second = followed_.steps[before];
        if (!first || !second) return;
        cures.back().push_back({*first, *second});
      }
    }
    trace_.cause.barriers = std::move(cures);
  }

  std::optional<Counterexample> find_turning_point() {
    const trace::Departure found =
        trace::find_departure(source_, followed_.counterexample, rerun_.execution(), model());
    trace_.cause.no_run_passes = found.no_run_passes;
    const std::optional<StepNumber> step =
        found.passing ? followed_.steps[found.event] : std::nullopt;
    if (!found.passing || !step) return std::nullopt;

    // The search ran on what had been learned of the threads. The claim rests on their own code.
    TurningPoint point{.step = *step, .rival = {}, .changed_reads = {}};
    trace::Recorder recorder(source_);
    for (const Event& event : found.passing->events) {
      if (recorder.rerun().execution().size() == found.rival)
        point.rival = rival_from(recorder.pending(event.thread));
      recorder.rerun().perform(event);
    }
    recorder.rerun().set_coherence(found.passing->coherence);
    const Execution& passing = recorder.rerun().execution();
    validator::expect_consistent(passing, model());
    for (ThreadId thread = 0; thread < rerun_.thread_count(); ++thread)
      compare(thread, passing, found.rival, point);
    trace_.cause.turning_point = std::move(point);
    return found.passing;
  }

 private:
  [[nodiscard]] MemoryModel model() const { return trace_.scenario.memory_model; }

  static RivalAccess rival_from(const TraceOperation& operation) {
    const std::string call = operation.stack.empty() ? "" : operation.stack.back();
    return {operation.thread, operation.action, trace::function_of(call), operation.at, {}};
  }

  // A thread does the same in both runs until one of its results differs.
  void compare(ThreadId thread, const Execution& passing, std::optional<EventId> rival,
               TurningPoint& point) const {
    const Execution& failing = rerun_.execution();
    const std::vector<EventId> own = failing.events_of(thread);
    const std::vector<EventId> other = passing.events_of(thread);
    for (std::size_t at = 0; at < std::min(own.size(), other.size()); ++at) {
      const std::optional<StepNumber> step = followed_.steps[own[at]];
      if (point.rival && other[at] == rival) point.rival->step = step;
      if (failing[own[at]].result == passing[other[at]].result) continue;
      if (step) point.changed_reads.push_back(*step);
      return;
    }
  }

  Source& source_;
  Trace& trace_;
  const FollowedTrace& followed_;
  validator::Rerun rerun_;
};

std::optional<Counterexample> inquire(Source& source, Trace& trace) {
  const std::optional<FollowedTrace> followed = follow_trace(source, trace);
  if (!followed) return std::nullopt;
  Inquiry inquiry(source, trace, *followed);
  const auto& barriers = trace.cause.barriers;
  if (!barriers) inquiry.find_barriers();
  // A race that a barrier cures is there in any schedule that makes both accesses.
  if (!trace.violation.steps.empty() && barriers && !barriers->empty()) return std::nullopt;
  return inquiry.find_turning_point();
}

}  // namespace

// The violation is real whatever other runs do, so their faults only leave it unexplained.
std::optional<Counterexample> find_cause(Source& source, Trace& trace) {
  for (int revisions = 0; revisions <= kMostRevisions; ++revisions) {
    try {
      if (revisions > 0) source.revise({});
      return inquire(source, trace);
    } catch (const SourceOutdated&) {
      continue;
    } catch (const LimitReached&) {
    } catch (const ModelError&) {
    } catch (const validator::Refuted&) {
    }
    break;
  }
  return std::nullopt;
}

}  // namespace lockcheck
