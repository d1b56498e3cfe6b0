#include "validator/execution.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lockcheck::validator {

namespace {

// Beyond every place that an event can have in order.
constexpr EventId kNotYetPlaced = 1 << 30;

bool have_one_subject(const Op& op, Position position, const ThreadRun& run) {
  if (op.accesses()) return run.op().accesses() && run.op().location == op.location;
  return run.op().kind == op.kind && run.position() == position;
}

}  // namespace

Action action_of(const Layout& layout, const Event& event, const Op& op, const Effect& effect) {
  Action action{.thread = event.thread,
                .kind = op.kind,
                .order = op.order_after(event.result),
                .location = op.location,
                .reads = op.reads(),
                .writes = op.writes_after(event.result),
                .progress = effect.progress,
                .takes_spinlock = op.role == LockRole::acquire_spin,
                .waits = op.may_block,
                .result = event.result,
                .written = op.kind == OpKind::store ? op.operand : effect.written,
                .reads_from = op.reads() ? event.reads_from : kInitialWrite,
                .asked = op.order};
  if (op.accesses()) {
    const Storage storage = layout.locations[op.location].storage;
    action.ghost = storage == Storage::ghost;
    if (storage == Storage::plain || storage == Storage::guarded) action.order = Order::plain;
  }
  return action;
}

std::vector<EventId> Execution::events_of(ThreadId thread) const {
  std::vector<EventId> events;
  for (EventId event = 0; event < size(); ++event) {
    if ((*this)[event].thread == thread) events.push_back(event);
  }
  if (has_early) std::ranges::sort(events, {}, [&](EventId event) { return (*this)[event].place; });
  return events;
}

Rerun::Rerun(Source& source)
    : source_(source), histories_(source.layout().threads.size()), early_(histories_.size()) {
  execution_.source = &source;
  execution_.layout = &source.layout();
  execution_.coherence.resize(source.layout().locations.size());
  for (ThreadId thread = 0; thread < source.layout().threads.size(); ++thread) {
    runs_.push_back(source.start(thread));
  }
}

void Rerun::expect_possible(const Event& event, const Op& op) const {
  const auto expect = [&](bool holds, std::string_view problem) {
    if (!holds) throw Refuted(fmt::format("event {} {}", execution_.size(), problem));
  };
  expect(!op.ended(), "belongs to a thread that has ended");
  if (op.kind == OpKind::choose) {
    expect(event.result < op.operand, "makes a choice that is not offered");
  } else if (!op.reads()) {
    expect(event.result == 0, "has a result, but its operation gives none");
  } else {
    const EventId write = event.reads_from;
    expect(write >= kInitialWrite && write < execution_.size(), "reads from no earlier event");
    expect(write == kInitialWrite ||
               (execution_[write].writes && execution_[write].location == op.location),
           "reads from an event that does not write its location");
    expect(event.result == execution_.value_of(write, op.location),
           "reads a value that its write did not write");
  }
}

std::unique_ptr<ThreadRun> Rerun::run_again(ThreadId thread) {
  std::unique_ptr<ThreadRun> run = source_.start(thread);
  for (const Value result : histories_[thread]) run->advance(result);
  return run;
}

ThreadRun& Rerun::run_for(const Event& event) {
  if (event.thread >= runs_.size()) {
    throw Refuted(fmt::format("event {} belongs to no thread", execution_.size()));
  }
  if (event.passes.empty()) return *runs_[event.thread];
  ahead_ = run_again(event.thread);
  ahead_passed_no_order_ = true;
  std::vector<Early> made = early_[event.thread];
  std::vector<LocationId> passed;
  for (const Value result : event.passes) {
    const Op op = ahead_->op();
    const auto own = std::ranges::find_if(
        made, [&](const Early& each) { return have_one_subject(each.op, each.position, *ahead_); });
    const bool is_possible = op.kind == OpKind::choose ? result < op.operand
                                                       : !op.ended() && (op.reads() || result == 0);
    if (is_possible) ahead_->advance(result);
    if (!is_possible || ahead_->effect().blocked)
      throw Refuted(fmt::format("its thread does not come to event {}", execution_.size()));
    if (own != made.end()) {
      made.erase(own);
    } else {
      ahead_passed_no_order_ &=
          op.kind > OpKind::fence || (op.order <= Order::relaxed && !op.may_block);
      if (op.accesses()) passed.push_back(op.location);
    }
  }
  const Op& op = ahead_->op();
  if (op.accesses() ? std::ranges::count(passed, op.location) > 0 : op.kind != OpKind::choose)
    throw Refuted(fmt::format("event {} cannot go early", execution_.size()));
  return *ahead_;
}

