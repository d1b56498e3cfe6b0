#include "traces/cause/missing_barriers.h"

#include <algorithm>
#include <ranges>

#include "validator/axioms.h"

namespace lockcheck::trace {
namespace {

using validator::Execution;
using Cures = std::vector<std::vector<Gap>>;

// The axioms of Arm and POWER cost the cube of this.
constexpr EventId kMostEventsOnProcessor = 1500;

bool is_consistent(const Execution& execution, MemoryModel model) {
  try {
    expect_consistent(execution, model);
    return true;
  } catch (const validator::Refuted&) {
    return false;
  }
}

class BarrierTrials {
 public:
  BarrierTrials(const Execution& execution, MemoryModel model, bool cures_race)
      : execution_(execution), model_(model), cures_race_(cures_race), rank_(execution.size()) {
    for (ThreadId thread = 0; thread < execution.layout->threads.size(); ++thread) {
      std::vector<EventId>& own = accesses_.emplace_back();
      EventId rank = 0;
      for (const EventId event : execution.events_of(thread)) {
        rank_[event] = rank++;
        if (execution[event].accesses()) own.push_back(event);
      }
    }
  }

  // Empty if barriers everywhere do not cure it.
  [[nodiscard]] std::optional<Cures> find() const {
    Fences all;
    for (const std::vector<EventId>& own : accesses_) all.push_back({1, own.size()});
    if (!cures(all)) return Cures();
    Cures found;
    for (ThreadId thread = 0; thread < all.size(); ++thread) {
      Fences alone(all.size());
      alone[thread] = all[thread];
      if (alone[thread].is_empty() || !cures(alone)) continue;
      if (const auto gaps = narrowed(alone)) found.push_back(*gaps);
    }
    if (!found.empty()) return found;
    for (Stretch& each : all) {
      const Stretch whole = std::exchange(each, {});
      if (!cures(all)) each = whole;
    }
    const auto gaps = narrowed(all);
    return gaps ? std::optional(Cures{*gaps}) : std::nullopt;
  }

 private:
  // A thread has a fence before each of these of its accesses.
  struct Stretch {
    std::size_t first = 0;
    std::size_t end = 0;

    [[nodiscard]] bool is_empty() const { return first >= end; }
  };
  using Fences = std::vector<Stretch>;  // by thread

  // In each thread, the last one fence that will do. Nothing if some thread needs more.
  [[nodiscard]] std::optional<std::vector<Gap>> narrowed(Fences fences) const {
    std::vector<Gap> gaps;
    for (ThreadId thread = 0; thread < fences.size(); ++thread) {
      const auto [first, end] = fences[thread];
      if (first >= end) continue;
      const auto cures_with = [&](Stretch stretch) {
        fences[thread] = stretch;
        return cures(fences);
      };
      const auto first_that_fails = [](std::size_t from, std::size_t to, const auto& holds) {
        const auto places = std::views::iota(from, to);
        return from + (std::ranges::partition_point(places, holds) - places.begin());
      };
      const std::size_t last = first_that_fails(first + 1, end,
                                                [&, end = end](std::size_t at) {
                                                  return cures_with({at, end});
                                                }) -
                               1;
      const std::size_t earliest = first_that_fails(first, last, [&](std::size_t at) {
        return !cures_with({at, at + 1});
      });
      if (!cures_with({last, last + 1})) return std::nullopt;
      gaps.push_back({accesses_[thread][earliest - 1], accesses_[thread][last]});
    }
    return gaps;
  }

  [[nodiscard]] bool cures(const Fences& fences) const {
    execution_.source->heed_limits();
    const Execution fenced = with(fences);
    return cures_race_ ? !first_race(fenced, model_) : !is_consistent(fenced, model_);
  }

  [[nodiscard]] Execution with(const Fences& fences) const {
    std::vector<bool> has_fence(execution_.size());
    for (ThreadId thread = 0; thread < fences.size(); ++thread) {
      for (std::size_t at = fences[thread].first; at < fences[thread].end; ++at)
        has_fence[accesses_[thread][at]] = true;
    }
    Execution fenced = execution_;
    fenced.actions.clear();
    // Dependencies are costly to find, and matter only where a store goes early.
    if (!fenced.has_early) fenced.source = nullptr;
    std::vector<EventId> renumbered;
    for (EventId event = 0; event < execution_.size(); ++event) {
      validator::Action action = execution_[event];
      action.place = 2 * rank_[event] + 1;
      if (action.reads_from != kInitialWrite) action.reads_from = renumbered[action.reads_from];
      if (has_fence[event]) {
        fenced.actions.push_back({.thread = action.thread,
                                  .kind = OpKind::fence,
                                  .order = Order::seq_cst,
                                  .place = action.place - 1,
                                  .is_added = true});
      }
      renumbered.push_back(fenced.size());
      fenced.actions.push_back(action);
    }
    for (std::vector<EventId>& writes : fenced.coherence) {
      for (EventId& write : writes) write = renumbered[write];
    }
    return fenced;
  }

  const Execution& execution_;
  MemoryModel model_;
  bool cures_race_;
  std::vector<std::vector<EventId>> accesses_;  // by thread, in program order
  std::vector<EventId> rank_;                   // by event: its place in its thread
};

}  // namespace

std::optional<Cures> find_missing_barriers(const Execution& execution, MemoryModel model,
                                           bool has_race) {
  if (model == MemoryModel::sc ||
      (is_arm_or_power(model) && execution.size() > kMostEventsOnProcessor))
    return std::nullopt;
  std::optional<Cures> cures;
  if (has_race) cures = BarrierTrials(execution, model, true).find();
  if ((cures && !cures->empty()) || is_consistent(execution, MemoryModel::sc)) return cures;
  cures = BarrierTrials(execution, model, false).find();
  return cures && cures->empty() ? std::nullopt : cures;
}

}  // namespace lockcheck::trace
