#include "reports/trace/significance.h"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>

#include "reports/trace/interplay.h"
#include "traces/words.h"

namespace lockcheck::trace {
namespace {

// How many of a thread's last tests of what others write are never folded.
constexpr int kTestsKept = 2;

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

class Scales {
 public:
  explicit Scales(const Trace& trace)
      : trace_(trace),
        interplay_(trace),
        weights_(trace.steps.size() + 1, Weight::routine),
        last_steps_(trace.threads.size()) {
    for (const auto& each : interplay_.overtaken()) overtaken_.insert(each.read);
  }

  std::vector<Weight> weigh() && {
    for (StepNumber number = 1; number <= trace_.steps.size(); ++number) weigh_alone(number);
    for (const auto& [read, write, lost_at] : interplay_.overtaken())
      raise({read, write, lost_at.value_or(write)},
            lost_at ? Weight::essential : Weight::overtaken);
    weigh_named_objects();
    for (const ThreadEnd& end : trace_.ends) weigh_end(end);
    if (const auto write = last_write_read(trace_)) weigh_with_its_test(*write);
    weigh_cause();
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

  // With the write that it reads, if that is news.
  void raise_read(StepNumber read, Weight weight) {
    const StepNumber write = trace_.step(read).reads_from;
    raise({read}, weight);
    if (interplay_.brings_news(read) && interplay_.lasts(write)) raise({write}, weight);
  }

  void weigh_alone(StepNumber number) {
    const TraceStep& step = trace_.step(number);
    const StepNumber previous = std::exchange(last_steps_[step.thread], number);
    if (is_on(step, ObjectKind::lock)) raise({number}, Weight::lock);
    if (is_on(step, ObjectKind::semaphore)) raise({number}, Weight::communication);
    if (is_on_data(step) && interplay_.lasts(number)) raise({number}, Weight::change);
    if (is_on_data(step) && interplay_.brings_news(number) &&
        (!step.written || interplay_.lasts(number)))
      raise_read(number, Weight::communication);
    if (step.choice != 0) raise({number}, Weight::choice);
    if (!step.remarks.empty()) raise({previous}, Weight::essential);
    if (trace_.patch.lines.contains(step.at)) raise({number}, Weight::essential);
    if (step.passed) raise({number, *step.passed}, Weight::essential);
    if (step.missed)
      raise({number, *step.missed}, misled(trace_, step) ? Weight::essential : Weight::change);
    if (step.object && number >= trace_.violation.cycle_start.value_or(number + 1))
      raise({number}, Weight::evidence);
  }

  void weigh_named_objects() {
    for (const TraceObject& object : trace_.objects) {
      if (object.writes.empty() || !mentions(trace_.violation.message, object.name)) continue;
      if (object.kind != ObjectKind::lock) raise({object.writes.back()}, Weight::essential);
    }
  }

  // What let a thread come this far is what it last read of others' doing, or just ahead of it.
  void weigh_tests_up_to(StepNumber last) {
    std::set<std::optional<std::size_t>> tested;
    for (StepNumber number = last; number > 0 && tested.size() < kTestsKept; --number) {
      const TraceStep& step = trace_.step(number);
      if (step.thread != trace_.step(last).thread || !is_on_data(step)) continue;
      if ((interplay_.brings_news(number) || overtaken_.contains(number)) &&
          tested.insert(step.object).second)
        raise_read(number, Weight::essential);
    }
  }

  // A thread that waits on what it wrote itself may have erased another's word to it.
  void weigh_overwritten(const TraceStep& read) {
    const std::vector<StepNumber>& writes = trace_.objects[read.object.value_or(0)].writes;
    const auto own = std::ranges::find(writes, read.reads_from);
    if (own == writes.end() || own == writes.begin() || trace_.step(*own).thread != read.thread)
      return;
    if (trace_.step(*(own - 1)).thread != read.thread) raise({*(own - 1), *own}, Weight::essential);
  }

  // Its last read, the ghosts that its check has just read, and each value that the message gives.
  void weigh_last_reads(const ThreadEnd& end) {
    std::set<std::string> reported;
    bool has_read_data = false;
    int tests = 0;
    for (StepNumber number = last_steps_[end.thread]; number > 0; --number) {
      const TraceStep& step = trace_.step(number);
      if (step.thread != end.thread || !step.read) continue;
      if (!is_on_data(step) && !is_on(step, ObjectKind::ghost)) continue;
      const bool is_reported = end.status == ThreadStatus::failed &&
                               mentions(trace_.violation.message, *step.read) &&
                               reported.insert(*step.read).second;
      if (is_reported || !has_read_data) raise_read(number, Weight::essential);
      if (end.status == ThreadStatus::blocked && step.op == OpKind::load && tests++ < kTestsKept)
        weigh_overwritten(step);
      has_read_data |= is_on_data(step) || end.status != ThreadStatus::failed;
    }
  }

  // A write, and its thread's last look at that object before.
  void weigh_with_its_test(StepNumber write) {
    raise({write}, Weight::essential);
    for (StepNumber number = write; number > 0; --number) {
      const TraceStep& step = trace_.step(number);
      if (step.thread == trace_.step(write).thread && step.object == trace_.step(write).object &&
          step.read)
        return raise({number}, Weight::essential);
    }
  }

  void weigh_taking(std::size_t thread, const std::string& lock, StepNumber held_at) {
    bool is_before = false;
    for (StepNumber number = held_at; number > 0; --number) {
      const TraceStep& step = trace_.step(number);
      if (step.thread != thread) continue;
      is_before |= std::ranges::count(step.locks, lock, &HeldLock::lock) == 0;
      if (is_before && step.written) return raise({number}, Weight::essential);
    }
  }

  void weigh_end(const ThreadEnd& end) {
    for (const std::size_t holder : end.holders) {
      if (end.wants) weigh_taking(holder, end.wants->lock, last_steps_[holder]);
    }
    const StepNumber last = last_steps_[end.thread];
    if (!end.remarks.empty()) raise({last}, Weight::essential);
    // In a lost wakeup, one that has ended saw no reason to wake anybody.
    if (end.status == ThreadStatus::failed || end.status == ThreadStatus::blocked ||
        trace_.violation.kind == kLostWakeup) {
      weigh_last_reads(end);
      weigh_tests_up_to(last);
    }
  }

  void weigh_cause() {
    for (const StepNumber deciding : deciding_steps(trace_)) {
      raise_read(deciding, Weight::essential);
      weigh_tests_up_to(deciding);
      const TraceStep& own = trace_.step(deciding);
      for (const HeldLock& held : own.locks) {
        if (!trace_.violation.steps.empty()) weigh_taking(own.thread, held.lock, deciding);
      }
      for (StepNumber number = 1; number <= trace_.steps.size(); ++number) {
        const TraceStep& step = trace_.step(number);
        if (step.object == own.object && weights_[number] >= Weight::change)
          raise({number}, Weight::evidence);
      }
    }
    const std::optional<TurningPoint>& point = trace_.cause.turning_point;
    if (!point) return;
    raise({point->step}, Weight::essential);
    for (const StepNumber read : point->changed_reads) raise_read(read, Weight::essential);
    if (!point->rival) return;
    const StepNumber rival = point->rival->step.value_or(last_steps_[point->rival->thread]);
    raise({rival}, Weight::essential);
    weigh_tests_up_to(rival);
  }

  const Trace& trace_;
  Interplay interplay_;
  std::vector<Weight> weights_;
  std::vector<StepNumber> last_steps_;  // by thread
  std::set<StepNumber> overtaken_;
};

}  // namespace

std::vector<Weight> weigh_steps(const Trace& trace) { return Scales(trace).weigh(); }

std::optional<StepNumber> last_write_read(const Trace& trace) {
  for (const TraceStep& step : std::views::reverse(trace.steps)) {
    if (step.thread == trace.violation.thread && step.read &&
        is_data(trace.objects[step.object.value_or(0)]))
      return step.reads_from != 0 ? std::optional(step.reads_from) : std::nullopt;
  }
  return std::nullopt;
}

std::vector<StepNumber> deciding_steps(const Trace& trace) {
  std::vector<StepNumber> steps = trace.violation.steps;
  if (const auto& point = trace.cause.turning_point; point && steps.empty())
    steps.push_back(point->step);
  if (!trace.cause.barriers) return steps;
  for (const std::vector<MissingBarrier>& cure : *trace.cause.barriers) {
    for (const auto [after, before] : cure) steps.insert(steps.end(), {after, before});
  }
  return steps;
}

}  // namespace lockcheck::trace
