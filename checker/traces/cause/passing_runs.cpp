#include "traces/cause/passing_runs.h"

#include <algorithm>
#include <unordered_set>

#include "validator/axioms.h"

namespace lockcheck::trace {
namespace {

using validator::Execution;

// In steps that have been learned. Running a thread's own code, or a check, costs far more.
constexpr std::uint64_t kMostWork = 3'000'000;
constexpr std::uint64_t kWorkOfNewStep = 60;
constexpr std::uint64_t kWorkOfCheck = 1000;
constexpr std::uint64_t kWorkOfProcessorAxioms = 40'000;
constexpr std::uint64_t kWorkOfFault = kMostWork / 4;

constexpr EventId kMostFurtherEvents = 3000;
constexpr unsigned kBurstDoublings = 7;

}  // namespace

class PassingRuns::Walk {
 public:
  explicit Walk(PassingRuns& runs)
      : runs_(runs),
        program_(runs.program_),
        execution_{runs.failing_.layout, {}, {}},
        newest_(program_.layout().locations.size(), kInitialWrite) {
    for (ThreadId thread = 0; thread < program_.layout().threads.size(); ++thread)
      threads_.push_back({&program_.root(thread)});
  }

  void repeat(EventId count) {
    const Execution& failing = runs_.failing_;
    for (EventId event = 0; event < count; ++event)
      take({failing[event].thread, failing[event].result, failing[event].reads_from});
    for (LocationId location = 0; location < newest_.size(); ++location) {
      newest_[location] = kInitialWrite;
      for (const EventId write : failing.coherence[location]) {
        if (write < count) newest_[location] = write;
      }
    }
    repeated_ = count;
  }

  // False if the thread cannot move.
  bool step(ThreadId thread, std::optional<Value> choice = {}) {
    if (!can_move(thread)) return false;
    const Op& op = threads_[thread].node->op;
    if (op.reads()) {
      take({thread, value_of(op.location), newest_[op.location]});
    } else if (op.kind == OpKind::choose) {
      take({thread, choice && *choice < op.operand ? *choice : next_choice(thread)});
    } else {
      take({thread});
    }
    return true;
  }

  // Whether a thread or a check fails now.
  bool has_failed() {
    program_.heed_limits();
    const auto none_is = [&](OpKind kind) {
      return all_of_threads([&](ThreadId each) { return threads_[each].node->op.kind != kind; });
    };
    if (!none_is(OpKind::fail)) return true;
    if (!all_of_threads([&](ThreadId each) { return is_at_rest(each); })) return false;
    const Layout& layout = program_.layout();
    std::vector<Value> values;
    for (LocationId each = 0; each < newest_.size(); ++each) values.push_back(value_of(each));
    const auto fails = [&](Moment moment) {
      runs_.work_ += kWorkOfCheck;
      return !program_.check(moment, values).empty();
    };
    return (layout.has_idle_check && fails(Moment::idle)) ||
           (layout.has_end_check && none_is(OpKind::idle) && fails(Moment::end));
  }

  // With no `burst`, each thread in turn from `first` runs for as long as it can. Otherwise they
  // run in random stretches of about that length.
  bool passes(ThreadId first, std::optional<std::uint64_t> burst) {
    is_random_ = burst.has_value();
    const EventId start = execution_.size();
    for (std::size_t turn = first; !has_failed(); turn = burst ? runs_.random_() : turn + 1) {
      if (all_of_threads([&](ThreadId each) { return is_through(each); })) return true;
      if (execution_.size() >= start + kMostFurtherEvents)
        return runs_.a_thread_stops_ && all_go_on_since(start + kMostFurtherEvents / 2);
      const std::optional<ThreadId> thread = next_mover(turn % threads_.size());
      if (!thread) return false;
      turn = *thread;
      run(*thread, burst ? 1 + runs_.random_() % (2 * *burst) : kMostFurtherEvents / 8);
    }
    return false;
  }

  [[nodiscard]] Execution execution() && {
    for (std::vector<EventId> writes : runs_.failing_.coherence) {
      std::erase_if(writes, [&](EventId write) { return write >= repeated_; });
      execution_.coherence.push_back(std::move(writes));
    }
    for (EventId event = repeated_; event < execution_.size(); ++event) {
      if (execution_[event].writes)
        execution_.coherence[execution_[event].location].push_back(event);
    }
    return std::move(execution_);
  }

 private:
  struct Thread {
    const Node* node;
    std::map<Position, std::size_t> choices_made{};
    unsigned idles = 0;
    EventId last_progress = -1;
  };

  template <class Holds>
  bool all_of_threads(const Holds& holds) {
    for (ThreadId thread = 0; thread < threads_.size(); ++thread) {
      if (!holds(thread)) return false;
    }
    return true;
  }

  [[nodiscard]] Value value_of(LocationId location) const {
    return execution_.value_of(newest_[location], location);
  }

  const Edge& edge_from(const Node& node, Value result) {
    runs_.work_ += node.edges.find(result) != nullptr ? 1 : kWorkOfNewStep;
    return program_.step(node, result);
  }

  bool can_move(ThreadId thread) {
    const Node& node = *threads_[thread].node;
    return !node.op.ended() &&
           !(node.op.may_block && edge_from(node, value_of(node.op.location)).effect.blocked);
  }

  bool is_at_rest(ThreadId thread) {
    const Op& op = threads_[thread].node->op;
    return op.kind == OpKind::done || op.kind == OpKind::idle || (op.may_rest && !can_move(thread));
  }

  bool is_through(ThreadId thread) {
    return is_at_rest(thread) && (threads_[thread].node->op.kind != OpKind::idle ||
                                  threads_[thread].idles >= runs_.precedents_[thread].idles);
  }

