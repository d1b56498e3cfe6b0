// A state of views as bytes, and with its threads renamed.
#include <algorithm>
#include <bit>
#include <tuple>

#include "memory/views.h"
#include "support/varint.h"

namespace lockcheck {
namespace {

// Bit i says that byte i is not 0.
unsigned nonzero_bytes(Lane lane) {
  using Halves [[gnu::vector_size(16)]] = std::uint64_t;
  const auto halves = reinterpret_cast<Halves>((lane != 0) & 1);
  const auto gather = [](std::uint64_t half) { return (half * 0x0102040810204080ULL) >> 56U; };
  return static_cast<unsigned>(gather(halves[0]) | gather(halves[1]) << 8U);
}

}  // namespace

std::span<const std::uint32_t> ViewMemory::list_views(const State& state) {
  const std::size_t fixed = fixed_lanes_ / shape_.lanes();
  const std::size_t count = fixed + state.writes.size() + state.sequences.size();
  while (listed_.size() < count) listed_.push_back(listed_.size() * shape_.bytes());
  std::uint32_t* next = listed_.data() + fixed;
  for (const Write& write : state.writes) *next++ = write.view * sizeof(Lane);
  for (const Sequence& sequence : state.sequences) *next++ = sequence.view * sizeof(Lane);
  return {listed_.data(), count};
}

std::size_t ViewMemory::most_bytes(const State& state) const {
  const std::size_t numbers =
      2 + state.cells.size() + 2 * (state.writes.size() + state.sequences.size());
  return numbers * kMostVarintBytes + (state.lanes.size() + shape_.lanes()) * sizeof(Lane);
}

// Most bytes of a view are 0 in every view, so a bitmap says which to store.
std::byte* ViewMemory::encode(const State& state, std::byte* out) {
  put_varint(out, state.sequences.size() * 2 + (state.raced ? 1 : 0));
  for (const Sequence& sequence : state.sequences) {
    put_varint(out, sequence.thread);
    put_varint(out, sequence.column);
  }
  for (const Value value : state.cells) put_varint(out, value);
  for (std::size_t at = 0; at < state.writes.size(); ++at) {
    const Write& write = state.writes[at];
    auto header = static_cast<unsigned>(write.gap);
    if (at + 1 == state.writes.size() || state.writes[at + 1].column != write.column) {
      header |= kEndsColumn;
    } else if (state.writes[at + 1].stamp != write.stamp) {
      header |= kEndsStamp;
    }
    *out++ = static_cast<std::byte>(header);
    put_varint(out, write.value);
  }

  const Lane* const lanes = state.lanes.data();
  const std::span<const std::uint32_t> views = list_views(state);
  places_in_use_.clear();
  for (std::size_t lane = 0; lane < shape_.lanes(); ++lane) {
    Lane any{};
    for (const std::uint32_t view : views) any |= lanes[view / sizeof(Lane) + lane];
    unsigned bitmap = nonzero_bytes(any);
    put_varint(out, bitmap);
    for (; bitmap != 0; bitmap &= bitmap - 1) {
      places_in_use_.push_back(static_cast<std::uint32_t>(lane * sizeof(Lane)) +
                               static_cast<std::uint32_t>(std::countr_zero(bitmap)));
    }
  }
  for (const std::uint32_t place : places_in_use_) {
    const std::uint8_t* const bytes = ViewShape::bytes_of(lanes) + place;
    for (const std::uint32_t view : views) *out++ = std::byte{bytes[view]};
  }
  return out;
}

void ViewMemory::decode(Bytes bytes, State& state) {
  const std::byte* in = bytes.data();
  const std::uint64_t head = get_varint(in);
  state.raced = head % 2 == 1;
  state.overflowed = false;
  auto views = static_cast<std::uint32_t>(fixed_lanes_);
  const auto next_view = [&] { return std::exchange(views, views + shape_.lanes()); };

  state.sequences.resize(head / 2);
  for (Sequence& sequence : state.sequences) {
    sequence = {static_cast<ThreadId>(get_varint(in)), static_cast<std::uint32_t>(get_varint(in)),
                next_view()};
  }
  for (Value& value : state.cells) value = get_varint(in);
  state.writes.clear();
  Stamp next_stamp = 0;
  for (std::uint16_t column = 0; column < columns_.size();) {
    const auto header = static_cast<unsigned>(*in++);
    state.writes.push_back(
        {get_varint(in), next_view(), column, next_stamp, static_cast<Gap>(header & kGapMask)});
    if ((header & kEndsStamp) != 0) ++next_stamp;
    if ((header & kEndsColumn) != 0) {
      ++column;
      next_stamp = 0;
    }
  }

  places_in_use_.clear();
  for (std::size_t lane = 0; lane < shape_.lanes(); ++lane) {
    for (std::uint64_t bitmap = get_varint(in); bitmap != 0; bitmap &= bitmap - 1) {
      places_in_use_.push_back(static_cast<std::uint32_t>(lane * sizeof(Lane)) +
                               static_cast<std::uint32_t>(std::countr_zero(bitmap)));
    }
  }
  state.lanes.assign(views, Lane{});
  const std::span<const std::uint32_t> listed = list_views(state);
  for (const std::uint32_t place : places_in_use_) {
    std::uint8_t* const target = ViewShape::bytes_of(state.lanes.data()) + place;
    for (const std::uint32_t view : listed) target[view] = static_cast<std::uint8_t>(*in++);
  }
}

const ViewMemory::ViewRenaming& ViewMemory::for_views(const Renaming& renaming) {
  const auto known = std::ranges::find(view_renamings_, &renaming, &ViewRenaming::of);
  if (known != view_renamings_.end()) return *known;
  ViewRenaming& made = view_renamings_.emplace_back(ViewRenaming{&renaming, {}, {}});
  for (std::uint32_t column = 0; column < columns_.size(); ++column) {
    const std::uint32_t target = places_[renaming.location(columns_[column])].column;
    if (target != column) made.columns.emplace_back(column, target);
  }
  for (std::uint32_t bit = 0; bit < race_bit_owners_.size(); ++bit) {
    std::uint32_t offset = bit - places_[race_bit_owners_[bit]].race_bits;
    if (offset > 0) {
      const ThreadId thread = (offset - 1) % threads_;
      offset = offset - thread + renaming.thread(thread);
    }
    made.race_bits.push_back(places_[renaming.location(race_bit_owners_[bit])].race_bits + offset);
  }
  return made;
}

void ViewMemory::rename_view(const Lane* from, const ViewRenaming& renaming, Lane* to) const {
  shape_.copy(to, from);
  for (const auto& [column, target] : renaming.columns) {
    ViewShape::bytes_of(to)[target] = ViewShape::bytes_of(from)[column];
  }
  for (std::size_t lane = shape_.stamp_lanes(); lane < shape_.lanes(); ++lane) to[lane] = Lane{};
  for (std::size_t first = 0; first < renaming.race_bits.size(); first += 64) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, ViewShape::bytes_of(from) + shape_.first_race_byte() + first / 8,
                sizeof bits);
    for (; bits != 0; bits &= bits - 1) {
      shape_.set_race_bit(
          to, renaming.race_bits[first + static_cast<std::size_t>(std::countr_zero(bits))], true);
    }
  }
}

