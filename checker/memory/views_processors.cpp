// What views need beyond RC11 to stand for Arm and POWER. processors/instructions.h says when each
// is used.
//
// The rules that only Arm has rest on this. On Arm a write becomes visible to all other threads at
// one instant, so an execution has one order in time. The search has a run that makes the
// `after_release` fences in that order. A view may then say anything that is true of that time.
#include "memory/views.h"

namespace lockcheck {

// What an early operation learns, and that it happened, is kept in one of the views `ahead` until
// its thread rejoins that. So the operations that it passed are ordered as if it were still to
// come. The thread rejoins them from the first on, and the rest move up.
void ViewMemory::apply_early(State& state, ThreadId thread, Op op, Choice choice,
                             Value written) const {
  const std::uint32_t saved = add_view(state, current(thread));
  op.is_early = false;
  for (std::size_t each = 0; each < op.views_known; ++each)
    shape_.join(&state.lanes[current(thread)], &state.lanes[ahead(thread, each)]);
  apply(state, thread, op, choice, written);
  // A thread's accesses to one location are always made in order, so each later one may know this.
  if (const std::uint32_t column = places_[op.location].column; column != kNone)
    stamp(state, touched_early(thread), column) = stamp(state, current(thread), column);
  shape_.join(&state.lanes[ahead(thread, op.view_ahead)], &state.lanes[current(thread)]);
  shape_.copy(&state.lanes[current(thread)], &state.lanes[saved]);
}

// On Arm a release, and so all before it, is visible to everyone before any later acquire of its
// thread reads. All that follows that acquire is later still. So what was visible at the release is
// `awaited`, and from the acquire on the thread knows it, and its writes carry it.
void ViewMemory::finish_fence(State& state, ThreadId thread, const Op& fence) const {
  const FenceRole role = fence.fence_role;
  const auto view = [&](std::size_t at) { return &state.lanes[at]; };
  if (role == FenceRole::orders_loads) {
    shape_.join(view(released(thread)), &own_reads_[thread * shape_.lanes()]);
  } else if (role == FenceRole::rejoins) {
    for (std::size_t each = 0; each < layout_.views_ahead; ++each) {
      shape_.join(view(each < fence.views_known ? current(thread)
                                                : ahead(thread, each - fence.views_known)),
                  view(ahead(thread, each)));
      shape_.clear(view(ahead(thread, each)));
    }
    if (fence.views_known == layout_.views_ahead) shape_.clear(view(touched_early(thread)));
  } else if (role == FenceRole::after_release || role == FenceRole::late_release) {
    shape_.join_stamps(view(fenced()), view(current(thread)));
    shape_.join(view(awaited(thread)), view(current(thread)));
    // Its earlier loads are before the release too. Once stores have passed it, so may later loads.
    if (role == FenceRole::after_release)
      shape_.join(view(awaited(thread)), view(acquirable(thread)));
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
