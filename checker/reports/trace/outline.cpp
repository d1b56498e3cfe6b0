#include "reports/trace/outline.h"

#include <algorithm>
#include <map>
#include <optional>

#include "reports/trace/call_tree.h"
#include "traces/words.h"

namespace lockcheck::trace {
namespace {

using Kind = RowNode::Kind;

// However long the trace, a reader gets this many lines besides the essential ones.
constexpr std::size_t kFewestOptionalLines = 14;

// A thread that goes on in a call whose row is further back than this is said to be back in it.
constexpr std::size_t kRowsRemembered = 7;

class Folding {
 public:
  Folding(const Trace& trace, bool every_step)
      : nodes_(call_tree(trace, every_step)), shown_(nodes_.size(), every_step) {}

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
      for (const std::size_t node : added) shown_[node] = false;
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

  [[nodiscard]] Outline outline() const {
    Outline result;
    std::vector<std::size_t> row_of(nodes_.size());
    for (const Placed& placed : placed_rows()) {
      const std::optional<std::size_t> call = placed.call;
      if (call && !result.rows.empty() && result.rows.back().thread != placed.row.thread &&
          row_of[*call] + kRowsRemembered < result.rows.size()) {
        row_of[*call] = result.rows.size();
        result.rows.push_back({placed.row.step, false, placed.row.thread, placed.row.depth - 1,
                               "(back in " + function_of(nodes_[*call].row.text) + ")"});
      }
      row_of[placed.node] = result.rows.size();
      result.rows.push_back(placed.row);
    }
    for (std::size_t node = 0; node < nodes_.size(); ++node)
      result.folded |= nodes_[node].kind == Kind::step && !shown_[node];
    return result;
  }

 private:
  struct Placed {
    OutlineRow row;
    std::size_t node;
    std::optional<std::size_t> call{};  // the innermost that is shown round it
  };

  // A step comes with its innermost call, the innermost that is no helper, and its outermost.
  // Returns those that were not shown before.
  std::vector<std::size_t> show(std::span<const std::size_t> nodes) {
    std::vector<std::size_t> added;
    for (std::vector pending(nodes.begin(), nodes.end()); !pending.empty();) {
      const RowNode& node = nodes_[pending.back()];
      const bool is_new = !shown_[pending.back()];
      if (is_new) added.push_back(pending.back());
      shown_[pending.back()] = true;
      pending.pop_back();
      if (!is_new) continue;
      if (node.companion) pending.push_back(*node.companion);
      bool needs_context = node.kind == Kind::step || node.is_helper();
      for (auto call = node.call; call; call = nodes_[*call].call) {
        const bool is_innermost = call == node.call && node.kind == Kind::step;
        const bool gives_context = needs_context && !nodes_[*call].is_helper();
        if (is_innermost || gives_context || !nodes_[*call].call) pending.push_back(*call);
        needs_context &= !gives_context;
      }
    }
    return added;
  }

  // A folded call stands where it takes or releases its lock, or two threads could seem to hold it.
  // An open one stands just before the first thing shown in it.
  [[nodiscard]] std::vector<Placed> placed_rows() const {
    std::vector<std::optional<StepNumber>> first_inside(nodes_.size());
    std::vector<Placed> rows;
    for (std::size_t index = nodes_.size(); index-- > 0;) {
      if (!shown_[index]) continue;
      const RowNode& node = nodes_[index];
      Placed& placed = rows.emplace_back(Placed{node.row, index});
      OutlineRow& row = placed.row;
      row.step = first_inside[index].value_or(node.takes_effect.value_or(row.step));
      row.numbered = row.numbered && !first_inside[index];
      for (auto call = node.call; call; call = nodes_[*call].call) {
        first_inside[*call] = row.step;
        if (!shown_[*call]) continue;
        if (row.depth++ == 0) placed.call = call;
      }
    }
    std::ranges::reverse(rows);
    std::ranges::stable_sort(rows, {}, [](const Placed& each) { return each.row.step; });
    return rows;
  }

  std::vector<RowNode> nodes_;
  std::vector<bool> shown_;
};

}  // namespace

Outline folded_outline(const Trace& trace, std::size_t lines, const LineCount& lines_of) {
  return Folding(trace, false).within(lines, lines_of);
}

Outline full_outline(const Trace& trace) { return Folding(trace, true).outline(); }

}  // namespace lockcheck::trace