  bool all_go_on_since(EventId event) {
    return all_of_threads(
        [&](ThreadId each) { return is_through(each) || threads_[each].last_progress >= event; });
  }

  // One that is through moves only if the others need it to.
  std::optional<ThreadId> next_mover(std::size_t first) {
    std::optional<ThreadId> spare;
    for (std::size_t count = 0; count < threads_.size(); ++count) {
      const auto thread = static_cast<ThreadId>((first + count) % threads_.size());
      if (!can_move(thread)) continue;
      if (!is_through(thread) || (has_spun_ && !spare)) return thread;
      if (!spare) spare = thread;
    }
    return spare;
  }

  // It stops where it comes back to the same state, since it is then waiting for another.
  void run(ThreadId thread, std::uint64_t steps) {
    std::unordered_set<const Node*> seen;
    has_spun_ = false;
    for (; steps > 0 && !has_spun_ && step(thread) && !is_at_rest(thread); --steps)
      has_spun_ = !seen.insert(threads_[thread].node).second;
  }

  Value next_choice(ThreadId thread) {
    const Node& node = *threads_[thread].node;
    const std::vector<Value>& made = runs_.precedents_[thread].choices[node.position];
    const std::size_t count = threads_[thread].choices_made[node.position];
    if (count < made.size() && made[count] < node.op.operand) return made[count];
    return is_random_ ? runs_.random_() % node.op.operand : 0;
  }

  void take(const Event& event) {
    Thread& thread = threads_[event.thread];
    const Op& op = thread.node->op;
    const Edge& edge = edge_from(*thread.node, event.result);
    if (op.kind == OpKind::choose) ++thread.choices_made[thread.node->position];
    if (op.kind == OpKind::idle) ++thread.idles;
    if (edge.effect.progress) thread.last_progress = execution_.size();
    if (op.writes_after(event.result)) newest_[op.location] = execution_.size();
    validator::Action action = validator::action_of(program_.layout(), event, op, edge.effect);
    action.place = execution_.size();
    execution_.actions.push_back(action);
    thread.node = edge.next;
  }

  PassingRuns& runs_;
  Program& program_;
  Execution execution_;
  std::vector<EventId> newest_;  // by location
  std::vector<Thread> threads_;
  EventId repeated_ = 0;
  bool is_random_ = false;
  bool has_spun_ = false;  // the last thread to run did
};

PassingRuns::PassingRuns(Source& source, const Execution& failing, MemoryModel model)
    : program_(source, {.anonymous = false, .untouched = {}}), failing_(failing), model_(model) {
  for (ThreadId thread = 0; thread < program_.layout().threads.size(); ++thread) {
    Precedent& precedent = precedents_.emplace_back();
    const Node* node = &program_.root(thread);
    for (const EventId event : failing.events_of(thread)) {
      if (node->op.ended()) break;  // what went early may lie beyond a failure
      const Value result = failing[event].result;
      if (node->op.kind == OpKind::choose) precedent.choices[node->position].push_back(result);
      if (node->op.kind == OpKind::idle) ++precedent.idles;
      node = program_.step(*node, result).next;
    }
    const Op& op = node->op;
    a_thread_stops_ |= op.kind != OpKind::done && op.kind != OpKind::idle && !op.may_rest;
  }
}

bool PassingRuns::is_spent() const { return work_ > kMostWork; }

bool PassingRuns::has_race(const Execution& execution) {
  // Under sc a plain read is ordered after the write that it reads, but only by luck.
  Execution unread = execution;
  for (validator::Action& action : unread.actions) {
    if (action.order == Order::plain) action.reads_from = kInitialWrite;
  }
  if (first_race(unread, MemoryModel::sc)) return true;
  if (model_ < MemoryModel::rc11 || !first_race(execution, MemoryModel::rc11)) return false;
  if (model_ == MemoryModel::rc11) return true;
  work_ += kWorkOfProcessorAxioms;
  return first_race(execution, model_).has_value();
}

std::optional<Execution> PassingRuns::finish(Walk walk, ThreadId first,
                                             std::optional<std::uint64_t> burst) {
  try {
    if (is_spent() || !walk.passes(first, burst)) return std::nullopt;
  } catch (const ModelError&) {
    // It may have raced first. To find that a loop never ends takes long.
    work_ += kWorkOfFault;
    return std::nullopt;
  }
  Execution execution = std::move(walk).execution();
  return has_race(execution) ? std::nullopt : std::optional(std::move(execution));
}

std::optional<Execution> PassingRuns::find(EventId shared, std::span<const Event> turns,
                                           unsigned schedules) {
  Walk start(*this);
  start.repeat(shared);
  for (const Event& turn : turns) {
    if (start.has_failed() || !start.step(turn.thread, turn.result)) return std::nullopt;
  }
  const std::size_t threads = precedents_.size();
  std::optional<Execution> found;
  for (unsigned tried = 0; tried < threads + schedules && !found; ++tried) {
    work_ += static_cast<std::uint64_t>(shared) / 8;
    found = finish(start, tried % threads,
                   tried < threads ? std::nullopt : std::optional(1U << tried % kBurstDoublings));
  }
  return found;
}

std::optional<Execution> PassingRuns::follow(EventId shared, std::span<const Event> turns) {
  Walk walk(*this);
  walk.repeat(shared);
  for (const Event& turn : turns) {
    if (walk.has_failed()) return std::nullopt;
    walk.step(turn.thread);
  }
  return finish(std::move(walk), turns.empty() ? 0 : turns.back().thread, std::nullopt);
}

}  // namespace lockcheck::trace
