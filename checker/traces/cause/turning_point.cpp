#include "traces/cause/turning_point.h"

#include <algorithm>

#include "traces/cause/passing_runs.h"

namespace lockcheck::trace {
namespace {

using validator::Action;
using validator::Execution;

constexpr unsigned kFewSchedules = 14;
constexpr unsigned kManySchedules = 70;
constexpr std::size_t kMostRivalsTried = 8;
constexpr std::size_t kMostSwapsTried = 24;

bool conflict(const Action& one, const Action& other) {
  return one.thread != other.thread && one.accesses() && other.accesses() &&
         one.location == other.location && (one.writes || other.writes);
}

Event event_of(const Action& action) { return {action.thread, action.result, action.reads_from}; }

class DepartureSearch {
 public:
  DepartureSearch(Source& source, const Execution& failing, MemoryModel model, EventId most)
      : runs_(source, failing, model), failing_(failing), most_(most) {}

  Departure find() && {
    // Most runs go wrong near their end, so it steps back ever further, and then halves.
    EventId fails = most_ + 1;
    for (EventId back = 0; !passing_ && fails > 0; back = 2 * back + 1) {
      const EventId shared = std::max(most_ - back, 0);
      if (!try_from(shared, {}, shared > 0 ? kFewSchedules : kManySchedules)) fails = shared;
    }
    if (!passing_) return {.passing = {}, .rival = {}, .no_run_passes = !runs_.is_spent()};
    while (shared_ + 1 < fails) {
      const EventId middle = (shared_ + fails) / 2;
      if (!try_from(middle, {}, kFewSchedules)) fails = middle;
    }
    while (shared_ < most_ && (adopt(shared_ + 1, runs_.follow(shared_ + 1, others_turns())) ||
                               try_from(shared_ + 1, {}, kManySchedules))) {
    }
    // A livelock can be left at any time.
    if (shared_ == failing_.size()) return {};

    std::optional<EventId> rival = find_rival();
    if (rival && (!is_in_failing_run(*rival) || failing_[shared_].ghost))
      rival = find_swap().value_or(*rival);
    Counterexample run{{}, {}, passing().coherence, {}};
    for (const Action& action : passing().actions) run.events.push_back(event_of(action));
    return {std::move(run), shared_, rival};
  }

 private:
  [[nodiscard]] const Execution& passing() const { return passing_.value(); }

  bool try_from(EventId shared, std::span<const Event> turns, unsigned schedules) {
    return adopt(shared, runs_.find(shared, turns, schedules));
  }

  bool adopt(EventId shared, std::optional<Execution> found) {
    if (!found) return false;
    passing_ = std::move(found);
    shared_ = shared;
    return true;
  }

  // Where the passing run has the next event of the thread that the failing run goes on with.
  [[nodiscard]] EventId own_turn(EventId shared) const {
    EventId turn = shared;
    while (turn < passing().size() && passing()[turn].thread != failing_[shared].thread) ++turn;
    return turn;
  }

  // The rest of the passing run, less that event. It still passes if their order made no
  // difference.
  [[nodiscard]] std::vector<Event> others_turns() const {
    const EventId own = own_turn(shared_);
    std::vector<Event> turns;
    for (EventId event = shared_; event < passing().size(); ++event) {
      if (event == own) continue;
      if (event < own && conflict(passing()[event], failing_[shared_])) return {};
      turns.push_back(event_of(passing()[event]));
    }
    return turns;
  }

  // Of the conflicting accesses that come first in the passing run, the first that is enough.
  std::optional<EventId> find_rival() {
    std::vector<EventId> rivals;
    for (EventId event = shared_, own = own_turn(shared_); event < own; ++event) {
      if (conflict(passing()[event], failing_[shared_])) rivals.push_back(event);
    }
    if (rivals.empty()) return std::nullopt;
    for (std::size_t at = 0; at + 1 < rivals.size() && at < kMostRivalsTried; ++at) {
      std::vector<Event> turns;
      for (EventId event = shared_; event <= rivals[at]; ++event)
        turns.push_back(event_of(passing()[event]));
      turns.push_back(event_of(failing_[shared_]));
      if (try_from(shared_, turns, kFewSchedules)) return rivals[at];
    }
    return rivals.back();
  }

  // Whether the failing run has that event of the passing one too.
  [[nodiscard]] bool is_in_failing_run(EventId event) const {
    const ThreadId thread = passing()[event].thread;
    const std::vector<EventId> own = failing_.events_of(thread);
    const std::vector<EventId> other = passing().events_of(thread);
    for (std::size_t at = 0; at < own.size(); ++at) {
      if (other[at] == event) return true;
      if (failing_[own[at]].result != passing()[other[at]].result) break;
    }
    return false;
  }

  // A run may pass only because another thread has time to tidy up before a check looks. That says
  // little of the cause. So this looks further back, for two events of the failing run that pass in
  // the other order, and gives the second as an event of that run.
  std::optional<EventId> find_swap() {
    std::size_t tried = 0;
    for (EventId first = shared_ - 1; first >= 0 && tried < kMostSwapsTried; --first) {
      EventId second = first + 1;
      while (second < most_ && !conflict(failing_[first], failing_[second])) ++second;
      if (second >= most_ || failing_[first].ghost) continue;
      ++tried;
      // All else keeps its order.
      std::vector<Event> turns;
      for (EventId event = first; event < most_; ++event)
        turns.push_back(event_of(failing_[event]));
      const auto rest = std::stable_partition(
          turns.begin(), turns.begin() + (second - first) + 1,
          [&](const Event& each) { return each.thread != failing_[first].thread; });
      const EventId rival = first + static_cast<EventId>(rest - turns.begin()) - 1;
      std::optional<Execution> found = runs_.follow(first, turns);
      if (!found) continue;
      std::swap(passing_, found);
      if (rival < own_turn(first) && is_in_failing_run(rival) &&
          conflict(failing_[first], passing()[rival])) {
        shared_ = first;
        return rival;
      }
      std::swap(passing_, found);
    }
    return std::nullopt;
  }

  PassingRuns runs_;
  const Execution& failing_;
  EventId most_;  // that can be shared
  std::optional<Execution> passing_;
  EventId shared_ = 0;  // by that run
};

}  // namespace

Departure find_departure(Source& source, const Counterexample& counterexample,
                         const Execution& failing, MemoryModel model) {
  const auto early = std::ranges::find_if(counterexample.events,
                                          [](const Event& each) { return !each.passes.empty(); });
  return DepartureSearch(source, failing, model,
                         static_cast<EventId>(early - counterexample.events.begin()))
      .find();
}

}  // namespace lockcheck::trace
