#include "validator/validator.h"

#include <fmt/core.h>

#include <algorithm>

#include "validator/axioms.h"
#include "validator/execution.h"
#include "validator/stuck.h"

namespace lockcheck {
namespace {

using validator::Refuted;
using validator::Rerun;

// The idle and end checks that fail now. None do if the state is neither.
std::vector<Failure> failed_checks(Source& source, Rerun& rerun) {
  const Layout& layout = source.layout();
  bool at_end = true;
  for (ThreadId thread = 0; thread < rerun.thread_count(); ++thread) {
    const Op op = rerun.thread(thread).op();
    if (op.kind == OpKind::idle) {
      at_end = false;
    } else if (op.kind != OpKind::done && !(op.may_rest && rerun.blocked_on_last_write(thread))) {
      return {};
    }
  }
  std::vector<Value> values;
  for (LocationId location = 0; location < layout.locations.size(); ++location) {
    values.push_back(rerun.execution().last_value(location));
  }
  std::vector<Failure> failures;
  if (layout.has_idle_check) failures = source.check(Moment::idle, values);
  if (layout.has_end_check && at_end) {
    std::ranges::move(source.check(Moment::end, values), std::back_inserter(failures));
  }
  return failures;
}

Judgement find_violation(Source& source, Rerun& rerun, const std::string& kind, MemoryModel model) {
  Judgement found;
  for (ThreadId thread = 0; thread < rerun.thread_count(); ++thread) {
    const ThreadRun& run = rerun.thread(thread);
    if (run.op().kind != OpKind::fail || run.failure().kind != kind) continue;
    found.failure = run.failure();
    found.failed_thread = thread;
    return found;
  }
  for (const Failure& failure : failed_checks(source, rerun)) {
    if (failure.kind != kind) continue;
    found.failure = failure;
    return found;
  }
  if (kind == kDataRace) {
    found.race = first_race(rerun.execution(), model);
    if (!found.race) throw Refuted("no two accesses race");
  } else if (kind == kDeadlock || kind == kLostWakeup || kind == kLivelock) {
    found.stuck = validator::expect_hang(source, rerun, kind);
  } else {
    throw Refuted(fmt::format("no thread and no check fails with {}", kind));
  }
  return found;
}

Judgement examine(Source& source, const Counterexample& counterexample, MemoryModel model) {
  const std::optional<EventId> cycle_start = counterexample.cycle_start;
  if (cycle_start && counterexample.kind != kLivelock) throw Refuted("only a livelock has a cycle");
  if (cycle_start &&
      (*cycle_start < 0 || std::cmp_greater_equal(*cycle_start, counterexample.events.size()))) {
    throw Refuted("the cycle starts at no event");
  }

  Rerun rerun(source);
  std::vector<std::vector<Value>> identities;
  for (const Event& event : counterexample.events) {
    if (cycle_start == rerun.execution().size()) {
      rerun.expect_caught_up();
      for (ThreadId thread = 0; thread < rerun.thread_count(); ++thread) {
        identities.push_back(rerun.thread(thread).identity());
      }
    }
    rerun.perform(event);
  }
  rerun.expect_caught_up();
  rerun.set_coherence(counterexample.coherence);
  validator::expect_consistent(rerun.execution(), model);

  if (!cycle_start) return find_violation(source, rerun, counterexample.kind, model);
  validator::expect_livelock(rerun, *cycle_start, identities, model);
  return {};
}

}  // namespace

Judgement judge(Source& source, const Counterexample& counterexample, MemoryModel model) {
  try {
    return examine(source, counterexample, model);
  } catch (const Refuted& refuted) {
    Judgement judgement;
    judgement.refutation = refuted.what();
    return judgement;
  }
}

std::vector<MemoryModel> processors_with(Source& source, const Counterexample& counterexample) {
  Rerun rerun(source);
  for (const Event& event : counterexample.events) rerun.perform(event);
  rerun.set_coherence(counterexample.coherence);
  // Under tso a plain read is ordered after the write that it reads, but that is the race itself.
  validator::Execution unread = rerun.execution();
  for (validator::Action& action : unread.actions) {
    if (action.order == Order::plain || action.ghost) action.reads_from = kInitialWrite;
  }
  const auto has_it = [&](MemoryModel processor) {
    if (counterexample.cycle_start) return !refute(source, counterexample, processor);
    try {
      validator::expect_consistent(rerun.execution(), processor);
      return counterexample.kind != kDataRace ||
             first_race(processor == MemoryModel::tso ? unread : rerun.execution(), processor);
    } catch (const Refuted&) {
      return false;
    }
  };
  std::vector<MemoryModel> found;
  std::ranges::copy_if(kProcessors, std::back_inserter(found), has_it);
  return found;
}

std::optional<std::string> refute(Source& source, const Counterexample& counterexample,
                                  MemoryModel model) {
  return judge(source, counterexample, model).refutation;
}

}  // namespace lockcheck
