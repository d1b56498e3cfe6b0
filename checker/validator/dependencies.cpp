#include "validator/dependencies.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <span>

namespace lockcheck::validator {
namespace {

// How far the other run may stray, beyond the length of the real one.
constexpr std::size_t kMostExtraSteps = 256;

bool is_atomic_write(OpKind kind, Order order, bool ghost) {
  return kind != OpKind::load && kind <= OpKind::compare_exchange && order != Order::plain &&
         !ghost;
}

// What a thread does after one of its reads has given another value.
class OtherRun {
 public:
  OtherRun(const Execution& execution, std::span<const EventId> events, std::size_t changed,
           Value value)
      : execution_(execution) {
    const std::unique_ptr<ThreadRun> run = execution.source->start(execution[events[0]].thread);
    for (const EventId event : events.first(changed)) run->advance(execution[event].result);
    for (const EventId event : events.subspan(changed + 1)) {
      const Action& action = execution[event];
      if (action.kind == OpKind::choose) choices_.push_back(action.result);
      if (action.reads) reads_[action.location].push_back(event);
    }
    try {
      const bool updates = run->op().writes_after(value);
      run->advance(value);
      has_begun = true;
      if (updates && !run->effect().blocked) updates_to = run->effect().written;
      for (std::size_t steps = events.size() - changed + kMostExtraSteps;
           steps > 0 && !run->op().ended() && !run->effect().blocked; --steps)
        step(*run, events[changed]);
      says_all = run->op().kind != OpKind::fail;
    } catch (const ModelError&) {
      says_all = false;  // the thread may never be given that value
    }
  }

  struct Write {
    Op op;
    Value result;
    Value written;
  };
  std::vector<Write> writes;        // the atomic ones, and attempts at them
  std::optional<Value> updates_to;  // if the read is part of an update that writes
  bool has_begun = false;
  bool says_all = true;

 private:
  // A read gives what the same read really did, or what this run wrote in place of that.
  Value result_of(const Op& op, EventId changed) {
    if (op.kind == OpKind::choose) {
      const Value choice = choices_.empty() ? 0 : choices_.front();
      if (!choices_.empty()) choices_.pop_front();
      return choice < op.operand ? choice : 0;
    }
    if (!op.reads()) return 0;
    std::deque<EventId>& reads = reads_[op.location];
    const auto own = own_values_.find(op.location);
    if (reads.empty())
      return own != own_values_.end() ? own->second : execution_.last_value(op.location);
    const Action& real = execution_[reads.front()];
    reads.pop_front();
    const bool is_forwarded = real.reads_from != kInitialWrite && real.reads_from != changed &&
                              execution_[real.reads_from].thread == real.thread;
    return is_forwarded && own != own_values_.end() ? own->second : real.result;
  }

  void step(ThreadRun& run, EventId changed) {
    execution_.source->heed_limits();
    const Op op = run.op();
    const Value result = result_of(op, changed);
    run.advance(result);
    if (!op.accesses() || run.effect().blocked) return;
    const Value written = op.kind == OpKind::store ? op.operand : run.effect().written;
    if (op.writes_after(result)) own_values_[op.location] = written;
    const bool ghost = execution_.layout->locations[op.location].storage == Storage::ghost;
    if (is_atomic_write(op.kind, op.order, ghost)) writes.push_back({op, result, written});
  }

  const Execution& execution_;
  std::deque<Value> choices_;
  std::map<LocationId, std::deque<EventId>> reads_;
  std::map<LocationId, Value> own_values_;
};

void compare(const Execution& execution, std::span<const EventId> later, EventId read,
             const OtherRun& other, Dependencies& found) {
  if (execution[read].writes && other.has_begun && other.updates_to != execution[read].written)
    found.data.emplace_back(read, read);
  std::size_t next = 0;
  bool has_branched = false;
  for (const EventId event : later) {
    const Action& real = execution[event];
    if (!has_branched && is_atomic_write(real.kind, real.order, real.ghost)) {
      if (next == other.writes.size() && !other.says_all) return;
      has_branched = next == other.writes.size() || other.writes[next].op.location != real.location;
      if (!has_branched) {
        const auto& [op, result, written] = other.writes[next++];
        if (real.writes && (!op.writes_after(result) || written != real.written))
          found.data.emplace_back(read, event);
      }
    }
    if (has_branched && real.writes) found.control.emplace_back(read, event);
  }
}

}  // namespace

Dependencies dependencies_of(const Execution& execution) {
  Dependencies found;
  if (execution.source == nullptr) return found;
  for (ThreadId thread = 0; thread < execution.layout->threads.size(); ++thread) {
    std::vector<EventId> events = execution.events_of(thread);
    std::erase_if(events, [&](EventId event) { return execution[event].is_added; });
    const std::unique_ptr<ThreadRun> run = execution.source->start(thread);
    // Events that went early may lie beyond the thread's failure.
    for (std::size_t at = 0; at < events.size() && !run->op().ended(); ++at) {
      const Action& read = execution[events[at]];
      run->advance(read.result);
      if (!read.reads || read.ghost || read.order == Order::plain || acquires(read.order)) continue;
      std::set<Value> values{execution.value_of(kInitialWrite, read.location)};
      for (const EventId write : execution.coherence[read.location])
        values.insert(execution[write].written);
      values.erase(read.result);
      for (const Value value : values) {
        compare(execution, std::span(events).subspan(at + 1), events[at],
                OtherRun(execution, events, at, value), found);
      }
    }
  }
  return found;
}

}  // namespace lockcheck::validator
