#include "traces/store_buffers.h"

#include <algorithm>

#include "validator/axioms.h"

namespace lockcheck::trace {
namespace {

using validator::Execution;

// Moment e is when event e begins. A buffered store also has moment e + size, when it reaches
// memory.
validator::Relation order_of_moments(const Execution& execution) {
  const auto takes_effect = [&](EventId event) {
    const bool is_buffered =
        execution[event].kind == OpKind::store && !validator::drains_buffer(execution[event]);
    return is_buffered ? event + execution.size() : event;
  };
  validator::Relation order = program_order(execution);
  std::vector<std::optional<EventId>> last_buffered(execution.layout->threads.size());
  for (EventId event = 0; event < execution.size(); ++event) {
    std::optional<EventId>& last = last_buffered[execution[event].thread];
    const EventId effect = takes_effect(event);
    if (last && (effect != event || validator::drains_buffer(execution[event])))
      order.emplace_back(*last, effect);
    if (effect != event) order.emplace_back(event, last.emplace(effect));
  }
  using validator::operator|;
  for (const auto& [before, after] :
       reads_from(execution) | coherence_order(execution) | from_read(execution)) {
    const bool is_forwarded = execution[after].reads_from == before &&
                              execution[before].thread == execution[after].thread;
    if (!is_forwarded) order.emplace_back(takes_effect(before), takes_effect(after));
  }
  return order;
}

}  // namespace

validator::Relation order_of_store_buffers(const Execution& execution) {
  const std::size_t moments = 2 * execution.actions.size();
  std::vector<std::vector<EventId>> followers(moments);
  std::vector<std::size_t> unmet(moments);
  for (const auto& [before, after] : order_of_moments(execution)) {
    followers[before].push_back(after);
    ++unmet[after];
  }
  std::vector<EventId> ready;
  for (EventId event = 0; event < execution.size(); ++event) {
    if (unmet[event] == 0) ready.push_back(event);
  }

  // By moment and thread: its last event that must have begun.
  std::vector clocks(moments, std::vector<EventId>(execution.layout->threads.size(), -1));
  validator::Relation order;
  while (!ready.empty()) {
    const EventId moment = ready.back();
    ready.pop_back();
    std::vector<EventId>& clock = clocks[moment];
    if (moment < execution.size()) {
      clock[execution[moment].thread] = moment;
      for (const EventId before : clock) {
        if (before >= 0 && before != moment) order.emplace_back(before, moment);
      }
    }
    for (const EventId follower : followers[moment]) {
      std::ranges::transform(clock, clocks[follower], clocks[follower].begin(), std::ranges::max);
      if (--unmet[follower] == 0) ready.push_back(follower);
    }
  }
  return order;
}

}  // namespace lockcheck::trace
