#include "traces/arrange.h"

#include <algorithm>
#include <tuple>

#include "traces/store_buffers.h"
#include "validator/relations.h"

namespace lockcheck::trace {
namespace {

using validator::Execution;

// The last is always kept: a read follows its write, and under tso the store buffers can run the
// steps. The other two are kept wherever weak memory lets them be, so that the steps read as one
// interleaving. Giving up the first shows as a stale read.
enum class Reason : std::uint8_t { overwrites_its_read, overwrites_it, cannot_pass };

struct Need {
  EventId before = 0;
  Reason reason = Reason::cannot_pass;
};

// Events of one thread, with no switch among them.
using Stretch = std::vector<EventId>;

// Orders the events of one range of an execution.
class Scheduler {
 public:
  Scheduler(const Execution& execution, MemoryModel model, EventId first, EventId end)
      : execution_(execution), queues_(execution.layout->threads.size()), needs_(end), rank_(end) {
    for (EventId event = first; event < end; ++event) {
      rank_[event] = queues_[execution[event].thread].size();
      queues_[execution[event].thread].push_back(event);
    }
    const auto add = [&](const validator::Relation& relation, Reason reason) {
      for (const auto& [before, after] : relation) {
        if (std::min(before, after) < first || std::max(before, after) >= end) continue;
        if (execution[before].thread == execution[after].thread) continue;
        needs_[after].push_back({before, reason});
      }
    };
    add(model == MemoryModel::tso ? order_of_store_buffers(execution) : reads_from(execution),
        Reason::cannot_pass);
    add(coherence_order(execution), Reason::overwrites_it);
    add(from_read(execution), Reason::overwrites_its_read);
  }

  [[nodiscard]] std::vector<Stretch> with_fewest_switches() {
    std::vector<Stretch> best;
    for (ThreadId first = 0; first < queues_.size(); ++first) {
      if (queues_[first].empty()) continue;
      std::vector<Stretch> stretches = starting_with(first);
      if (best.empty() || stretches.size() < best.size()) best = std::move(stretches);
    }
    return best;
  }

  // A thread runs until it must stop, which may be deep in a call. Where nobody needs its last few
  // events yet, this moves the switch back to between calls.
  void switch_between_calls(std::vector<Stretch>& stretches,
                            std::span<const std::size_t> open_calls) const {
    for (auto stretch = stretches.begin(); stretch != stretches.end(); ++stretch) {
      const ThreadId thread = execution_[stretch->front()].thread;
      EventId last_needed = stretch->front();
      auto resumed = stretch + 1;
      for (; resumed != stretches.end() && execution_[resumed->front()].thread != thread;
           ++resumed) {
        last_needed = std::max(last_needed, last_needed_by(*resumed, thread));
      }
      if (resumed == stretches.end()) continue;
      auto cut = stretch->end();
      std::size_t fewest = open_calls[resumed->front()];
      for (auto at = cut - 1; *at > last_needed; --at) {
        if (open_calls[*at] >= fewest) continue;
        fewest = open_calls[*at];
        cut = at;
      }
      resumed->insert(resumed->begin(), cut, stretch->end());
      stretch->erase(cut, stretch->end());
    }
  }

 private:
  [[nodiscard]] EventId last_needed_by(const Stretch& stretch, ThreadId thread) const {
    EventId last = -1;
    for (const EventId event : stretch) {
      for (const Need& need : needs_[event]) {
        if (execution_[need.before].thread == thread) last = std::max(last, need.before);
      }
    }
    return last;
  }

