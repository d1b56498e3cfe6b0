#include "validator/futures.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

namespace lockcheck::validator {
namespace {

constexpr std::size_t kMostFutures = 2'000'000;

// The places where one thread can stand, each found by running it again from its start.
class Places {
 public:
  struct Way {
    Effect effect;
    Value to = 0;
  };
  struct Place {
    std::vector<Value> history;
    Op op;
    LockState locks;
    std::map<Value, Way> ways{};  // by result
  };

  // Place 0 is where `history` leads.
  Places(Source& source, ThreadId thread, const std::vector<Value>& history)
      : source_(&source), thread_(thread) {
    number_of(*run_through(history), history);
  }

  const Place& operator[](Value place) const { return *places_[place]; }

  const Way& way_from(Value from, Value result) {
    Place& place = *places_[from];
    if (const auto known = place.ways.find(result); known != place.ways.end()) return known->second;
    std::vector<Value> history = place.history;
    history.push_back(result);
    const std::unique_ptr<ThreadRun> run = run_through(history);
    return place.ways[result] = {run->effect(), number_of(*run, history)};
  }

 private:
  std::unique_ptr<ThreadRun> run_through(const std::vector<Value>& history) {
    std::unique_ptr<ThreadRun> run = source_->start(thread_);
    for (const Value result : history) {
      source_->heed_limits();
      run->advance(result);
    }
    return run;
  }

  Value number_of(const ThreadRun& run, const std::vector<Value>& history) {
    const auto [entry, is_new] = numbers_.emplace(run.identity(), places_.size());
    if (is_new) places_.push_back(std::make_unique<Place>(Place{history, run.op(), run.locks()}));
    return entry->second;
  }

  Source* source_;
  ThreadId thread_;
  std::map<std::vector<Value>, Value> numbers_;  // by identity
  std::vector<std::unique_ptr<Place>> places_;
};

// What holds of one thread in all the futures.
struct Fate {
  bool gets_out = false;
  bool moves = false;
  bool always_kept_out = true;
  std::set<ThreadId> always_waits_for;
};

class Futures {
 public:
  Futures(Source& source, const Execution& execution)
      : source_(source), fates_(execution.layout->threads.size()) {
    State first(fates_.size());
    for (ThreadId thread = 0; thread < fates_.size(); ++thread) {
      std::vector<Value> history;
      for (const EventId event : execution.events_of(thread))
        history.push_back(execution[event].result);
      places_.emplace_back(source, thread, history);
    }
    for (LocationId location = 0; location < execution.layout->locations.size(); ++location) {
      first.push_back(execution.last_value(location));
    }
    number_of(std::move(first));
    for (std::size_t at = 0; at < states_.size(); ++at) visit(at);
    expect_closed();
  }

  [[nodiscard]] const std::vector<Fate>& fates() const { return fates_; }

 private:
  // Each thread's place, and then each location's value.
  using State = std::vector<Value>;

  std::size_t number_of(State state) {
    const auto [entry, is_new] = numbers_.emplace(std::move(state), states_.size());
    if (!is_new) return entry->second;
    if (states_.size() == kMostFutures) throw Refuted("the threads have too many ways to go on");
    states_.push_back(&entry->first);
    come_from_.emplace_back();
    return entry->second;
  }

  void visit(std::size_t number) {
    source_.heed_limits();
    const State& state = *states_[number];
    std::vector<const LockState*> locks;
    for (ThreadId thread = 0; thread < fates_.size(); ++thread)
      locks.push_back(&places_[thread][state[thread]].locks);
    for (ThreadId thread = 0; thread < fates_.size(); ++thread) {
      Fate& fate = fates_[thread];
      const std::vector<ThreadId> holders = holders_in_the_way(locks, thread);
      if (number == 0) fate.always_waits_for.insert(holders.begin(), holders.end());
      std::erase_if(fate.always_waits_for,
                    [&](ThreadId each) { return std::ranges::count(holders, each) == 0; });
      fate.always_kept_out = fate.always_kept_out && !holders.empty();
      move(thread, number);
    }
    if (std::ranges::all_of(fates_, &Fate::gets_out)) {
      throw Refuted("every thread is done, may rest, or can get out of its wait");
    }
  }

