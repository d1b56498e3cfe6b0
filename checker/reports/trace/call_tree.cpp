#include "reports/trace/call_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "reports/trace/interplay.h"
#include "reports/trace/spins.h"
#include "traces/words.h"

namespace lockcheck::trace {
namespace {

using Kind = RowNode::Kind;

// Of what a call does directly, so many things are shown round a deciding step.
constexpr std::size_t kShownBefore = 9;
constexpr std::size_t kShownAfter = 4;
constexpr int kHelpersShown = 3;

bool names(const std::string& call, const std::string& lock) {
  const std::size_t at = call.find(lock, call.find('('));
  return at != std::string::npos &&
         std::string_view(",)").find(call[at + lock.size()]) != std::string::npos;
}

class Builder {
 public:
  Builder(const Trace& trace, bool every_step)
      : trace_(trace),
        every_step_(every_step),
        interplay_(trace),
        weights_(weigh_steps(trace)),
        deciding_(deciding_steps(trace)),
        open_(trace.threads.size()),
        locks_after_(locks_after_steps(trace)) {}

  std::vector<RowNode> build() && {
    std::optional<Spin> spin;
    for (StepNumber number = 1; number <= trace_.steps.size(); ++number) {
      if (spin && number == spin->end()) spin.reset();
      if (!spin && !every_step_) spin = spin_at(trace_, number);
      if (spin && number == spin->first + spin->length) remark_on(*spin);
      add_step(number, spin && number >= spin->first + spin->length);
    }
    for (const ThreadEnd& end : trace_.ends) add_end(end);
    for (const StepNumber step : deciding_) unfold_round(node_of_.at(step), kShownBefore);
    const auto& point = trace_.cause.turning_point;
    for (const auto step :
         {point && point->rival ? point->rival->step : std::nullopt, last_write_read(trace_)}) {
      if (step && node_of_.contains(*step)) unfold_round(node_of_.at(*step), kShownAfter);
    }
    pair_locks();
    return std::move(nodes_);
  }

 private:
  std::size_t add(OutlineRow row, Kind kind, Weight weight) {
    const std::vector<std::size_t>& open = open_[row.thread];
    const auto call = open.empty() ? std::nullopt : std::optional(open.back());
    nodes_.push_back({std::move(row), kind, call, weight});
    return nodes_.size() - 1;
  }

  void remark(StepNumber number, std::string text) {
    nodes_.push_back({{number, false, trace_.step(number).thread, 0, std::move(text)},
                      Kind::remark,
                      std::nullopt,
                      Weight::essential});
  }

  void remark_on(const Spin& spin) {
    const StepNumber again = spin.first + spin.length;
    const std::string steps = spin.length == 1 ? fmt::format("step {}", spin.first)
                                               : fmt::format("steps {}-{}", spin.first, again - 1);
    for (StepNumber number = spin.first; number < again; ++number) {
      RowNode& node = nodes_[node_of_.at(number)];
      if (!node.companion) node.companion = nodes_.size();
      for (StepNumber same = number; same < spin.end(); same += spin.length)
        node.weight = std::max(node.weight, weights_[same]);
    }
    remark(again,
           fmt::format("({} again, {} time{})", steps, spin.times, spin.times == 1 ? "" : "s"));
    nodes_.back().weight = Weight::none;
  }

  static Weight weight_of_call(std::size_t depth) {
    if (depth < 2) return Weight::outer_call;
    return depth == 2 ? Weight::middle_call : Weight::inner_call;
  }

  // PostgreSQL promises a full barrier with each update, so the reader must see what this one has.
  [[nodiscard]] bool lacks_barrier(StepNumber number) const {
    const TraceStep& step = trace_.step(number);
    if (!trace_.cause.barriers || !step.read || step.op == OpKind::load) return false;
    const auto is_round_it = [&](const MissingBarrier& gap) {
      return gap.after <= number && number <= gap.before &&
             trace_.step(gap.after).thread == step.thread;
    };
    return std::ranges::any_of(*trace_.cause.barriers, [&](const auto& cure) {
      return std::ranges::any_of(cure, is_round_it);
    });
  }

