// What views need beyond RC11 to stand for Arm and POWER. processors/instructions.h says when each
// is used.
//
// The rules that only Arm has rest on this. On Arm a write becomes visible to all other threads at
// one instant, so an execution has one order in time. The search has a run that makes the
// `after_release` fences in that order. A view may then say anything that is true of that time.
#include "memory/views.h"

namespace lockcheck {

// What an early operation learns, and that it happened, is kept in the view `ahead` until its
// thread rejoins it. So the operations that it passed are ordered as if it were still to come.
void ViewMemory::apply_early(State& state, ThreadId thread, Op op, Choice choice,
                             Value written) const {
  const std::uint32_t saved = add_view(state, current(thread));
  if (std::exchange(op.timing, Timing::in_order) == Timing::early)
    shape_.join(&state.lanes[current(thread)], &state.lanes[ahead(thread)]);
  apply(state, thread, op, choice, written);
  shape_.join(&state.lanes[ahead(thread)], &state.lanes[current(thread)]);
  shape_.copy(&state.lanes[current(thread)], &state.lanes[saved]);
}

// On Arm a release, and so all before it, is visible to everyone before any later acquire of its
// thread reads. All that follows that acquire is later still. So what was visible at the release is
// `awaited`, and from the acquire on the thread knows it, and its writes carry it.
void ViewMemory::finish_fence(State& state, ThreadId thread, FenceRole role) const {
  const auto view = [&](std::size_t at) { return &state.lanes[at]; };
  if (role == FenceRole::orders_loads) {
    shape_.join(view(released(thread)), &own_reads_[thread * shape_.lanes()]);
  } else if (role == FenceRole::rejoins) {
    shape_.join(view(current(thread)), view(ahead(thread)));
    shape_.clear(view(ahead(thread)));
  } else if (role == FenceRole::after_release || role == FenceRole::late_release) {
    shape_.join_stamps(view(fenced()), view(current(thread)));
    shape_.join(view(awaited(thread)), view(current(thread)));
    shape_.join_stamps(view(awaited(thread)), view(fenced()));
  } else if (role == FenceRole::before_acquire) {
    for (const std::size_t each : {current(thread), acquirable(thread), released(thread)})
      shape_.join(view(each), view(awaited(thread)));
    shape_.clear(view(awaited(thread)));
  }
}

void ViewMemory::find_own_reads() {
  own_reads_.resize(threads_ * shape_.lanes());
  for (ThreadId thread = 0; thread < threads_; ++thread) {
    Lane* const view = &own_reads_[thread * shape_.lanes()];
    shape_.clear(view);
    for (const Place& place : places_) {
      if (place.race_bits == kNone) continue;
      const auto bit = [&](Access of) { return place.race_bits + 1 + threads_ * of + thread; };
      shape_.set_race_bit(view, bit(plain_read), false);
      if (place.mixed) shape_.set_race_bit(view, bit(atomic_read), false);
    }
  }
}

}  // namespace lockcheck
