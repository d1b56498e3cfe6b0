#include "reports/trace/significance.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "traces/words.h"

namespace lockcheck::trace {
namespace {

bool is_data(const TraceObject& object) {
  return object.kind == ObjectKind::atomic || object.kind == ObjectKind::plain;
}

bool mentions(std::string_view text, std::string_view name) {
  const auto inside_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (std::size_t at = text.find(name); at != std::string_view::npos;
       at = text.find(name, at + 1)) {
    if (!inside_word(at - 1) && !inside_word(at + name.size())) return true;
  }
  return false;
}

// A stale read of the very value that it missed changes nothing.
bool misled(const Trace& trace, const TraceStep& step) {
  return step.missed && trace.step(*step.missed).written != step.read;
}

// How the threads' accesses bear on each other.
class Interplay {
 public:
  // A read, and the write by which another thread then made it untrue.
  struct Overtaking {
    StepNumber read = 0;
    StepNumber write = 0;
    std::optional<StepNumber> lost_at{};  // where the reader stores over that write, unseen
  };

  explicit Interplay(const Trace& trace) : trace_(trace), lasting_(trace.steps.size() + 1) {
    std::vector<bool> seen(lasting_.size());
    for (const TraceStep& step : trace.steps) {
      if (step.reads_from == 0 || trace.step(step.reads_from).thread == step.thread) continue;
      seen[step.reads_from] = true;
    }
    for (const TraceObject& object : trace.objects) find_lasting_writes(object, seen);
    find_overtaken_reads();
  }

  [[nodiscard]] bool lasts(StepNumber write) const { return lasting_[write]; }
  [[nodiscard]] const std::vector<Overtaking>& overtaken() const { return overtaken_; }

 private:
  [[nodiscard]] std::set<ValuePart> parts_after(const TraceObject& object, StepNumber write) const {
    const ValueParts parts =
        object.parts_of(write == 0 ? object.initial : trace_.step(write).written.value_or(""));
    return {parts.begin(), parts.end()};
  }

  void find_lasting_writes(const TraceObject& object, const std::vector<bool>& seen) {
    std::vector<StepNumber> row{0};
    for (std::size_t at = 0; at < object.writes.size(); ++at) {
      const StepNumber write = row.emplace_back(object.writes[at]);
      if (at + 1 == object.writes.size() || seen[write] ||
          trace_.step(object.writes[at + 1]).thread != trace_.step(write).thread) {
        mark_net_changes(object, row);
        row = {write};
      }
    }
  }

  // `row` is a write, then those that one thread makes before another looks. One of these lasts if
  // it gives a flag its final state, so setting a lock bit and clearing it counts for nothing.
  void mark_net_changes(const TraceObject& object, const std::vector<StepNumber>& row) {
    const auto first = parts_after(object, row.front());
    const auto last = parts_after(object, row.back());
    ValueParts changed;
    std::ranges::set_symmetric_difference(first, last, std::back_inserter(changed));
    if (first.size() == 1 && last.size() == 1 && !changed.empty()) changed = {*last.begin()};
    for (std::size_t at = row.size() - 1; at > 0 && !changed.empty(); --at) {
      const auto before = parts_after(object, row[at - 1]);
      const auto flips = [&](const ValuePart& part) {
        return before.contains(part) != last.contains(part);
      };
      lasting_[row[at]] = std::erase_if(changed, flips) > 0;
    }
  }

  // By thread: the last step at which it may still act on what it saw. In a lost wakeup, ending
  // without a word to anyone is such an act.
  [[nodiscard]] std::vector<StepNumber> last_acts() const {
    std::vector<StepNumber> last(trace_.threads.size());
    for (StepNumber number = 1; number <= trace_.steps.size(); ++number) {
      last[trace_.step(number).thread] = number;
    }
    for (const ThreadEnd& end : trace_.ends) {
      if (end.status != ThreadStatus::blocked && trace_.violation.kind != kLostWakeup) continue;
      last[end.thread] = trace_.steps.size();
    }
    return last;
  }

  // Only a thread's last look before the change counts. An update has already acted on its look, so
  // it counts only if a store follows.
  void find_overtaken_reads() {
    const std::vector<StepNumber> last_act = last_acts();
    std::vector<std::map<std::size_t, Overtaking>> looks(trace_.objects.size());
    for (StepNumber number = 1; number <= trace_.steps.size(); ++number) {
      const TraceStep& step = trace_.step(number);
      if (!step.object || !is_data(trace_.objects[*step.object])) continue;
      std::map<std::size_t, Overtaking>& last_looks = looks[*step.object];
      if (const auto own = last_looks.extract(step.thread);
          own && own.mapped().write != 0 && !step.read) {
        overtaken_.push_back({own.mapped().read, own.mapped().write, number});
      }
      for (auto& [thread, look] : last_looks) {
        if (look.write != 0 || !lasts(number)) continue;
        look.write = number;
        if (!trace_.step(look.read).written && last_act[thread] >= number)
          overtaken_.push_back(look);
      }
      if (step.read) last_looks[step.thread] = {number};
    }
  }

