#include "memory/renaming.h"

#include <bit>
#include <numeric>

namespace lockcheck {

Renaming::Renaming(const Layout& layout, std::vector<ThreadId> threads)
    : threads_(std::move(threads)), locations_(layout.locations.size()) {
  std::iota(locations_.begin(), locations_.end(), 0);
  for (const std::vector<LocationId>& row : layout.per_thread) {
    for (ThreadId thread = 0; thread < row.size(); ++thread) {
      if (row[thread] != kNoLocation) locations_[row[thread]] = row[threads_[thread]];
    }
  }
  for (const auto& [starts, span] : layout.identities) {
    for (ThreadId thread = 0; thread < starts.size(); ++thread) {
      if (starts[thread] && threads_[thread] != thread)
        moves_.push_back({*starts[thread], *starts[threads_[thread]], span});
    }
  }
  for (LocationId location = 0; location < locations_.size(); ++location) {
    const Location& each = layout.locations[location];
    identity_bytes_.push_back(each.names_threads ? kWholeValue : each.identity_bytes);
    if (identity_bytes_.back() != 0 || locations_[location] != location) {
      affected_.push_back(location);
    }
  }
}

Renaming::Renaming(const Layout& layout, Permutation renumbering)
    : threads_(layout.threads.size()),
      locations_(std::move(renumbering.locations)),
      identity_bytes_(locations_.size()),
      numbers_(std::move(renumbering.numbers)) {
  std::iota(threads_.begin(), threads_.end(), 0);
  for (std::uint32_t series = 0; series < layout.series.size(); ++series) {
    for (const auto& [location, byte] : layout.series[series].holders)
      identity_bytes_[location] = kNumber + 8 * series + byte;
  }
  for (LocationId location = 0; location < locations_.size(); ++location) {
    if (identity_bytes_[location] != 0 || locations_[location] != location)
      affected_.push_back(location);
  }
}

Value Renaming::renamed(unsigned identity_bytes, Value value) const {
  if (identity_bytes >= kNumber) {
    const unsigned shift = 8 * (identity_bytes % 8);
    const Value old = (value >> shift) & 0xFFU;
    return value ^ (old ^ number((identity_bytes - kNumber) / 8, old)) << shift;
  }
  if (identity_bytes == kWholeValue) {
    for (const auto& [from, to, span] : moves_) {
      if (value - from < span) return value - from + to;
    }
    return value;
  }
  for (; identity_bytes != 0; identity_bytes &= identity_bytes - 1) {
    const unsigned shift = 8U * static_cast<unsigned>(std::countr_zero(identity_bytes));
    const Value number = (value >> shift) & 0xFFU;
    if (number == 0 || number > threads_.size()) continue;
    value ^= (number ^ (threads_[number - 1] + 1U)) << shift;
  }
  return value;
}

std::vector<Value> Renaming::values(std::span<const Value> by_location) const {
  std::vector<Value> result(by_location.begin(), by_location.end());
  for (const LocationId each : affected_) result[location(each)] = value(each, by_location[each]);
  return result;
}

}  // namespace lockcheck