void ViewMemory::rename(const State& from, const Renaming& renaming, State& to) {
  to = from;
  const ViewRenaming& of_views = for_views(renaming);
  const auto move_view = [&](std::size_t old_view, std::size_t new_view) {
    rename_view(&from.lanes[old_view], of_views, &to.lanes[new_view]);
  };
  const auto column_of = [&](std::uint32_t column) {
    return places_[renaming.location(columns_[column])].column;
  };
  for (ThreadId thread = 0; thread < threads_; ++thread) {
    for (std::size_t at = 0; at < views_per_thread_ * shape_.lanes(); at += shape_.lanes())
      move_view(current(thread) + at, current(renaming.thread(thread)) + at);
  }
  move_view(fenced(), fenced());
  for (LocationId location = 0; location < places_.size(); ++location) {
    const Place& place = places_[location];
    const Place& target = places_[renaming.location(location)];
    if (place.view != kNone) move_view(place.view, target.view);
    if (place.cell != kNone)
      to.cells[target.cell] = renaming.value(location, from.cells[place.cell]);
  }
  for (Write& write : to.writes) {
    move_view(write.view, write.view);
    write.value = renaming.value(columns_[write.column], write.value);
    write.column = static_cast<std::uint16_t>(column_of(write.column));
  }
  std::ranges::sort(to.writes, {}, [](const Write& each) {
    return std::tuple(each.column, each.stamp, each.value);
  });
  for (Sequence& sequence : to.sequences) {
    move_view(sequence.view, sequence.view);
    sequence = {renaming.thread(sequence.thread), column_of(sequence.column), sequence.view};
  }
  std::ranges::sort(to.sequences, {},
                    [](const Sequence& each) { return std::pair(each.thread, each.column); });
}

}  // namespace lockcheck
