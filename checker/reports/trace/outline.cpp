#include "reports/trace/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "reports/trace/significance.h"
#include "traces/words.h"

namespace lockcheck::trace {
namespace {

constexpr std::size_t kLongestSpin = 32;

// However long the trace, a reader gets this many steps besides the essential ones.
constexpr std::size_t kFewestOptionalLines = 12;

std::string step_text(const Trace& trace, StepNumber number, bool with_order) {
  const TraceStep& step = trace.step(number);
  std::string text = describe_briefly(trace, step);
  if (with_order && step.object && step.order &&
      trace.objects[*step.object].kind == ObjectKind::atomic) {
    text += fmt::format(" ({})", name_in(kOrderNames, *step.order));
  }
  if (step.missed) text += fmt::format(" (STALE: misses step {})", *step.missed);
  if (step.passed) text += fmt::format(" (EARLY: passes step {})", *step.passed);
  if (std::ranges::count(trace.violation.steps, number) > 0) text += " (RACE)";
  return text + patch_mark(trace, step.at);
}

// From `first`, `length` steps are done again `times` more times.
struct Spin {
  StepNumber first = 0;
  std::size_t length = 0;
  std::size_t times = 0;

  [[nodiscard]] StepNumber end() const { return first + length * (times + 1); }
};

bool repeats(const Trace& trace, StepNumber earlier, StepNumber later) {
  const auto essence = [&](StepNumber number) {
    const TraceStep& step = trace.step(number);
    return std::tie(step.thread, step.object, step.at, step.read, step.written, step.choice,
                    step.missed, step.action, step.stack);
  };
  return later <= trace.steps.size() && essence(earlier) == essence(later) &&
         later != trace.violation.cycle_start &&
         std::ranges::count(trace.violation.steps, later) == 0;
}

std::optional<Spin> spin_at(const Trace& trace, StepNumber first) {
  bool reads = false;
  for (std::size_t length = 1; length <= kLongestSpin && first + length <= trace.steps.size();
       ++length) {
    reads = reads || trace.step(first + length - 1).read;
    std::size_t same = 0;
    while (reads && repeats(trace, first + same, first + length + same)) ++same;
    if (same >= std::max<std::size_t>(length, 2)) return Spin{first, length, same / length};
  }
  return std::nullopt;
}

// Every row that could be shown, each under the call that it is in.
class Tree {
 public:
  Tree(const Trace& trace, bool every_step)
      : trace_(trace),
        every_step_(every_step),
        weights_(weigh_steps(trace)),
        open_(trace.threads.size()),
        locks_after_(locks_after_steps(trace)) {
    std::optional<Spin> spin;
    for (StepNumber number = 1; number <= trace.steps.size(); ++number) {
      if (spin && number == spin->end()) spin.reset();
      if (!spin && !every_step) spin = spin_at(trace, number);
      if (number == trace.violation.cycle_start) remark(number, "(from here on, for ever:)");
      if (spin && number == spin->first + spin->length) remark_on(*spin);
      add_step(number, spin && number >= spin->first + spin->length);
    }
    for (const ThreadEnd& end : trace.ends) weigh_unfinished_calls(end);
  }

  Outline all() {
    for (Node& node : nodes_) node.shown = true;
    return outline();
  }

  Outline within(std::size_t lines, const LineCount& lines_of) {
    std::map<Weight, std::vector<std::size_t>, std::greater<>> by_weight;
    for (std::size_t node = nodes_.size(); node-- > 0;)
      by_weight[nodes_[node].weight].push_back(node);
    const auto used = [&] {
      std::size_t count = 0;
      for (const OutlineRow& row : outline().rows) count += lines_of(row);
      return count;
    };
    const auto show_if_room = [&](std::span<const std::size_t> more) {
      const std::vector<std::size_t> added = show(more);
      if (added.empty() || used() <= lines) return true;
      for (const std::size_t node : added) nodes_[node].shown = false;
      return false;
    };

    show(by_weight[Weight::essential]);
    lines = std::max(lines, used() + kFewestOptionalLines);
    for (const auto& [weight, nodes] : by_weight) {
      if (weight == Weight::none || show_if_room(nodes) || weight < Weight::outer_call) continue;
      // Of a lighter sort it is all or none: a lock's taking without its release would mislead.
      for (const std::size_t& latest : nodes) {
        if (!show_if_room({&latest, 1})) break;
      }
    }
    return outline();
  }

 private:
  struct Node {
    OutlineRow row;
    std::optional<std::size_t> call;
    Weight weight = Weight::none;
    bool is_step = false;
    bool shown = false;
    std::optional<StepNumber> takes_effect{};  // of a call: the last step that changes its locks
  };

  Node& add(OutlineRow row, Weight weight) {
    const std::vector<std::size_t>& open = open_[row.thread];
    const auto call = open.empty() ? std::nullopt : std::optional(open.back());
    return nodes_.emplace_back(Node{std::move(row), call, weight});
  }

  void remark(StepNumber number, std::string text) {
    nodes_.push_back({{number, false, trace_.step(number).thread, 0, std::move(text)},
                      std::nullopt,
                      Weight::essential});
  }