  const Trace& trace_;
  std::vector<bool> lasting_;  // by step number
  std::vector<Overtaking> overtaken_;
};

class Scales {
 public:
  explicit Scales(const Trace& trace)
      : trace_(trace), interplay_(trace), weights_(trace.steps.size() + 1, Weight::routine) {}

  std::vector<Weight> weigh() && {
    weigh_steps_alone();
    weigh_communication();
    for (const auto& [read, write, lost_at] : interplay_.overtaken()) {
      raise({read, write, lost_at.value_or(write)}, Weight::overtaken);
    }
    weigh_named_objects();
    for (const ThreadEnd& end : trace_.ends) weigh_end(end);
    for (const StepNumber racing : trace_.violation.steps) raise({racing}, Weight::essential);
    return std::move(weights_);
  }

 private:
  void raise(std::initializer_list<StepNumber> steps, Weight weight) {
    for (const StepNumber step : steps) weights_[step] = std::max(weights_[step], weight);
  }

  [[nodiscard]] bool is_on(const TraceStep& step, ObjectKind kind) const {
    return step.object && trace_.objects[*step.object].kind == kind;
  }
  [[nodiscard]] bool is_on_data(const TraceStep& step) const {
    return step.object && is_data(trace_.objects[*step.object]);
  }

  void weigh_steps_alone() {
    for (StepNumber number = 1; number <= trace_.steps.size(); ++number) {
      const TraceStep& step = trace_.step(number);
      if (is_on(step, ObjectKind::lock)) raise({number}, Weight::lock);
      if (is_on(step, ObjectKind::semaphore)) raise({number}, Weight::communication);
      if (is_on_data(step) && interplay_.lasts(number)) raise({number}, Weight::change);
      if (step.choice != 0) raise({number}, Weight::choice);
      if (trace_.patch.lines.contains(step.at)) raise({number}, Weight::essential);
      if (step.passed) raise({number, *step.passed}, Weight::essential);
      if (step.missed) {
        raise({number, *step.missed}, misled(trace_, step) ? Weight::essential : Weight::change);
      }
      if (step.object && number >= trace_.violation.cycle_start.value_or(number + 1)) {
        raise({number}, Weight::evidence);
      }
    }
  }

  // A read counts when it brings news: a value from another thread that this one has not seen.
  void weigh_communication() {
    std::map<std::pair<std::size_t, std::size_t>, std::string> known;
    for (StepNumber number = 1; number <= trace_.steps.size(); ++number) {
      const TraceStep& step = trace_.step(number);
      if (!step.object || !is_on_data(step)) continue;
      const std::string& initial = trace_.objects[*step.object].initial;
      std::string& value = known.try_emplace({step.thread, *step.object}, initial).first->second;
      if (step.read && step.read != value && (!step.written || interplay_.lasts(number))) {
        raise({number}, Weight::communication);
        if (interplay_.lasts(step.reads_from)) raise({step.reads_from}, Weight::communication);
      }
      value = step.written.value_or(step.read.value_or(""));
    }
  }

  void weigh_named_objects() {
    for (const TraceObject& object : trace_.objects) {
      if (object.writes.empty() || !mentions(trace_.violation.message, object.name)) continue;
      if (object.kind != ObjectKind::lock) raise({object.writes.back()}, Weight::evidence);
    }
  }

  // A thread that fails or waits does so on its last news, and holds what it took and kept.
  void weigh_end(const ThreadEnd& end) {
    const bool stopped = end.status == ThreadStatus::failed || end.status == ThreadStatus::blocked;
    // In a lost wakeup, so does one that woke others and then saw nobody else to wake.
    const auto signals = [&](const TraceStep& step) {
      return step.thread == end.thread && is_on(step, ObjectKind::semaphore);
    };
    const bool waker =
        trace_.violation.kind == kLostWakeup && std::ranges::any_of(trace_.steps, signals);
    bool news_found = !stopped && !waker;
    std::vector<HeldLock> kept;
    if (trace_.violation.kind == kDeadlock) kept = end.locks;
    for (StepNumber number = trace_.steps.size(); number > 0; --number) {
      const TraceStep& step = trace_.step(number);
      if (step.thread != end.thread) continue;
      if (!news_found && step.read && is_on_data(step)) {
        news_found = true;
        raise({number}, Weight::evidence);
        if (interplay_.lasts(step.reads_from)) raise({step.reads_from}, Weight::evidence);
      }
      const auto not_yet = [&](const HeldLock& held) {
        return std::ranges::count(step.locks, held) == 0;
      };
      if (std::erase_if(kept, not_yet) > 0) raise({number}, Weight::essential);
    }
  }

