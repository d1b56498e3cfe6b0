#include "validator/stuck.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "validator/axioms.h"
#include "validator/futures.h"

namespace lockcheck::validator {
namespace {

const std::string& name_of(const Rerun& rerun, ThreadId thread) {
  return rerun.execution().layout->threads[thread].name;
}

// The threads that are each blocked at a built-in lock that one of them holds. Then it does
// not matter what the others do.
std::vector<ThreadId> deadlocked(Rerun& rerun) {
  const Layout& layout = *rerun.execution().layout;
  std::set<ThreadId> waiters;
  for (ThreadId thread = 0; thread < rerun.thread_count(); ++thread) {
    const Op op = rerun.thread(thread).op();
    const std::optional<LockHold> wanted = rerun.thread(thread).locks().wanted;
    if (op.may_block && !op.may_rest && wanted &&
        layout.locations[op.location].lock == wanted->lock && rerun.blocked_on_last_write(thread)) {
      waiters.insert(thread);
    }
  }
  for (std::set<ThreadId> before; before != waiters;) {
    before = waiters;
    std::erase_if(waiters, [&](ThreadId waiter) {
      return std::ranges::none_of(holders_in_the_way(rerun, waiter),
                                  [&](ThreadId holder) { return before.contains(holder); });
    });
  }
  return {waiters.begin(), waiters.end()};
}

// By location and value: the cycle's last write of it.
using CycleWrites = std::map<LocationId, std::map<Value, EventId>>;

CycleWrites writes_within(const Execution& execution, EventId cycle_start) {
  CycleWrites writes;
  for (LocationId location = 0; location < execution.coherence.size(); ++location) {
    for (const EventId write : execution.coherence[location]) {
      if (write >= cycle_start) writes[location][execution[write].written] = write;
    }
  }
  return writes;
}

// The write that a read of something from before the cycle finds the next time round.
EventId next_turns_write(const Execution& execution, const CycleWrites& writes, EventId read) {
  const Action& action = execution[read];
  if (action.result == execution.last_value(action.location)) {
    return execution.last_write(action.location);
  }
  const auto written = writes.find(action.location);
  if (written == writes.end() || !written->second.contains(action.result)) {
    throw Refuted(fmt::format("event {} reads an old value that the cycle never writes", read));
  }
  return written->second.at(action.result);
}

// Appends turns of the cycle and applies the axioms to the whole. If each turn starts from the last
// writes, no edge leads back to an earlier turn, and one more stands for all. Otherwise a cycle of
// edges could go back a turn with each thread.
void expect_repeatable(const Execution& execution, EventId cycle_start, const CycleWrites& writes,
                       MemoryModel model) {
  const EventId length = execution.size() - cycle_start;
  Execution longer = execution;
  EventId turns = 1;
  for (EventId turn = 1; turn <= turns; ++turn) {
    for (EventId event = cycle_start; event < execution.size(); ++event) {
      Action action = execution[event];
      if (action.reads_from >= cycle_start) {
        action.reads_from += turn * length;
      } else if (action.reads) {
        action.reads_from = next_turns_write(execution, writes, event);
        if (action.reads_from != execution.last_write(action.location)) {
          turns = static_cast<EventId>(execution.layout->threads.size()) + 1;
        }
        if (action.reads_from >= cycle_start) action.reads_from += (turn - 1) * length;
      }
      action.place += turn * length;
      longer.actions.push_back(action);
    }
    for (LocationId location = 0; location < execution.coherence.size(); ++location) {
      for (const EventId write : execution.coherence[location]) {
        if (write >= cycle_start) longer.coherence[location].push_back(write + turn * length);
      }
    }
  }
  try {
    expect_consistent(longer, model);
  } catch (const Refuted& broken) {
    throw Refuted(fmt::format("the cycle cannot repeat: {}", broken.what()));
  }
}

// Weak fairness: a thread may be left out only if it cannot run all the way round.
bool may_be_left_out(Rerun& rerun, ThreadId thread, const CycleWrites& writes) {
  const Op op = rerun.thread(thread).op();
  if (op.kind == OpKind::done || rerun.blocked_on_last_write(thread)) return true;
  const auto written = writes.find(op.location);
  return written != writes.end() && std::ranges::any_of(written->second, [&](const auto& write) {
           return rerun.refuses(thread, write.first);
         });
}

}  // namespace

std::vector<ThreadId> holders_in_the_way(const Rerun& rerun, ThreadId waiter) {
  std::vector<const LockState*> locks;
  for (ThreadId thread = 0; thread < rerun.thread_count(); ++thread)
    locks.push_back(&rerun.thread(thread).locks());
  return holders_in_the_way(locks, waiter);
}

std::vector<ThreadId> expect_hang(Source& source, Rerun& rerun, std::string_view kind) {
  if (kind == kDeadlock) {
    if (std::vector<ThreadId> stuck = deadlocked(rerun); !stuck.empty()) return stuck;
  }
  Hang hang = hang_after(source, rerun.execution());
  if (hang.kind != kind) throw Refuted(fmt::format("the hang is a {}, not a {}", hang.kind, kind));
  return std::move(hang.stuck);
}

void expect_livelock(Rerun& rerun, EventId cycle_start,
                     const std::vector<std::vector<Value>>& identities_at_start,
                     MemoryModel model) {
  const Execution& execution = rerun.execution();
  std::set<ThreadId> moving;
  for (EventId event = cycle_start; event < execution.size(); ++event) {
    if (execution[event].progress) throw Refuted(fmt::format("event {} makes progress", event));
    moving.insert(execution[event].thread);
  }
  const CycleWrites writes = writes_within(execution, cycle_start);
  for (ThreadId thread = 0; thread < rerun.thread_count(); ++thread) {
    if (moving.contains(thread)) {
      if (rerun.thread(thread).identity() == identities_at_start[thread]) continue;
      throw Refuted(
          fmt::format("{} does not end the cycle where it began", name_of(rerun, thread)));
    }
    if (!may_be_left_out(rerun, thread, writes)) {
      throw Refuted(fmt::format("the cycle is not fair to {}", name_of(rerun, thread)));
    }
  }
  expect_repeatable(execution, cycle_start, writes, model);
}

}  // namespace lockcheck::validator