  void remark_on(const Spin& spin) {
    const StepNumber again = spin.first + spin.length;
    const std::string steps = spin.length == 1 ? fmt::format("step {}", spin.first)
                                               : fmt::format("steps {}-{}", spin.first, again - 1);
    for (auto node = nodes_.rbegin(); node != nodes_.rend() && node->row.step >= spin.first;
         ++node) {
      if (node->is_step && trace_.step(node->row.step).read) node->weight = Weight::essential;
    }
    remark(again,
           fmt::format("({} again, {} time{})", steps, spin.times, spin.times == 1 ? "" : "s"));
  }

  static Weight weight_of_call(std::size_t depth) {
    if (depth < 2) return Weight::outer_call;
    return depth == 2 ? Weight::middle_call : Weight::inner_call;
  }

  // LWLockAcquire(partition 1, EXCLUSIVE) says all that "lock partition 1" does.
  [[nodiscard]] bool told_by_its_call(const TraceStep& step) const {
    if (every_step_ || !step.object || step.entered == 0 || step.read == step.written) return false;
    const TraceObject& object = trace_.objects[*step.object];
    const std::string& call = step.stack.back();
    return (object.kind == ObjectKind::lock || object.kind == ObjectKind::semaphore) &&
           call.find("(" + object.name) != std::string::npos;
  }

  void add_step(StepNumber number, bool repeated) {
    const TraceStep& step = trace_.step(number);
    std::vector<std::size_t>& open = open_[step.thread];
    open.resize(step.stack.size() - step.entered);
    while (open.size() < step.stack.size()) {
      const std::string mark = patch_mark_of_call(trace_, step, open.size());
      const Weight weight = mark.empty() ? weight_of_call(open.size()) : Weight::essential;
      add({number, true, step.thread, 0, step.stack[open.size()] + mark},
          repeated ? Weight::none : weight);
      open.push_back(nodes_.size() - 1);
    }
    if (locks_after_[number] != step.locks) {
      for (const std::size_t call : open) nodes_[call].takes_effect = number;
    }
    if (repeated) return;
    if (told_by_its_call(step)) {
      Weight& weight = nodes_[open.back()].weight;
      if (weight != Weight::essential) weight = weights_[number];
    } else {
      add({number, true, step.thread, 0, step_text(trace_, number, every_step_)}, weights_[number])
          .is_step = true;
    }
  }

  void weigh_unfinished_calls(const ThreadEnd& end) {
    if (end.status != ThreadStatus::failed && end.status != ThreadStatus::blocked) return;
    for (std::size_t depth = 0; depth < end.stack.size() - end.entered; ++depth) {
      Weight& weight = nodes_[open_[end.thread][depth]].weight;
      weight = std::max(weight, Weight::evidence);
    }
  }

  // A step comes with its innermost call and its outermost. Returns those that were not shown
  // before.
  std::vector<std::size_t> show(std::span<const std::size_t> nodes) {
    std::vector<std::size_t> added;
    const auto reveal = [&](std::size_t node) {
      if (!std::exchange(nodes_[node].shown, true)) added.push_back(node);
    };
    for (const std::size_t node : nodes) {
      reveal(node);
      if (const auto call = nodes_[node].call; call && nodes_[node].is_step) reveal(*call);
      for (auto call = nodes_[node].call; call; call = nodes_[*call].call) {
        if (!nodes_[*call].call) reveal(*call);
      }
    }
    return added;
  }

  // A folded call stands where it takes or releases its lock, or two threads could seem to hold it.
  // An open one stands just before the first thing shown in it.
  [[nodiscard]] Outline outline() const {
    std::vector<std::optional<StepNumber>> first_inside(nodes_.size());
    Outline result;
    for (std::size_t index = nodes_.size(); index-- > 0;) {
      const Node& node = nodes_[index];
      result.folded = result.folded || (node.is_step && !node.shown);
      if (!node.shown) continue;
      OutlineRow& row = result.rows.emplace_back(node.row);
      row.step = first_inside[index].value_or(node.takes_effect.value_or(row.step));
      row.numbered = row.numbered && !first_inside[index];
      for (auto call = node.call; call; call = nodes_[*call].call) {
        first_inside[*call] = row.step;
        row.depth += nodes_[*call].shown ? 1 : 0;
      }
    }
    std::ranges::reverse(result.rows);
    std::ranges::stable_sort(result.rows, {}, &OutlineRow::step);
    return result;
  }

  const Trace& trace_;
  bool every_step_;
  std::vector<Weight> weights_;
  std::vector<Node> nodes_;
  std::vector<std::vector<std::size_t>> open_;  // by thread: its calls, outermost first
  std::vector<std::vector<HeldLock>> locks_after_;
};

}  // namespace

Outline folded_outline(const Trace& trace, std::size_t lines, const LineCount& lines_of) {
  return Tree(trace, false).within(lines, lines_of);
}

Outline full_outline(const Trace& trace) { return Tree(trace, true).all(); }

}  // namespace lockcheck::trace
