// The rules by which an operation changes views.
#include "memory/views.h"

#include <algorithm>
#include <cassert>
#include <tuple>

namespace lockcheck {

ViewMemory::ViewMemory(const Layout& layout, MemoryOptions options)
    : layout_(layout),
      options_(options),
      threads_(static_cast<ThreadId>(layout.threads.size())),
      views_per_thread_(3 + (layout.views_ahead > 0 ? layout.views_ahead + 1 : 0) +
                        (layout.has_release_fences ? 1 : 0)) {
  for (LocationId location = 0; location < layout.locations.size(); ++location) {
    const Storage storage = layout.locations[location].storage;
    Place& place = places_.emplace_back();
    place.mixed = storage == Storage::mixed;
    if (storage == Storage::atomic || place.mixed) {
      place.column = static_cast<std::uint32_t>(columns_.size());
      columns_.push_back(location);
    } else {
      place.cell = cell_count_++;
    }
    // The source fails any access to a guarded location that lacks its lock, so none can race.
    if (storage == Storage::plain || place.mixed ||
        (storage == Storage::guarded && !options.reduce)) {
      place.race_bits = static_cast<std::uint32_t>(race_bit_owners_.size());
      race_bit_owners_.resize(race_bit_owners_.size() + race_bit_count(place), location);
    }
  }
  if (columns_.size() > UINT16_MAX) throw ModelError("a model has at most 65,535 atomic objects");
  shape_ = ViewShape(columns_.size(), race_bit_owners_.size());
  fixed_lanes_ = fenced() + shape_.lanes();
  for (LocationId location = 0; location < places_.size(); ++location) {
    if (layout.locations[location].storage != Storage::sync) continue;
    places_[location].view = static_cast<std::uint32_t>(fixed_lanes_);
    fixed_lanes_ += shape_.lanes();
  }
  scratch_.resize(shape_.lanes());
  find_own_reads();
}

ViewMemory::State ViewMemory::initial() const {
  State state;
  state.lanes.resize(fixed_lanes_);
  for (LocationId location = 0; location < places_.size(); ++location) {
    const Value value = layout_.locations[location].initial;
    if (places_[location].column == kNone) {
      state.cells.push_back(value);
    } else {
      const auto column = static_cast<std::uint16_t>(places_[location].column);
      state.writes.push_back({value, add_view(state, fenced()), column, 0, Gap::open});
    }
  }
  return state;
}

std::uint32_t ViewMemory::add_view(State& state, std::size_t copied) const {
  const auto view = static_cast<std::uint32_t>(state.lanes.size());
  for (std::size_t lane = 0; lane < shape_.lanes(); ++lane) {
    state.lanes.push_back(Lane(state.lanes[copied + lane]));
  }
  return view;
}

std::size_t ViewMemory::last_write(const State& state, std::uint32_t column) {
  std::size_t at = column;  // each earlier column has at least one
  while (at + 1 < state.writes.size() && state.writes[at + 1].column <= column) ++at;
  return at;
}

Value ViewMemory::newest(const State& state, LocationId location) const {
  const Place& place = places_[location];
  if (place.column == kNone) return state.cells[place.cell];
  return state.writes[last_write(state, place.column)].value;
}

void ViewMemory::choices(const State& state, ThreadId thread, const Op& op,
                         std::vector<Choice>& out) {
  if (op.kind == OpKind::fence || places_[op.location].column == kNone) {
    out.push_back({.value = op.reads() ? newest(state, op.location) : 0});
    return;
  }
  const std::uint32_t column = places_[op.location].column;
  Stamp known = stamp(state, current(thread), column);
  if (layout_.views_ahead > 0) known = std::max(known, stamp(state, touched_early(thread), column));
  for (std::size_t each = 0; op.is_early && each < op.views_known; ++each)
    known = std::max(known, stamp(state, ahead(thread, each), column));
  const std::size_t last = last_write(state, column);
  std::size_t oldest = last;
  while (oldest > 0 && state.writes[oldest - 1].column == column &&
         state.writes[oldest - 1].stamp >= known) {
    --oldest;
  }
  std::uint32_t stamp_taken = kNone;
  for (std::size_t slot = last + 1; slot-- > oldest;) {
    const Write& write = state.writes[slot];
    const Value value = op.reads() ? write.value : 0;
    if (op.writes_after(value)) {
      if (write.gap == Gap::closed) continue;
      // A store goes into a stale set as a whole.
      if (op.kind == OpKind::store && std::exchange(stamp_taken, write.stamp) == write.stamp)
        continue;
    } else if (options_.skip_covered && covered(state, thread, slot, oldest)) {
      continue;
    }
    out.push_back(
        {value, static_cast<std::uint32_t>(slot), static_cast<std::uint32_t>(last - slot)});
  }
}

// Covered reads. Claim: a read need not take a write if it can take an older one of the same value
// that would leave it knowing no more.
//
// Why: the thread gets the same result, so it goes to the same node, and the two states differ only
// in that its views are lower. A lower view forbids nothing: every write that could be read or
// followed still can, and what the thread passes on is lower in turn. So the state that is kept can
// copy every step of the other, or meets a race on the way. That is reported, and like any race it
// may hide another violation behind it. This is the monotonicity of views in Kang et al. It does
// not hold for an operation that writes, whose place in the order depends on what it read, so
// choices() never asks for those. Nor does it say which runs are fair, so the last stage of the
// search for livelocks does without it.
//
// Off with --no-reduce. Guarded by "of two stale writes of one value, a reader may take the one
// that releases less" (tests/oracle).
bool ViewMemory::covered(const State& state, ThreadId thread, std::size_t slot,
                         std::size_t oldest) {
  for (std::size_t older = oldest; older < slot; ++older) {
    if (state.writes[older].value == state.writes[slot].value &&
        tells_no_more(state, thread, older, slot))
      return true;
  }
  return false;
}

bool ViewMemory::tells_no_more(const State& state, ThreadId thread, std::size_t older,
                               std::size_t slot) {
  const Write& write = state.writes[slot];
  shape_.copy(scratch_.data(), &state.lanes[current(thread)]);
  shape_.join(scratch_.data(), &state.lanes[write.view]);
  ViewShape::bytes_of(scratch_.data())[write.column] = write.stamp;
  return shape_.within(&state.lanes[state.writes[older].view], scratch_.data());
}

// Which operations may be fused (see engines/states/machine.cpp). A fence below seq_cst changes
// only its own thread's views. A plain access to a location with no atomic ones commutes with all
// that it does not race with, and the race bits show a race in either order. Shared holders of a
// lock do not exclude each other, but one's release is acquired by the next, so their order
// matters.
//
// Quiet fences. Claim: a seq_cst fence whose thread knows nothing that fences have not published
// can run at once. Why: it adds nothing to `fenced`, now or later, since that only grows, and while
// the thread waits its own views rise only to `fenced` (see acquire_early). So no other thread can
// tell when it ran. Its own thread learns less by running it sooner, and a lower view allows all
// that a higher one does (see covered). This is our own, from the rule for fences in Kang et al.
// Guarded by "a fence after a store may run later than a fence of the store's reader"
// (tests/oracle).
Mover ViewMemory::mover(const State& state, ThreadId thread, const Op& op) const {
  if (op.is_early && op.order != Order::plain) return Mover::none;
  if (op.kind == OpKind::fence) {
    // A processor has each of these at one instant with an access, so no other run is needed.
    if (op.fence_role == FenceRole::opens) return Mover::right;
    if (op.fence_role == FenceRole::closes || op.fence_role == FenceRole::after_release)
      return Mover::left;
    if (op.fence_role == FenceRole::late_release) return Mover::none;
    if (op.order != Order::seq_cst) return Mover::both;

    const bool quiet =
        shape_.stamps_within(&state.lanes[acquirable(thread)], &state.lanes[fenced()]);
    return quiet ? Mover::left : Mover::none;
  }

  if (op.role == LockRole::acquire_shared || op.role == LockRole::release_shared)
    return Mover::none;
  if (op.role != LockRole::none) return mover_of(op.role);
  return op.order == Order::plain && !places_[op.location].mixed ? Mover::both : Mover::none;
}

void ViewMemory::apply(State& state, ThreadId thread, const Op& op, Choice choice,
                       Value written) const {
  if (op.kind == OpKind::fence) {
    fence(state, thread, op.order);
    return finish_fence(state, thread, op);
  }
  if (op.is_early) return apply_early(state, thread, op, choice, written);
  const Place& place = places_[op.location];
  const Order order = op.order_after(choice.value);
  const bool writes = op.writes_after(choice.value);

  if (op.reads() && place.view != kNone) learn(state, thread, place.view, order);
  if (op.reads() && place.column != kNone) {
    const Write& read = state.writes[choice.slot];
    advance(state, thread, place.column, read.stamp);
    if (order != Order::plain) learn(state, thread, read.view, order);
  }
  if (place.race_bits != kNone) {
    const Access plain = writes ? plain_write : plain_read;
    const Access atomic = writes ? atomic_write : atomic_read;
    access(state, thread, place, order == Order::plain ? plain : atomic);
  }
  if (!writes) return;
  if (place.column != kNone) {
    write(state, thread, op, choice.slot, written);
    return;
  }
  state.cells[place.cell] = written;
  if (place.view != kNone) {
    shape_.join(&state.lanes[place.view],
                &state.lanes[releases(order) ? current(thread) : released(thread)]);
  }
}

void ViewMemory::fence(State& state, ThreadId thread, Order order) const {
  Lane* const known = &state.lanes[current(thread)];
  if (order == Order::seq_cst) {
    shape_.join_stamps(&state.lanes[acquirable(thread)], &state.lanes[fenced()]);
    shape_.join_stamps(&state.lanes[fenced()], &state.lanes[acquirable(thread)]);
  }
  if (acquires(order)) shape_.copy(known, &state.lanes[acquirable(thread)]);
  if (releases(order)) {
    shape_.copy(&state.lanes[released(thread)], known);
    std::erase_if(state.sequences, [&](const Sequence& each) { return each.thread == thread; });
  }
}

void ViewMemory::learn(State& state, ThreadId thread, std::size_t view, Order order) const {
  shape_.join(&state.lanes[acquirable(thread)], &state.lanes[view]);
  if (acquires(order)) shape_.join(&state.lanes[current(thread)], &state.lanes[view]);
}

void ViewMemory::advance(State& state, ThreadId thread, std::uint32_t column, Stamp to) const {
  for (const std::size_t view : {current(thread), acquirable(thread)}) {
    stamp(state, view, column) = std::max(stamp(state, view, column), to);
  }
}

// Two accesses conflict if one writes and one is plain. Each must happen before the next.
void ViewMemory::access(State& state, ThreadId thread, const Place& place, Access kind) const {
  const auto unordered = [&](std::size_t first, std::size_t count) {
    for (std::size_t bit = first; bit < first + count; ++bit) {
      if (shape_.race_bit(&state.lanes[current(thread)], bit)) return true;
    }
    return false;
  };
  const auto row = [&](Access of) { return place.race_bits + 1 + std::size_t{threads_} * of; };
  state.raced |= unordered(place.race_bits, kind == plain_write ? race_bit_count(place) : 1);
  if (kind == atomic_write) state.raced |= unordered(row(plain_read), threads_);
  if (kind == plain_read && place.mixed) state.raced |= unordered(row(atomic_write), threads_);

  const std::size_t own = kind == plain_write ? place.race_bits : row(kind) + thread;
  // Whatever is ordered after a plain write is ordered after the accesses before it.
  const std::size_t superseded = kind == plain_write ? race_bit_count(place) : 1;
  for (std::size_t view = 0; view < state.lanes.size(); view += shape_.lanes()) {
    if (view == fenced()) continue;
    shape_.set_race_bit(&state.lanes[view], own,
                        view != current(thread) && view != acquirable(thread));
    for (std::size_t bit = own + 1; bit < own + superseded; ++bit) {
      shape_.set_race_bit(&state.lanes[view], bit, false);
    }
  }
}

// Puts a new write straight after the one at `after`.
//
// If that one stands alone, the place is known exactly: the new write takes the next stamp, and
// each later write and each view that points beyond moves up by one.
//
// If it is in a stale set (see merge_stale), the order among the set's writes is forgotten, so the
// new write joins the set and nothing moves. Claim: this loses no exact run. Why: an exact state is
// stood for by one in which each write's stamp is mapped to its set's, by a map that never reverses
// two writes, with views that are no higher and gaps that are no more closed. The new write lies
// between `after` and the next, so giving it the stamp of `after` keeps the map in order. The
// writer's view rises only to that stamp, from which the whole set can still be read. An update
// closes the gap behind its source only if that entry stands for one open write: with Gap::several,
// another write of that value may still be open. The newest write is never in a set, so last values
// and waits stay exact.
//
// Guarded by "stale sets lose nothing that graphs finds in longer random programs" (tests/oracle).
void ViewMemory::write(State& state, ThreadId thread, const Op& op, std::size_t after,
                       Value value) const {
  std::vector<Write>& writes = state.writes;
  const Write before = writes[after];
  assert(before.gap != Gap::closed);
  assert(before.stamp >= stamp(state, current(thread), before.column));
  const auto shares_stamp = [&](std::size_t other) {
    return other < writes.size() && writes[other].column == before.column &&
           writes[other].stamp == before.stamp;
  };
  const bool in_set =
      before.gap == Gap::several || shares_stamp(after - 1) || shares_stamp(after + 1);
  const Stamp own = in_set ? before.stamp : static_cast<Stamp>(before.stamp + 1);
  if (!in_set) {
    const std::size_t last = last_write(state, before.column);
    state.overflowed |= writes[last].stamp >= kLastStamp;
    for (std::size_t later = after + 1; later <= last; ++later) ++writes[later].stamp;
    for (std::size_t view = 0; after != last && view < state.lanes.size(); view += shape_.lanes()) {
      if (stamp(state, view, before.column) >= own) ++stamp(state, view, before.column);
    }
  }
  advance(state, thread, before.column, own);

  const std::uint32_t view = view_for_write(state, thread, op);
  if (op.reads()) {
    shape_.join(&state.lanes[view], &state.lanes[before.view]);
    if (before.gap == Gap::open) writes[after].gap = Gap::closed;
  }
  stamp(state, view, before.column) = 0;  // a reader gets that from the write itself
  writes.insert(writes.begin() + static_cast<std::ptrdiff_t>(after) + 1,
                {value, view, before.column, own, Gap::open});
}

std::uint32_t ViewMemory::view_for_write(State& state, ThreadId thread, const Op& op) const {
  const std::uint32_t view =
      add_view(state, releases(op.order) ? current(thread) : released(thread));
  if (op.order == Order::plain) {
    shape_.clear(&state.lanes[view]);
    return view;
  }
  // A thread's later relaxed write to a location carries on its last release there. Without that
  // the write's view is lower, which only allows more (see covered), and states are far fewer.
  if (options_.approximate) return view;

  const std::uint32_t column = places_[op.location].column;
  const auto key = [](const Sequence& each) { return std::pair(each.thread, each.column); };
  const auto own = std::ranges::lower_bound(state.sequences, std::pair(thread, column), {}, key);
  const bool found = own != state.sequences.end() && key(*own) == std::pair(thread, column);
  if (found) {
    shape_.join(&state.lanes[view], &state.lanes[own->view]);
    if (releases(op.order)) shape_.copy(&state.lanes[own->view], &state.lanes[view]);
  } else if (releases(op.order)) {
    state.sequences.insert(own, {thread, column, add_view(state, view)});
  }
  return view;
}

}  // namespace lockcheck