  void move(ThreadId thread, std::size_t number) {
    const State& state = *states_[number];
    const Op op = places_[thread][state[thread]].op;
    Fate& fate = fates_[thread];
    if (op.kind == OpKind::fail) {
      throw Refuted(fmt::format("{} can go on to fail", source_.layout().threads[thread].name));
    }
    fate.gets_out =
        fate.gets_out || op.kind == OpKind::idle || op.kind == OpKind::done || op.may_rest;
    if (op.kind == OpKind::done) return;
    const std::size_t cell = fates_.size() + op.location;
    for (Value choice = 0; choice == 0 || (op.kind == OpKind::choose && choice < op.operand);
         ++choice) {
      const Value result = op.reads() ? state[cell] : choice;
      const Places::Way& way = places_[thread].way_from(state[thread], result);
      if (way.effect.blocked) return;
      fate.moves = true;
      fate.gets_out = fate.gets_out || way.effect.progress;
      State next = state;
      next[thread] = way.to;
      if (op.writes_after(result))
        next[cell] = op.kind == OpKind::store ? op.operand : way.effect.written;
      const std::size_t to = number_of(std::move(next));
      come_from_[to].push_back(number);
    }
  }

  void expect_closed() const {
    std::vector<bool> leads_back(states_.size());
    for (std::vector<std::size_t> pending{0}; !pending.empty();) {
      const std::size_t at = pending.back();
      pending.pop_back();
      if (leads_back[at]) continue;
      leads_back[at] = true;
      pending.insert(pending.end(), come_from_[at].begin(), come_from_[at].end());
    }
    if (std::ranges::count(leads_back, false) > 0)
      throw Refuted("the threads can go on, never to come back here");
  }

  Source& source_;
  std::vector<Fate> fates_;     // by thread
  std::vector<Places> places_;  // by thread
  std::map<State, std::size_t> numbers_;
  std::vector<const State*> states_;
  std::vector<std::vector<std::size_t>> come_from_;  // by state
};

bool waits_for_itself(const std::vector<Fate>& fates, ThreadId thread) {
  std::set<ThreadId> seen;
  for (std::vector<ThreadId> pending{thread}; !pending.empty();) {
    const ThreadId waiter = pending.back();
    pending.pop_back();
    for (const ThreadId holder : fates[waiter].always_waits_for) {
      if (seen.insert(holder).second) pending.push_back(holder);
    }
  }
  return seen.contains(thread);
}

}  // namespace

std::vector<ThreadId> holders_in_the_way(std::span<const LockState* const> threads,
                                         ThreadId waiter) {
  std::vector<ThreadId> holders;
  const std::optional<LockHold> wanted = threads[waiter]->wanted;
  if (!wanted) return holders;
  const auto is_writer = [&](const LockState* each) {
    return each->wanted && each->wanted->lock == wanted->lock && each->wanted->exclusive;
  };
  const bool any_hold = !threads[waiter]->only_watches && std::ranges::any_of(threads, is_writer);
  const auto conflicts = [&](const LockHold& hold) {
    return hold.lock == wanted->lock && (hold.exclusive || any_hold);
  };
  for (ThreadId thread = 0; thread < threads.size(); ++thread) {
    if (std::ranges::any_of(threads[thread]->held, conflicts)) holders.push_back(thread);
  }
  return holders;
}

Hang hang_after(Source& source, const Execution& execution) {
  const std::vector<Fate> fates = Futures(source, execution).fates();
  Hang hang{kDeadlock, {}};
  bool cycle = false;
  bool spinner = false;
  bool sleeper = false;
  for (ThreadId thread = 0; thread < fates.size(); ++thread) {
    cycle = cycle || waits_for_itself(fates, thread);
    const Fate& fate = fates[thread];
    if (fate.gets_out) continue;
    hang.stuck.push_back(thread);
    if (!fate.always_kept_out) (fate.moves ? spinner : sleeper) = true;
  }
  if (!cycle && (spinner || sleeper)) hang.kind = spinner ? kLivelock : kLostWakeup;
  return hang;
}

}  // namespace lockcheck::validator