void Rerun::catch_up(ThreadId thread) {
  ThreadRun& run = *runs_[thread];
  std::vector<Early>& early = early_[thread];
  for (;;) {
    const auto own = std::ranges::find_if(
        early, [&](const Early& each) { return have_one_subject(each.op, each.position, run); });
    if (own == early.end()) return;
    Action& action = execution_.actions[static_cast<std::size_t>(own->event)];
    const bool is_same = run.op() == own->op;
    if (is_same) run.advance(action.result);
    if (!is_same || run.effect().blocked ||
        (action.reads && action.writes && run.effect().written != action.written))
      throw Refuted(fmt::format("event {} is not what its thread then does", own->event));
    action.place = places_++;
    action.progress = run.effect().progress;
    histories_[thread].push_back(action.result);
    early.erase(own);
  }
}

// A production build has no assertions, and would go on to the event. The axioms cannot see what
// lies between, so there must be nothing there that orders.
void Rerun::expect_caught_up() const {
  for (ThreadId thread = 0; thread < runs_.size(); ++thread) {
    for (const Early& each : early_[thread]) {
      if (runs_[thread]->op().kind != OpKind::fail || !each.passes_no_order)
        throw Refuted(fmt::format("its thread never comes to event {}", each.event));
    }
  }
}

void Rerun::perform(const Event& event) {
  source_.heed_limits();
  ThreadRun& run = run_for(event);
  const Op op = run.op();
  const Position position = run.position();
  expect_possible(event, op);
  run.advance(event.result);
  if (run.effect().blocked) {
    throw Refuted(fmt::format("event {} waits when it reads that value", execution_.size()));
  }

  Action action = action_of(*execution_.layout, event, op, run.effect());
  action.place = event.passes.empty() ? places_++ : kNotYetPlaced + execution_.size();
  if (action.writes) execution_.coherence[op.location].push_back(execution_.size());
  execution_.actions.push_back(action);
  if (event.passes.empty()) {
    histories_[event.thread].push_back(event.result);
    catch_up(event.thread);
  } else {
    execution_.has_early = true;
    early_[event.thread].push_back({execution_.size() - 1, op, position, ahead_passed_no_order_});
  }
}

void Rerun::set_coherence(const std::vector<std::vector<EventId>>& coherence) {
  if (coherence.size() > execution_.coherence.size()) {
    throw Refuted("the coherence order names a location that does not exist");
  }
  for (LocationId location = 0; location < execution_.coherence.size(); ++location) {
    std::vector<EventId> given;
    if (location < coherence.size()) given = coherence[location];
    std::vector<EventId> sorted = given;
    std::ranges::sort(sorted);
    std::ranges::sort(execution_.coherence[location]);
    if (sorted != execution_.coherence[location]) {
      throw Refuted(fmt::format("the coherence order of {} does not list each of its writes once",
                                execution_.layout->locations[location].name));
    }
    execution_.coherence[location] = std::move(given);
  }
}

bool Rerun::refuses(ThreadId thread, Value value) {
  std::unique_ptr<ThreadRun>& run = runs_[thread];
  if (!run->op().reads() || !run->op().may_block) return false;
  if (const std::optional<bool> known = run->would_block(value)) return *known;
  run->advance(value);
  if (run->effect().blocked) return true;

  // It went on, and a run cannot go back.
  run = run_again(thread);
  return false;
}

bool Rerun::blocked_on_last_write(ThreadId thread) {
  const Op& op = runs_[thread]->op();
  return op.reads() && refuses(thread, execution_.last_value(op.location));
}

}  // namespace lockcheck::validator