  [[nodiscard]] std::optional<Need> strongest_unmet(EventId event) const {
    for (const Need& need : needs_[event]) {
      if (rank_[need.before] >= taken_[execution_[need.before].thread]) return need;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::size_t ready_count(ThreadId thread) const {
    const std::vector<EventId>& queue = queues_[thread];
    std::size_t end = taken_[thread];
    while (end < queue.size() && !strongest_unmet(queue[end])) ++end;
    return end - taken_[thread];
  }

  // What stands between a thread's next event and a later one: 2 for an event that cannot go yet,
  // and 1 for a full barrier.
  [[nodiscard]] int obstacle_before(EventId wanted) const {
    const ThreadId thread = execution_[wanted].thread;
    int obstacle = 0;
    for (std::size_t at = taken_[thread]; at <= rank_[wanted]; ++at) {
      const EventId event = queues_[thread][at];
      const std::optional<Need> need = strongest_unmet(event);
      if (need && need->reason == Reason::cannot_pass) return 2;
      if (execution_[event].order == Order::seq_cst && !execution_[event].ghost) obstacle = 1;
    }
    return obstacle;
  }

  // Every thread waits for another. Of those in a cycle, this picks one to go ahead anyway. A store
  // that no barrier follows is best: that others do not see one yet is what hardware really does.
  [[nodiscard]] ThreadId thread_to_force(ThreadId waiting) const {
    const auto head = [&](ThreadId thread) { return queues_[thread][taken_[thread]]; };
    const auto need = [&](ThreadId thread) {
      return strongest_unmet(head(thread)).value_or(Need{});
    };
    std::vector<ThreadId> chain;
    while (std::ranges::count(chain, waiting) == 0) {
      chain.push_back(waiting);
      waiting = execution_[need(waiting).before].thread;
    }
    chain.erase(chain.begin(), std::ranges::find(chain, waiting));
    const ThreadId freed = std::ranges::min(chain, {}, [&](ThreadId waiter) {
      const EventId wanted = need(waiter).before;
      const ThreadId thread = execution_[wanted].thread;
      const Reason reason = need(thread).reason;
      return std::tuple(reason == Reason::cannot_pass, obstacle_before(wanted), reason,
                        execution_[head(thread)].reads);
    });
    return execution_[need(freed).before].thread;
  }

  [[nodiscard]] std::optional<ThreadId> readiest_thread() const {
    std::optional<ThreadId> readiest;
    std::size_t most = 0;
    for (ThreadId thread = 0; thread < queues_.size(); ++thread) {
      if (taken_[thread] == queues_[thread].size()) continue;
      const std::size_t ready = ready_count(thread);
      if (readiest && ready <= most) continue;
      readiest = thread;
      most = ready;
    }
    return readiest;
  }

  std::vector<Stretch> starting_with(ThreadId first) {
    taken_.assign(queues_.size(), 0);
    std::vector<Stretch> stretches;
    const auto take = [&](ThreadId thread) {
      if (stretches.empty() || execution_[stretches.back().front()].thread != thread) {
        stretches.emplace_back();
      }
      stretches.back().push_back(queues_[thread][taken_[thread]++]);
    };
    const auto run = [&](ThreadId thread) {
      for (std::size_t left = ready_count(thread); left > 0; --left) take(thread);
    };
    run(first);
    while (const std::optional<ThreadId> readiest = readiest_thread()) {
      ThreadId thread = *readiest;
      if (ready_count(thread) == 0) take(thread = thread_to_force(thread));
      run(thread);
    }
    return stretches;
  }

  const Execution& execution_;
  std::vector<std::vector<EventId>> queues_;  // by thread
  std::vector<std::vector<Need>> needs_;      // by event, the strongest first
  std::vector<std::size_t> rank_;             // by event: its place in its queue
  std::vector<std::size_t> taken_;            // by thread
};

std::vector<EventId> leading_to(const Execution& execution, std::span<const EventId> roots) {
  std::vector<EventId> last(execution.layout->threads.size(),
                            roots.empty() ? execution.size() : -1);
  const auto keep = [&](EventId event) {
    last[execution[event].thread] = std::max(last[execution[event].thread], event);
  };
  std::ranges::for_each(roots, keep);
  std::vector<EventId> kept;
  for (EventId event = execution.size() - 1; event >= 0; --event) {
    if (event > last[execution[event].thread]) continue;
    kept.push_back(event);
    if (execution[event].reads_from != kInitialWrite) keep(execution[event].reads_from);
  }
  std::ranges::reverse(kept);
  return kept;
}

// Only those events, in that order.
Execution selected(const Execution& execution, const std::vector<EventId>& events) {
  std::vector<EventId> renumbered(execution.actions.size(), -1);
  Execution result{execution.layout, {}, {}};
  for (const EventId event : events) {
    renumbered[event] = result.size();
    EventId& write = result.actions.emplace_back(execution[event]).reads_from;
    if (write != kInitialWrite) write = renumbered[write];
  }
  for (const std::vector<EventId>& writes : execution.coherence) {
    std::vector<EventId>& kept = result.coherence.emplace_back();
    for (const EventId write : writes) {
      if (renumbered[write] >= 0) kept.push_back(renumbered[write]);
    }
  }
  return result;
}

}  // namespace

Counterexample arrange(const Counterexample& given, const Execution& execution, MemoryModel model,
                       std::span<const EventId> roots, std::span<const std::size_t> open_calls) {
  const std::vector<EventId> kept = leading_to(execution, roots);
  const Execution trimmed = selected(execution, kept);
  std::vector<std::size_t> kept_calls;
  kept_calls.reserve(kept.size());
  for (const EventId event : kept) kept_calls.push_back(open_calls[event]);

  std::vector<EventId> order;
  const EventId cycle_start = given.cycle_start.value_or(trimmed.size());
  for (const auto& [first, end] : {std::pair(0, cycle_start), {cycle_start, trimmed.size()}}) {
    Scheduler scheduler(trimmed, model, first, end);
    std::vector<Stretch> stretches = scheduler.with_fewest_switches();
    scheduler.switch_between_calls(stretches, kept_calls);
    for (const Stretch& stretch : stretches)
      order.insert(order.end(), stretch.begin(), stretch.end());
  }

  const Execution arranged = selected(trimmed, order);
  Counterexample result{given.kind, {}, arranged.coherence, given.cycle_start};
  for (EventId event = 0; event < arranged.size(); ++event) {
    result.events.push_back(given.events[kept[order[event]]]);
    result.events.back().reads_from = arranged[event].reads_from;
  }
  return result;
}

}  // namespace lockcheck::trace
