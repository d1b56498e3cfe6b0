#include "memory/views_cover.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "support/varint.h"

namespace lockcheck {
namespace {

std::uint64_t scrambled(std::uint64_t word) {
  word *= 0x9E3779B97F4A7C15ULL;
  return word ^ word >> 29U;
}

// A set of views has something. The name of that decides which bits say so.
void add_freedom(Freedoms& to, std::uint64_t name, std::uint64_t views) {
  const std::uint64_t place = scrambled(name + 1) * 0xD6E8FEB86659FD93ULL >> 56U;
  to.words[place / 64] |= std::rotl(views, static_cast<int>(place % 64));
}

}  // namespace

EncodedViews::EncodedViews(ViewMemory::Format format)
    : format_(format), starts_(format.columns + 1), row_at_(format.shape.bytes()) {}

void EncodedViews::read(Bytes bytes) {
  const std::byte* in = bytes.data();
  const std::uint64_t head = get_varint(in);
  raced_ = head % 2 == 1;
  sequences_.resize(head / 2);
  for (std::uint64_t& sequence : sequences_) {
    sequence = get_varint(in) << 32U;
    sequence |= get_varint(in);
  }
  const std::byte* const cells = in;
  for (std::size_t left = format_.cells; left > 0;) left -= *in++ < std::byte{0x80} ? 1 : 0;
  cells_ = {cells, in};

  if (writes_.size() < bytes.size() / 2) writes_.resize(bytes.size() / 2);
  std::uint32_t count = 0;
  Stamp stamp = 0;
  bool begins_stamp = true;
  for (std::size_t column = 0; column < format_.columns;) {
    const auto header = static_cast<unsigned>(*in++);
    const auto gap = static_cast<Gap>(header & ViewMemory::kGapMask);
    const bool ends_stamp = header > ViewMemory::kGapMask;
    writes_[count++] = {get_varint(in), stamp, gap,
                        begins_stamp && ends_stamp && gap != Gap::several};
    begins_stamp = ends_stamp;
    const bool ends_column = (header & ViewMemory::kEndsColumn) != 0;
    stamp = ends_column ? 0 : stamp + (ends_stamp ? 1 : 0);
    starts_[column + 1] = count;
    column += ends_column ? 1 : 0;
  }
  write_count_ = count;

  const std::size_t views = format_.fixed_views + count + sequences_.size();
  if (zeros_.size() < views) {
    zeros_.resize(2 * views);
    std::ranges::fill(row_at_, zeros_.data());
  }
  for (const Row& row : rows_) row_at_[row.place] = zeros_.data();
  rows_.clear();
  for (std::size_t lane = 0; lane < format_.shape.lanes(); ++lane) {
    for (std::uint64_t bitmap = get_varint(in); bitmap != 0; bitmap &= bitmap - 1) {
      rows_.push_back(
          {static_cast<std::uint32_t>(lane * sizeof(Lane) + std::countr_zero(bitmap)), nullptr});
    }
    if (lane < format_.shape.stamp_lanes()) stamp_row_count_ = rows_.size();
  }
  for (Row& row : rows_) {
    row_at_[row.place] = row.bytes = reinterpret_cast<const std::uint8_t*>(in);
    in += views;
  }
}

std::uint64_t EncodedViews::fixed_part() const {
  std::uint64_t hash = XXH3_64bits(cells_.data(), cells_.size()) + (raced_ ? 1 : 0);
  for (std::size_t column = 0; column < format_.columns; ++column)
    hash = scrambled(hash + writes_[newest_of(column)].value);
  return hash;
}

// A bit for each view that has the same counterpart in every other memory: those that are always
// there, and the newest writes'.
template <class Test>
std::uint64_t EncodedViews::lasting_views_where(const std::uint8_t* row, const Test& test) const {
  std::uint64_t views = 0;
  for (std::size_t view = 0; view < format_.fixed_views; ++view)
    views = std::rotl(views, 1) | std::uint64_t{test(row[view])};
  for (std::size_t column = 0; column < format_.columns; ++column)
    views = std::rotl(views, 1) | std::uint64_t{test(row[format_.fixed_views + newest_of(column)])};
  return views;
}

Freedoms EncodedViews::freedoms() const {
  Freedoms all;
  for (std::size_t column = 0; column < format_.columns; ++column) {
    const std::size_t newest = newest_of(column);
    if (first_of(column) == newest) continue;
    const std::uint8_t* const row = row_at_[column];
    const Stamp top = writes_[newest].stamp;
    add_freedom(all, column, lasting_views_where(row, [&](Stamp known) { return known < top; }));
    for (std::size_t at = first_of(column); at < newest; ++at) {
      const Write& write = writes_[at];
      std::uint64_t readers = 0;
      for (std::size_t thread = 0; thread < format_.threads; ++thread)
        readers = readers << 1U | (row[format_.views_per_thread * thread] <= write.stamp ? 1 : 0);
      const std::uint64_t name = scrambled(write.value + 1) + (column << 2U);
      add_freedom(all, name, readers);
      if (write.gap != Gap::closed) add_freedom(all, name + 1, readers);
    }
  }
  for (const Row& row : race_rows()) {
    add_freedom(all, row.place,
                lasting_views_where(row.bytes, [](std::uint8_t bits) { return bits != 0; }));
  }
  return all;
}

bool EncodedViews::has_same_fixed_part(const EncodedViews& other) const {
  for (std::size_t column = 0; column < format_.columns; ++column) {
    if (writes_[newest_of(column)].value != other.writes_[other.newest_of(column)].value)
      return false;
  }
  return raced_ == other.raced_ && cells_.size() == other.cells_.size() &&
         std::memcmp(cells_.data(), other.cells_.data(), cells_.size()) == 0;
}

// Whether these writes, which share a stamp, can take those of the other. Both are in order of
// value.
bool EncodedViews::takes(Span ours, const EncodedViews& other, Span theirs) {
  const Write& first = writes_[ours.begin];
  if (first.alone && (!other.writes_[theirs.begin].alone || is_claimed_[ours.begin] != 0))
    return false;
  std::size_t here = ours.begin;
  for (std::size_t at = theirs.begin; at < theirs.end; ++at) {
    const Write& wanted = other.writes_[at];
    while (here + 1 < ours.end && writes_[here].value < wanted.value) ++here;
    const Gap gap = writes_[here].gap;
    const bool open_enough = wanted.gap == Gap::closed || gap == Gap::several ||
                             (gap == Gap::open && wanted.gap == gap && is_claimed_[here] == 0);
    if (writes_[here].value != wanted.value || !open_enough || first.stamp >= too_late_[at])
      return false;
    counterpart_[at] = static_cast<std::uint32_t>(here);
  }
  for (std::size_t at = theirs.begin; at < theirs.end; ++at) {
    if (first.alone || other.writes_[at].gap != Gap::closed) is_claimed_[counterpart_[at]] = 1;
  }
  return true;
}

// The writes just before `end` that share a stamp.
EncodedViews::Span EncodedViews::stamp_before(std::size_t end, std::size_t first) const {
  std::size_t begin = end - 1;
  while (begin > first && writes_[begin - 1].stamp == writes_[end - 1].stamp) --begin;
  return {begin, end};
}

// Sends each stamp as late as it can go, which leaves the most room for the others and for views.
bool EncodedViews::send_stamps(const EncodedViews& other, std::size_t column) {
  const std::size_t our_first = first_of(column);
  const std::size_t their_first = other.first_of(column);
  Span ours{newest_of(column), newest_of(column) + 1};
  Span theirs{other.newest_of(column), other.newest_of(column) + 1};
  counterpart_[theirs.begin] = static_cast<std::uint32_t>(ours.begin);
  sent_to_[their_first + other.writes_[theirs.begin].stamp] = writes_[ours.begin].stamp;
  if (theirs.begin == their_first) return true;

  std::fill(&is_claimed_[our_first], &is_claimed_[ours.begin], 0);
  is_claimed_[ours.begin] = 1;
  while (theirs.begin > their_first) {
    theirs = other.stamp_before(theirs.begin, their_first);
    while (!takes(ours, other, theirs)) {
      if (ours.begin == our_first) return false;
      ours = stamp_before(ours.begin, our_first);
    }
    sent_to_[their_first + other.writes_[theirs.begin].stamp] = writes_[ours.begin].stamp;
  }
  return true;
}

bool EncodedViews::is_lower(std::size_t view, const EncodedViews& other, std::size_t theirs) const {
  bool higher = false;
  for (const auto [place, bytes] : stamp_rows())
    higher |= bytes[view] > sent_to_[other.first_of(place) + other.row_at_[place][theirs]];
  for (const auto [place, bytes] : other.race_rows())
    higher |= (bytes[theirs] & ~row_at_[place][view]) != 0;
  return !higher;
}

bool EncodedViews::are_fixed_views_lower(const EncodedViews& other) const {
  for (const auto [place, bytes] : stamp_rows()) {
    const Stamp* const sent_to = &sent_to_[other.first_of(place)];
    const std::uint8_t* const theirs = other.row_at_[place];
    bool higher = false;
    for (std::size_t view = 0; view < format_.fixed_views; ++view)
      higher |= bytes[view] > sent_to[theirs[view]];
    if (higher) return false;
  }
  unsigned missing = 0;
  for (const auto [place, bytes] : other.race_rows()) {
    const std::uint8_t* const ours = row_at_[place];
    for (std::size_t view = 0; view < format_.fixed_views; ++view)
      missing |= bytes[view] & ~ours[view];
  }
  return missing == 0;
}

// A sequence raises the views of later writes, so to lack one is to be lower.
bool EncodedViews::are_sequences_lower(const EncodedViews& other) const {
  for (std::size_t at = 0; at < sequences_.size(); ++at) {
    const auto theirs = static_cast<std::size_t>(
        std::ranges::find(other.sequences_, sequences_[at]) - other.sequences_.begin());
    if (theirs == other.sequences_.size() ||
        !is_lower(format_.fixed_views + write_count_ + at, other,
                  format_.fixed_views + other.write_count_ + theirs))
      return false;
  }
  return true;
}

// Stamps only ever move earlier here, which can only make a view fail. So a write whose view is too
// high at one stamp is never tried there again.
bool EncodedViews::covers(const EncodedViews& other) {
  if (!has_same_fixed_part(other)) return false;
  sent_to_.resize(other.write_count_);
  counterpart_.resize(other.write_count_);
  too_late_.assign(other.write_count_, UINT8_MAX);
  is_claimed_.resize(write_count_);
  for (std::size_t column = 0; column < format_.columns; ++column) {
    if (!send_stamps(other, column)) return false;
  }
  for (bool moved = true; std::exchange(moved, false);) {
    if (!are_fixed_views_lower(other)) return false;
    for (std::size_t column = 0; column < format_.columns; ++column) {
      for (std::size_t at = other.newest_of(column) + 1; at-- > other.first_of(column);) {
        if (is_lower(format_.fixed_views + counterpart_[at], other, format_.fixed_views + at))
          continue;
        too_late_[at] = writes_[counterpart_[at]].stamp;
        if (at == other.newest_of(column) || !send_stamps(other, column)) return false;
        moved = true;
      }
    }
  }
  return are_sequences_lower(other);
}

}  // namespace lockcheck
