#include "traces/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace lockcheck {
namespace trace {
namespace {

template <class Threads>
std::string names_of(const Trace& trace, const Threads& threads) {
  std::vector<std::string> names;
  names.reserve(threads.size());
  for (const std::size_t thread : threads) names.push_back(trace.threads[thread]);
  return listed(names);
}

std::string describe_wait(const Trace& trace, const ThreadEnd& end) {
  if (!end.object) return "waits";
  const TraceObject& object = trace.objects[*end.object];
  std::string asleep = sleeps(trace, end) ? "sleeps on " + object.name : "";
  if (!end.wants) {
    if (!asleep.empty()) return asleep;
    return fmt::format("waits for {} to change from {}", object.shown_name(), object.last);
  }
  const std::string holders =
      end.holders.empty()
          ? "it could have"
          : names_of(trace, end.holders) + (end.holders.size() == 1 ? " holds" : " hold");
  return fmt::format("{} for {}, which {}", asleep.empty() ? "waits" : asleep, end.wants->lock,
                     holders);
}

std::string describe_access(const Trace& trace, const TraceStep& step) {
  const TraceObject& object = trace.objects[step.object.value_or(0)];
  const std::string read = step.read.value_or("");
  const std::string written = step.written.value_or("");
  if (object.kind == ObjectKind::lock) {
    const bool failed = step.read && step.read == step.written;
    return fmt::format("{} {}{}", step.action, object.name, failed ? ": fails" : "");
  }
  if (!object.stands_for.empty()) {
    return fmt::format("{} {} {}", step.written ? "leaves" : "finds", object.stands_for,
                       step.written ? written : read);
  }
  if (object.kind == ObjectKind::semaphore) return fmt::format("{} {}", step.action, object.name);
  if (step.expected) {
    return fmt::format("{} {} fails: it is {}, not {}", step.action, object.name, read,
                       *step.expected);
  }
  if (!step.read) return fmt::format("{} {} = {}", step.action, object.name, written);
  if (!step.written || read == written) {
    return fmt::format("{} {}: {}", step.action, object.name, read);
  }
  return fmt::format("{} {}: {} -> {}", step.action, object.name, read, written);
}

// "+HAS_WAITERS", "-LOCKED" or "refcount 1 -> 2".
std::string describe_change(const PartChange& change) {
  const auto& [before, after] = change;
  if (before && after) return fmt::format("{} -> {}", before->text, after->value.value_or(""));
  return after ? "+" + after->text : "-" + before.value_or(ValuePart{}).text;
}

}  // namespace

std::string listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string describe_processors(const std::vector<MemoryModel>& happens_on) {
  if (happens_on.empty()) return "only in C11";
  std::vector<std::string> with;
  std::vector<std::string> without;
  for (const MemoryModel each : kProcessors)
    (std::ranges::count(happens_on, each) > 0 ? with : without).emplace_back(processor_name(each));
  if (without.empty()) return "on every processor";
  return fmt::format("on {}; not on {}", listed(with), fmt::join(without, " or "));
}

std::string function_of(const std::string& call) { return call.substr(0, call.find('(')); }

std::string place(const SourceLine& at) {
  return at.file.empty() ? fmt::format("line {}", at.line) : fmt::format("{}:{}", at.file, at.line);
}

std::vector<PartChange> changed_parts(const Trace& trace, const TraceStep& step) {
  if (!step.object || !step.read || !step.written) return {};
  const TraceObject& object = trace.objects[*step.object];
  if (!object.stands_for.empty()) return {};
  ValueParts gone = object.parts_of(*step.read);
  const std::size_t old_count = gone.size();
  std::vector<PartChange> changes;
  for (const ValuePart& part : object.parts_of(*step.written)) {
    if (std::erase(gone, part) == 0) changes.push_back({std::nullopt, part});
  }
  if (gone.size() == old_count) return {};

  for (PartChange& change : changes) {
    const auto was = std::ranges::find_if(gone, [&](const ValuePart& old) {
      return change.after && change.after->value && old.value && old.name == change.after->name;
    });
    if (was == gone.end()) continue;
    change.before = *was;
    gone.erase(was);
  }
  for (const ValuePart& part : gone) changes.push_back({part, std::nullopt});
  return changes;
}

std::string describe_briefly(const Trace& trace, const TraceStep& step) {
  std::vector<std::string> changes;
  for (const PartChange& change : changed_parts(trace, step)) {
    changes.push_back(describe_change(change));
  }
  if (changes.empty()) return describe_step(trace, step);
  return fmt::format("{} {}: {}", step.action, trace.objects[step.object.value_or(0)].name,
                     fmt::join(changes, " "));
}

std::string patch_mark(const Trace& trace, const SourceLine& at) {
  return trace.patch.lines.contains(at) ? fmt::format(" (PATCH line {})", at.line) : "";
}

std::string patch_mark_of_call(const Trace& trace, const TraceOperation& operation,
                               std::size_t depth) {
  const std::size_t from_end = operation.stack.size() - depth;
  if (from_end <= operation.called_at.size()) {
    std::string mark =
        patch_mark(trace, operation.called_at[operation.called_at.size() - from_end]);
    if (!mark.empty()) return mark;
  }
  return trace.patch.functions.contains(function_of(operation.stack[depth])) ? " (PATCHED)" : "";
}

std::string patch_mark_of_step(const Trace& trace, const TraceStep& step) {
  std::string mark = patch_mark(trace, step.at);
  for (std::size_t depth = step.stack.size();
       mark.empty() && depth-- > step.stack.size() - step.entered;)
    mark = patch_mark_of_call(trace, step, depth);
  return mark;
}

bool sleeps(const Trace& trace, const ThreadEnd& end) {
  return end.object && trace.objects[*end.object].kind == ObjectKind::semaphore;
}

std::string describe_end(const Trace& trace, const ThreadEnd& end) {
  switch (end.status) {
    case ThreadStatus::blocked:
      return describe_wait(trace, end);
    case ThreadStatus::resting:
      return "rests: it " + describe_wait(trace, end);
    case ThreadStatus::failed:
      return "fails at " + place(end.at);
    case ThreadStatus::done:
      return "has ended";
    case ThreadStatus::idle:
      return "is idle";
    default:
      return "is still running";
  }
}

std::string describe_race(const Trace& trace) {
  const TraceStep& first = trace.step(trace.violation.steps.front());
  const TraceStep& second = trace.step(trace.violation.steps.back());
  const auto verb = [](const TraceStep& step) { return step.written ? "writes" : "reads"; };
  return fmt::format("{} {} {} at {}, {} {} it at {}, and nothing orders the two",
                     trace.threads[first.thread], verb(first),
                     trace.objects[first.object.value_or(0)].name, place(first.at),
                     trace.threads[second.thread], verb(second), place(second.at));
}

// A lost wakeup is told of those who sleep, if any do: the rest wait because of them.
std::string describe_hang(const Trace& trace, const std::vector<ThreadId>& stuck) {
  const bool others_go_on = std::ranges::any_of(trace.ends, [](const ThreadEnd& end) {
    return end.status == ThreadStatus::running || end.status == ThreadStatus::idle;
  });
  std::vector<std::string> waits;
  std::vector<std::string> sleepers;
  for (const ThreadEnd& end : trace.ends) {
    const bool is_stuck = std::ranges::count(stuck, end.thread) > 0;
    const std::string& name = trace.threads[end.thread];
    if (is_stuck && end.status == ThreadStatus::running) {
      waits.push_back(fmt::format("{} keeps coming back to {}", name, place(end.at)));
    }
    if (end.status != ThreadStatus::blocked || (others_go_on && !is_stuck)) continue;
    waits.push_back(name + " " + describe_wait(trace, end));
    if (!sleeps(trace, end)) continue;
    sleepers.push_back(name + " sleeps on " + trace.objects[end.object.value_or(0)].name);
  }
  if (others_go_on)
    return fmt::format("{}. No later step of any thread can end that", fmt::join(waits, "; "));
  if (trace.violation.kind == kDeadlock) return fmt::format("{}", fmt::join(waits, "; "));
  if (!sleepers.empty()) waits = sleepers;
  return fmt::format("{}, and nobody is left to wake {}", fmt::join(waits, "; "),
                     waits.size() == 1 ? "it" : "them");
}

std::string describe_livelock(const Trace& trace) {
  const StepNumber start = trace.violation.cycle_start.value_or(1);
  std::set<std::size_t> moving;
  for (StepNumber number = start; number <= trace.steps.size(); ++number) {
    moving.insert(trace.step(number).thread);
  }
  return fmt::format("{} can repeat {} for ever, with no progress", names_of(trace, moving),
                     start == trace.steps.size()
                         ? fmt::format("step {}", start)
                         : fmt::format("steps {} to {}", start, trace.steps.size()));
}

}  // namespace trace

std::string describe_step(const Trace& trace, const TraceStep& step) {
  if (step.object) return trace::describe_access(trace, step);
  if (step.order) {
    return fmt::format("{} ({})", step.action, trace::name_in(trace::kOrderNames, *step.order));
  }
  if (step.op == OpKind::choose) return fmt::format("(choice) {}: {}", step.action, step.choice);
  return step.action;
}

}  // namespace lockcheck