  [[nodiscard]] std::string step_text(StepNumber number) const {
    const TraceStep& step = trace_.step(number);
    std::string text = describe_briefly(trace_, step);
    if ((every_step_ || lacks_barrier(number)) && step.object && step.order &&
        trace_.objects[*step.object].kind == ObjectKind::atomic) {
      text += fmt::format(" ({})", name_in(kOrderNames, *step.order));
    }
    const bool is_on_deciding_object = std::ranges::any_of(
        deciding_, [&](StepNumber each) { return trace_.step(each).object == step.object; });
    // What an update changes says nothing of the flags that its thread goes on to test.
    if (text != describe_step(trace_, step) && !changed_parts(trace_, step).empty() &&
        (interplay_.brings_news(number) ||
         (weights_[number] == Weight::essential && is_on_deciding_object)))
      text += fmt::format(" (was {})", step.read.value_or(""));
    if (step.missed) text += fmt::format(" (STALE: misses step {})", *step.missed);
    if (step.passed) text += fmt::format(" (EARLY: passes step {})", *step.passed);
    if (std::ranges::count(trace_.violation.steps, number) > 0) text += " (RACE)";
    return text + patch_mark(trace_, step.at);
  }

  // LWLockAcquire(partition 1, EXCLUSIVE) says all that "lock partition 1" does.
  [[nodiscard]] bool told_by_its_call(const TraceStep& step) const {
    if (every_step_ || !step.object || step.stack.empty()) return false;
    const TraceObject& object = trace_.objects[*step.object];
    const bool fails = step.entered > 0 && step.read == step.written;
    return (object.kind == ObjectKind::lock || object.kind == ObjectKind::semaphore) && !fails &&
           names(step.stack.back(), object.name);
  }

  // How many of a step's calls are still open at the end of the trace.
  [[nodiscard]] std::size_t calls_never_left(StepNumber number) const {
    const TraceStep& step = trace_.step(number);
    const auto kept = [](const TraceOperation& each) { return each.stack.size() - each.entered; };
    std::size_t count = std::min(step.stack.size(), kept(trace_.ends[step.thread]));
    for (const TraceStep& later : std::span(trace_.steps).subspan(number)) {
      if (later.thread == step.thread) count = std::min(count, kept(later));
    }
    return count;
  }

  // A remark comes before the calls that began after the thread's last step.
  void enter_calls(const TraceOperation& operation, StepNumber number, bool repeated) {
    std::vector<std::size_t>& open = open_[operation.thread];
    open.resize(operation.stack.size() - operation.entered);
    const bool fails = operation.op == OpKind::fail;
    for (std::size_t at = 0; !repeated && at + (fails ? 1 : 0) < operation.remarks.size(); ++at)
      add({number, false, operation.thread, 0, operation.remarks[at]}, Kind::remark,
          Weight::essential);
    const bool starts_cycle = number == trace_.violation.cycle_start;
    const std::size_t never_left =
        starts_cycle ? std::max(calls_never_left(number), open.size()) : 0;
    for (;;) {
      if (starts_cycle && open.size() == never_left) remark(number, "(from here on, for ever:)");
      if (open.size() == operation.stack.size()) return;
      const std::string mark = patch_mark_of_call(trace_, operation, open.size());
      const Weight weight = mark.empty() ? weight_of_call(open.size()) : Weight::essential;
      const bool is_step = number <= trace_.steps.size();
      open.push_back(
          add({number, is_step, operation.thread, 0, operation.stack[open.size()] + mark},
              Kind::call, repeated || !is_step ? Weight::none : weight));
    }
  }

  void add_step(StepNumber number, bool repeated) {
    const TraceStep& step = trace_.step(number);
    enter_calls(step, number, repeated);
    const std::vector<std::size_t>& open = open_[step.thread];
    for (const std::size_t call : open) {
      nodes_[call].last_step = number;
      nodes_[call].accesses += step.object ? 1 : 0;
      if (locks_after_[number] != step.locks) nodes_[call].takes_effect = number;
    }
    if (repeated) return;
    if (told_by_its_call(step)) {
      Weight& weight = nodes_[node_of_[number] = open.back()].weight;
      weight = step.entered > 0 && weight != Weight::essential ? weights_[number]
                                                               : std::max(weight, weights_[number]);
    } else {
      node_of_[number] =
          add({number, true, step.thread, 0, step_text(number)}, Kind::step, weights_[number]);
    }
  }

