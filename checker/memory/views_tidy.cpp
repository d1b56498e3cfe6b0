// Brings a state to one form, so that the visited set knows it again. Only merge_stale changes what
// can happen next. The others keep it exactly. All are our own, and rest on two facts of the
// machine in views.h: views only rise, and a lower view forbids nothing. They are guarded by "both
// engines agree with the enumerator on small random programs" (tests/oracle).
#include <algorithm>
#include <array>

#include <cassert>

#include "memory/views.h"

namespace lockcheck {

void ViewMemory::tidy(State& state, Standing standing) {
  for (ThreadId thread = 0; options_.reduce && thread < threads_; ++thread) {
    acquire_early(state, thread, standing[thread]->op);
  }
  drop_unreadable(state, standing);
  if (state.writes.size() > columns_.size()) {
    if (options_.reduce) raise_to_readers(state, standing);
    if (options_.approximate) merge_stale(state);
  }
  assert(well_formed(state));
}

// The encoding stores no stamp of a write, so it rests on these.
bool ViewMemory::well_formed(const State& state) const {
  std::size_t at = 0;
  for (std::uint32_t column = 0; column < columns_.size(); ++column, ++at) {
    if (state.writes.at(at).column != column || state.writes[at].stamp != 0) return false;
    bool in_set = false;
    for (const std::size_t last = last_write(state, column); at < last; ++at) {
      const int rise = state.writes[at + 1].stamp - state.writes[at].stamp;
      in_set = rise == 0;
      if (rise != 1 && !(in_set && options_.approximate)) return false;
    }
    const Write& newest = state.writes[at];
    if (in_set || newest.gap != Gap::open) return false;
    for (std::size_t view = 0; view < fixed_lanes_; view += shape_.lanes()) {
      if (stamp(state, view, column) > newest.stamp) return false;
    }
  }
  for (ThreadId thread = 0; thread < threads_; ++thread) {
    if (!shape_.within(&state.lanes[current(thread)], &state.lanes[acquirable(thread)]))
      return false;
  }
  return at == state.writes.size();
}

// Early acquire. A thread that waits would keep every old write readable, and so in the state.
//
// Claim: a thread may be told now what its next operation is certain to tell it. Why: no other
// thread's operation uses its views, and its own next one finds them the same either way. A seq_cst
// fence will join `fenced`, and taking a lock or a semaphore will join that one's view. Both only
// grow, so joining them now and again then is the same as joining them then. The fence's acquire
// and release only copy among the thread's own views, and are done again when it runs. An update
// always writes, so it cannot read a write that another update has read, and its view may pass
// those. A compare-exchange can, when it fails, so it is left alone. Off with --no-reduce.
void ViewMemory::acquire_early(State& state, ThreadId thread, const Op& op) const {
  if (op.is_early) return;
  if (op.kind == OpKind::fence && op.order == Order::seq_cst) {
    shape_.join_stamps(&state.lanes[acquirable(thread)], &state.lanes[fenced()]);
    fence(state, thread, Order::acq_rel);
  } else if (op.kind == OpKind::update && places_[op.location].view != kNone) {
    learn(state, thread, places_[op.location].view, op.order);
  } else if (op.kind == OpKind::update && places_[op.location].column != kNone) {
    // It cannot read a write that another update has read.
    const std::uint32_t column = places_[op.location].column;
    const Stamp known = stamp(state, current(thread), column);
    const auto oldest = std::ranges::find_if(state.writes, [&](const Write& write) {
      return write.column == column && write.stamp >= known && write.gap != Gap::closed;
    });
    advance(state, thread, column, oldest->stamp);
  }
}

// A write below every live thread's view can never be read or followed again, because views only
// rise. So it is dropped, and stamps count from the oldest that is left. An access that every live
// thread is ordered after can no longer race, so its race bit is cleared everywhere.
void ViewMemory::drop_unreadable(State& state, Standing standing) {
  Lane* const floor = scratch_.data();
  bool anyone = false;
  for (ThreadId thread = 0; thread < threads_; ++thread) {
    if (standing[thread]->op.ended()) {
      std::fill_n(&state.lanes[current(thread)], views_per_thread_ * shape_.lanes(), Lane{});
    } else if (std::exchange(anyone, true)) {
      shape_.meet(floor, &state.lanes[current(thread)]);
    } else {
      shape_.copy(floor, &state.lanes[current(thread)]);
    }
  }
  std::uint8_t* const floors = ViewShape::bytes_of(floor);
  if (!anyone) {
    std::fill_n(floor, shape_.lanes(), Lane{});
    for (const Write& write : state.writes) floors[write.column] = write.stamp;
  }

  for (std::size_t view = 0; view < state.lanes.size(); view += shape_.lanes()) {
    shape_.rebase(&state.lanes[view], floor);
  }
  auto kept = state.writes.begin();
  for (const Write& write : state.writes) {
    if (write.stamp < floors[write.column]) continue;
    *kept = write;
    kept->stamp -= floors[write.column];
    ++kept;
  }
  state.writes.erase(kept, state.writes.end());

  std::erase_if(state.sequences, [&](const Sequence& each) {
    stamp(state, each.view, each.column) = 0;
    return standing[each.thread]->op.ended() ||
           shape_.within(&state.lanes[each.view], &state.lanes[released(each.thread)]);
  });
}

// Claim: an old write's view may be raised to what all the threads that can still read it know.
// Why: no other thread will ever read it, and a reader learns nothing from what it knows already,
// be that a stamp or that an earlier access happens before it. An update that reads it passes the
// raised view on, but its write goes straight after this one, and so can be read only by those same
// threads. Off with --no-reduce.
void ViewMemory::raise_to_readers(State& state, Standing standing) {
  Lane* const common = scratch_.data();
  for (std::size_t at = 0; at + 1 < state.writes.size(); ++at) {
    const Write& write = state.writes[at];
    if (state.writes[at + 1].column != write.column) continue;
    // The readers of a stamp are those of the stamp before it, and those whose views point at it.
    const bool is_oldest = at == 0 || state.writes[at - 1].column != write.column;
    bool anyone = !is_oldest;
    const bool is_new_stamp = is_oldest || state.writes[at - 1].stamp != write.stamp;
    for (ThreadId thread = 0; is_new_stamp && thread < threads_; ++thread) {
      if (stamp(state, current(thread), write.column) != write.stamp ||
          standing[thread]->op.ended()) {
        continue;
      }
      if (std::exchange(anyone, true)) {
        shape_.meet(common, &state.lanes[current(thread)]);
      } else {
        shape_.copy(common, &state.lanes[current(thread)]);
      }
    }
    shape_.join(&state.lanes[write.view], common);
    stamp(state, write.view, write.column) = 0;
  }
}

// Stale sets, the approximation that makes a loop of writes finite. Each location's list of writes
// is cut wherever a thread's view, a lock's, the fences' or a newest write's points. The writes
// between two cuts get one stamp, and those of one value become one entry.
//
// Claim: every exact run can still be made, so "verified" holds, but a violation may be false. Why:
// a view that pointed into a set now points at its start, and a merged entry has the lower of its
// writes' views and is open if any of them was. A lower view forbids no read and no place for a
// write, and hides no race, so each step of an exact run has its like here. ViewMemory::write shows
// that this stays so when a write goes into a set. What is added is that a thread may read a set's
// values in any order, and again and again. So witness.cpp replays each violation with exact views,
// and verdict/attempts.cpp searches exactly if that fails.
//
// Off with --no-reduce. Guarded by "stale sets lose nothing that graphs finds in longer random
// programs" (tests/oracle) and "a violation that only a stale set allows is not reported"
// (tests/states).
void ViewMemory::merge_stale(State& state) {
  const std::vector<Write>& writes = state.writes;
  const auto is_newest = [&](std::size_t at) {
    return at + 1 == writes.size() || writes[at + 1].column != writes[at].column;
  };
  cutters_.clear();
  for (std::size_t at = 0; at < writes.size(); ++at) {
    if (is_newest(at)) cutters_.push_back(writes[at].view);
  }
  for (std::size_t first = 0, at = 0; at < writes.size(); ++at) {
    if (!is_newest(at)) continue;
    if (writes[at].stamp >= 2) merge_column(state, first, at);
    first = at + 1;
  }
  merge_equal_values(state);
}

void ViewMemory::merge_column(State& state, std::size_t first, std::size_t last) {
  const std::uint32_t column = state.writes[last].column;
  const Stamp top = state.writes[last].stamp;
  std::array<Stamp, 256> renumbered;  // NOLINT(*-member-init): filled in as far as `top`
  std::fill_n(renumbered.begin(), top, 0);
  renumbered[top] = 1;
  for (std::size_t view = 0; view < fixed_lanes_; view += shape_.lanes()) {
    renumbered[stamp(state, view, column)] = 1;
  }
  for (const std::uint32_t view : cutters_) renumbered[stamp(state, view, column)] = 1;
  renumbered[0] = 0;
  for (std::size_t each = 1; each <= top; ++each) renumbered[each] += renumbered[each - 1];
  if (renumbered[top] == top) return;

  for (std::size_t at = first; at <= last; ++at) {
    state.writes[at].stamp = renumbered[state.writes[at].stamp];
  }
  for (std::size_t view = 0; view < state.lanes.size(); view += shape_.lanes()) {
    stamp(state, view, column) = renumbered[stamp(state, view, column)];
  }
}

void ViewMemory::merge_equal_values(State& state) const {
  std::vector<Write>& writes = state.writes;
  std::size_t kept = 0;
  for (std::size_t next = 0; next < writes.size(); ++next) {
    const Write write = writes[next];
    const auto same_set = [&](std::size_t at) {
      return writes[at].column == write.column && writes[at].stamp == write.stamp;
    };
    std::size_t at = kept;
    while (at > 0 && same_set(at - 1) && writes[at - 1].value > write.value) --at;
    if (at > 0 && same_set(at - 1) && writes[at - 1].value == write.value) {
      Write& twin = writes[at - 1];
      shape_.meet(&state.lanes[twin.view], &state.lanes[write.view]);
      if (twin.gap != Gap::closed || write.gap != Gap::closed) twin.gap = Gap::several;
      continue;
    }
    for (std::size_t moved = kept++; moved > at; --moved) writes[moved] = writes[moved - 1];
    writes[at] = write;
  }
  writes.resize(kept);
}

}  // namespace lockcheck