  const Trace& trace_;
  Interplay interplay_;
  std::vector<Weight> weights_;
};

std::string sentence(std::string text) {
  if (!text.ends_with('.') && !text.ends_with('!') && !text.ends_with('?')) text += '.';
  return text;
}

std::string reading(const Trace& trace, StepNumber number) {
  const TraceStep& step = trace.step(number);
  return fmt::format("At step {}, {} reads {} as {}", number, trace.threads[step.thread],
                     trace.objects[step.object.value_or(0)].name, step.read.value_or(""));
}

std::string stale_story(const Trace& trace, StepNumber read) {
  const StepNumber missed = trace.step(read).missed.value_or(0);
  const TraceStep& write = trace.step(missed);
  const bool buffered =
      trace.scenario.memory_model == MemoryModel::tso && write.op == OpKind::store;
  return fmt::format("{}, which is stale: {}'s write of {} (step {}) {}.", reading(trace, read),
                     trace.threads[write.thread], write.written.value_or(""), missed,
                     buffered ? "is still in its store buffer" : "has not reached it");
}

std::string early_story(const Trace& trace, StepNumber number) {
  const TraceStep& step = trace.step(number);
  const StepNumber passed = step.passed.value_or(0);
  return fmt::format("At step {}, {}'s write of {} goes early: it passes \"{}\" (step {}).", number,
                     trace.threads[step.thread], trace.objects[step.object.value_or(0)].name,
                     describe_step(trace, trace.step(passed)), passed);
}

std::string overtaken_story(const Trace& trace, const Interplay::Overtaking& overtaking) {
  const TraceStep& write = trace.step(overtaking.write);
  std::string change = "changes it to " + write.written.value_or("");
  if (const std::vector<PartChange> changes = changed_parts(trace, write); changes.size() == 1) {
    const auto& [before, after] = changes.front();
    if (after && !after->value) change = "sets " + after->text;
    if (before && !before->value) change = "clears " + before->text;
  }
  const std::string loss =
      overtaking.lost_at ? fmt::format(", and step {} overwrites that", *overtaking.lost_at) : "";
  return fmt::format("{}, but {} then {} (step {}){}.", reading(trace, overtaking.read),
                     trace.threads[write.thread], change, overtaking.write, loss);
}

// Sentences by step: the last stale read, and the last read that was made untrue behind its
// thread's back. If one thread failed, only its own such read is likely to matter.
std::map<StepNumber, std::string> turning_points(const Trace& trace) {
  std::map<StepNumber, std::string> points;
  std::optional<std::size_t> stale_object;
  for (StepNumber number = trace.steps.size(); number > 0 && points.empty(); --number) {
    if (!misled(trace, trace.step(number))) continue;
    points[number] = stale_story(trace, number);
    stale_object = trace.step(number).object;
  }
  for (StepNumber number = trace.steps.size(); number > 0; --number) {
    if (!trace.step(number).passed || !trace.step(number).written) continue;
    points[number] = early_story(trace, number);
    return points;
  }
  const TraceViolation& violation = trace.violation;
  if (violation.kind == kDeadlock || !violation.steps.empty()) return points;

  std::vector<Interplay::Overtaking> found = Interplay(trace).overtaken();
  std::erase_if(found, [&](const Interplay::Overtaking& each) {
    const TraceStep& read = trace.step(each.read);
    return read.object == stale_object ||
           (!each.lost_at && read.thread != violation.thread.value_or(read.thread));
  });
  if (found.empty()) return points;
  const auto last = std::ranges::max(found, {}, [](const Interplay::Overtaking& each) {
    return std::pair(each.lost_at, each.read);
  });
  points.emplace(last.read, overtaken_story(trace, last));
  return points;
}

}  // namespace

std::vector<Weight> weigh_steps(const Trace& trace) { return Scales(trace).weigh(); }

std::string summary(const Trace& trace) {
  const TraceViolation& violation = trace.violation;
  const std::string where = violation.thread ? " in " + trace.threads[*violation.thread] : "";
  std::string text =
      sentence(fmt::format("{}{} ({}, {}): {}", violation.kind, where, trace.scenario.model,
                           name_of(trace.scenario.memory_model), violation.message));
  for (const auto& [step, story] : turning_points(trace)) text += " " + story;
  if (violation.happens_on)
    text += fmt::format(" This trace can happen {}.", describe_processors(*violation.happens_on));
  return text;
}

}  // namespace lockcheck::trace