  void add_end(const ThreadEnd& end) {
    const bool fails = end.status == ThreadStatus::failed;
    const bool stops = fails || end.status == ThreadStatus::blocked;
    if (!stops && end.remarks.empty()) return;
    const StepNumber after = trace_.steps.size() + 1;
    enter_calls(end, after, false);
    if (!stops) return;
    const std::string text = !fails                ? "(WAITS)"
                             : end.remarks.empty() ? "(FAILS)"
                                                   : end.remarks.back() + " (FAILS)";
    unfold_round(add({after, false, end.thread, 0, text + patch_mark(trace_, end.at)}, Kind::step,
                     Weight::essential),
                 kShownBefore);
  }

  // Whether it is bookkeeping, or a fence that belongs to an atomic operation.
  [[nodiscard]] bool is_incidental(const RowNode& node) const {
    if (node.kind != Kind::step || node.row.step > trace_.steps.size()) return false;
    const TraceStep& step = trace_.step(node.row.step);
    if (step.object) return trace_.objects[*step.object].kind == ObjectKind::ghost;
    return step.op != OpKind::fence ? step.choice == 0
                                    : std::ranges::any_of(trace_.steps, [&](const TraceStep& each) {
                                        return each.object && each.at == step.at;
                                      });
  }

  // A fault is often a step that is not there. To see that, a reader needs all that the function
  // round a deciding step does, with no gap.
  void unfold_round(std::size_t node, std::size_t before) {
    std::optional<std::size_t> call = nodes_[node].call;
    for (int height = 0; call && nodes_[*call].is_helper(); call = nodes_[*call].call) {
      node = *call;
      if (++height <= kHelpersShown) nodes_[node].weight = Weight::essential;
    }
    if (call) nodes_[*call].weight = Weight::essential;
    if (const auto caller = call ? nodes_[*call].call : std::nullopt)
      nodes_[*caller].weight = Weight::essential;

    std::vector<std::size_t> siblings;
    for (std::size_t each = 0; each < nodes_.size(); ++each) {
      const RowNode& other = nodes_[each];
      if (other.call == call && other.row.thread == nodes_[node].row.thread &&
          other.weight != Weight::none && !is_incidental(other))
        siblings.push_back(each);
    }
    const auto own =
        static_cast<std::size_t>(std::ranges::lower_bound(siblings, node) - siblings.begin());
    for (std::size_t at = own - std::min(own, before);
         at < siblings.size() && at <= own + kShownAfter; ++at)
      nodes_[siblings[at]].weight = Weight::essential;
  }

  void pair_locks() {
    std::map<std::pair<std::size_t, std::string>, std::vector<std::size_t>>
        takers;  // by thread and lock
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const RowNode& node = nodes_[index];
      if (node.kind != Kind::call || node.last_step == 0) continue;
      const std::vector<HeldLock>& after = locks_after_[node.last_step];
      for (auto& [key, calls] : takers) {
        const auto& [thread, lock] = key;
        if (thread != node.row.thread || calls.empty() || !names(node.row.text, lock) ||
            std::ranges::count(after, lock, &HeldLock::lock) > 0)
          continue;
        for (const std::size_t call : std::exchange(calls, {})) nodes_[call].companion = index;
      }
      for (const HeldLock& held : after) {
        if (names(node.row.text, held.lock) &&
            std::ranges::count(trace_.step(node.row.step).locks, held) == 0)
          takers[{node.row.thread, held.lock}].push_back(index);
      }
    }
  }

  const Trace& trace_;
  bool every_step_;
  Interplay interplay_;
  std::vector<Weight> weights_;
  std::vector<StepNumber> deciding_;
  std::vector<RowNode> nodes_;
  std::map<StepNumber, std::size_t> node_of_;
  std::vector<std::vector<std::size_t>> open_;  // by thread: its calls, outermost first
  std::vector<std::vector<HeldLock>> locks_after_;
};

}  // namespace

std::vector<RowNode> call_tree(const Trace& trace, bool every_step) {
  return Builder(trace, every_step).build();
}

}  // namespace lockcheck::trace
