#include "reports/trace/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/trace/interplay.h"
#include "traces/words.h"

namespace lockcheck::trace {
namespace {

using Sentences = std::vector<std::string>;

std::string sentence(std::string text) {
  if (!text.ends_with('.') && !text.ends_with('!') && !text.ends_with('?')) text += '.';
  return text;
}

const std::string& object_name(const Trace& trace, const TraceStep& step) {
  return trace.objects[step.object.value_or(0)].shown_name();
}

std::string reading(const Trace& trace, const TraceStep& step) {
  return fmt::format("{} reads {} as {}", trace.threads[step.thread], object_name(trace, step),
                     step.read.value_or(""));
}

std::string stale_reading(const Trace& trace, const TraceStep& step) {
  const StepNumber missed = step.missed.value_or(0);
  const TraceStep& write = trace.step(missed);
  const std::string theirs = fmt::format("{}'s write of {} (step {})", trace.threads[write.thread],
                                         write.written.value_or(""), missed);
  return fmt::format(
      "{}, which is stale: {}", reading(trace, step),
      step.buffered ? theirs + " is still in its store buffer" : "it misses " + theirs);
}

std::string early_going(const Trace& trace, const TraceStep& step) {
  const StepNumber passed = step.passed.value_or(0);
  return fmt::format(R"({}'s "{}" goes early: it passes "{}" (step {}))",
                     trace.threads[step.thread], describe_briefly(trace, step),
                     describe_briefly(trace, trace.step(passed)), passed);
}

std::string in_function(const std::string& function) {
  return function.empty() ? "" : " in " + function;
}

std::string other_order(const Trace& trace, const TraceStep& step, const RivalAccess& rival) {
  const std::string& thread = trace.threads[rival.thread];
  if (rival.step) {
    return fmt::format("{}'s step {}{} had come first", thread, *rival.step,
                       in_function(rival.function));
  }
  return fmt::format("{} had first gone on to its {} of {}{} ({})", thread, rival.action,
                     object_name(trace, step), in_function(rival.function), place(rival.at));
}

std::string turning_story(const Trace& trace, const TurningPoint& point) {
  const TraceStep& step = trace.step(point.step);
  std::string deed =
      fmt::format(R"({} does "{}")", trace.threads[step.thread], describe_briefly(trace, step));
  if (step.read && !step.written) deed = reading(trace, step);
  std::string instead = "in another schedule";
  if (step.passed) {
    deed = early_going(trace, step);
  } else if (step.missed) {
    deed = stale_reading(trace, step);
    instead = "with the newer value";
  }
  if (point.rival) instead = "if " + other_order(trace, step, *point.rival);
  return fmt::format(
      "The failure is decided at step {}{}, where {}. It could still have passed {}.", point.step,
      in_function(step.stack.empty() ? "" : function_of(step.stack.back())), deed, instead);
}

// The last step that went early, or else the last stale read, unless the turning point is one.
std::optional<std::string> weak_memory_story(const Trace& trace) {
  if (const auto& point = trace.cause.turning_point;
      point && (trace.step(point->step).missed || trace.step(point->step).passed))
    return std::nullopt;
  std::optional<std::string> stale;
  for (StepNumber number = trace.steps.size(); number > 0; --number) {
    const TraceStep& step = trace.step(number);
    if (step.passed && step.written)
      return fmt::format("At step {}, {}.", number, early_going(trace, step));
    if (!stale && misled(trace, step))
      stale = fmt::format("At step {}, {}.", number, stale_reading(trace, step));
  }
  return stale;
}

std::string barriers_story(const Trace& trace,
                           const std::vector<std::vector<MissingBarrier>>& cures) {
  if (cures.empty()) return "No barrier would rule out a race here.";
  Sentences ways;
  for (const std::vector<MissingBarrier>& cure : cures) {
    Sentences gaps;
    for (const auto [after, before] : cure) {
      gaps.push_back(fmt::format("in {} between steps {} and {}",
                                 trace.threads[trace.step(after).thread], after, before));
    }
    ways.push_back(listed(gaps));
  }
  const std::size_t count = cures.front().size();
  return fmt::format("{} missing {}: {} would rule this run out.",
                     count == 1 ? "A barrier is" : "Barriers are", fmt::join(ways, ", or "),
                     count > 1          ? "full ones there together"
                     : cures.size() > 1 ? "a full one at any of those"
                                        : "a full one there");
}

// What each side of a race holds that the other does not, or that lets both in.
std::optional<std::string> locks_story(const Trace& trace) {
  const TraceStep& first = trace.step(trace.violation.steps.front());
  const TraceStep& second = trace.step(trace.violation.steps.back());
  const auto holds = [](const TraceStep& step) {
    Sentences names;
    for (const HeldLock& each : step.locks)
      names.push_back(each.lock + (each.exclusive ? "" : " (shared)"));
    return names.empty() ? "no lock that the checker knows of" : listed(names);
  };
  if (first.locks.empty() && second.locks.empty()) return std::nullopt;
  return fmt::format("As they race, {} holds {}, and {} holds {}.", trace.threads[first.thread],
                     holds(first), trace.threads[second.thread], holds(second));
}

// A write that was lost. With no turning point, the last read that was made untrue will do too: if
// one thread failed, only its own.
std::optional<std::string> overtaken_story(const Trace& trace) {
  std::vector<Interplay::Overtaking> found = Interplay(trace).overtaken();
  std::erase_if(found, [&](const Interplay::Overtaking& each) {
    const std::size_t reader = trace.step(each.read).thread;
    return !each.lost_at &&
           (trace.cause.turning_point || reader != trace.violation.thread.value_or(reader));
  });
  if (found.empty()) return std::nullopt;
  const auto [read, changed_at, lost_at] = std::ranges::max(
      found, {},
      [](const Interplay::Overtaking& each) { return std::pair(each.lost_at, each.read); });

  const TraceStep& write = trace.step(changed_at);
  std::string change = "changes it to " + write.written.value_or("");
  if (const std::vector<PartChange> changes = changed_parts(trace, write); changes.size() == 1) {
    const auto& [before, after] = changes.front();
    if (after && !after->value) change = "sets " + after->text;
    if (before && !before->value) change = "clears " + before->text;
  }
  return fmt::format("At step {}, {}, but {} then {} (step {}){}.", read,
                     reading(trace, trace.step(read)), trace.threads[write.thread], change,
                     changed_at,
                     lost_at ? fmt::format(", and step {} overwrites that", *lost_at) : "");
}

}  // namespace

std::string summary(const Trace& trace) {
  const TraceViolation& violation = trace.violation;
  const auto& [point, no_run_passes, barriers] = trace.cause;
  const std::string where = violation.thread ? " in " + trace.threads[*violation.thread] : "";
  Sentences all = {
      sentence(fmt::format("{}{} ({}, {}): {}", violation.kind, where, trace.scenario.model,
                           name_of(trace.scenario.memory_model), violation.message))};
  const auto add = [&](const std::optional<std::string>& story) {
    if (story) all.push_back(*story);
  };
  const bool is_race = !violation.steps.empty();
  const bool lacks_barrier = barriers && !barriers->empty();
  if (is_race && !lacks_barrier) add(locks_story(trace));
  if (point) add(turning_story(trace, *point));
  if (no_run_passes) add("With these choices, no other schedule that was tried passes either.");
  if (!is_race || !lacks_barrier) add(weak_memory_story(trace));
  if (barriers) add(barriers_story(trace, *barriers));
  if (!is_race && !lacks_barrier && !no_run_passes && violation.kind != kDeadlock)
    add(overtaken_story(trace));
  if (violation.happens_on)
    add(fmt::format("This trace can happen {}.", describe_processors(*violation.happens_on)));
  return fmt::to_string(fmt::join(all, " "));
}

}  // namespace lockcheck::trace
