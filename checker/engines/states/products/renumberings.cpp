#include "engines/states/products/renumberings.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <utility>

#include "engines/search.h"

namespace lockcheck::states {
namespace {

// Each node has an image under each, so past this a generator is left out.
constexpr std::size_t kMostRenumberings = 360;
constexpr std::size_t kByteValues = 256;

Permutation then(Permutation first, const Permutation& second) {
  for (LocationId& location : first.locations) location = second.locations[location];
  for (std::size_t series = 0; series < first.numbers.size(); ++series) {
    for (std::uint8_t& number : first.numbers[series]) number = second.numbers[series][number];
  }
  return first;
}

// It stops once there are too many.
std::set<Permutation> generated_by(std::span<const Permutation> generators) {
  std::set<Permutation> group(generators.begin(), generators.end());
  std::vector<Permutation> fresh(group.begin(), group.end());
  while (!fresh.empty() && group.size() <= kMostRenumberings) {
    const Permutation each = std::move(fresh.back());
    fresh.pop_back();
    for (const Permutation& generator : generators) {
      const auto [product, is_new] = group.insert(then(each, generator));
      if (is_new) fresh.push_back(*product);
    }
  }
  return group;
}

void expect_like_locations(const Layout& layout, const Permutation& renumbering) {
  std::vector<std::size_t> held(layout.locations.size());
  for (std::size_t series = 0; series < layout.series.size(); ++series) {
    for (const auto& [location, byte] : layout.series[series].holders)
      held[location] = 1 + series * sizeof(Value) + byte;
  }
  const auto form = [&](LocationId id) {
    const Location& each = layout.locations[id];
    return std::tuple(each.storage, each.width, each.identity_bytes, each.lock.has_value(),
                      held[id]);
  };
  for (LocationId id = 0; id < held.size(); ++id) {
    if (form(id) != form(renumbering.locations[id])) throw Asymmetric();
  }
}

}  // namespace

Renumberings::Renumberings(const Layout& layout) {
  std::vector<Permutation> chosen;
  std::set<Permutation> group;
  for (const Permutation& generator : layout.renumberings) {
    if (group.contains(generator)) continue;
    expect_like_locations(layout, generator);
    chosen.push_back(generator);
    std::set<Permutation> larger = generated_by(chosen);
    if (larger.size() > kMostRenumberings) {
      chosen.pop_back();
    } else {
      group = std::move(larger);
      generators_.emplace_back(layout, generator);
    }
  }
  if (group.empty()) throw Asymmetric();
  for (const Permutation& each : group) all_.emplace_back(layout, each);

  const std::size_t table_size = kByteValues * all_.size();
  for (std::size_t at = 0; at < (layout.series.size() + 1) * table_size; ++at) {
    tables_.push_back(static_cast<std::uint8_t>(
        all_[at % all_.size()].number(at / table_size, at % table_size / all_.size())));
  }
  const Cells cells(layout);
  for (std::size_t series = 0; series < layout.series.size(); ++series) {
    for (const auto& [location, byte] : layout.series[series].holders)
      add_target(cells, location, byte, series * table_size);
  }
  // Bytes that name threads go last, since the threads are renamed afterwards.
  for (const unsigned names_thread : {0U, 1U}) {
    for (LocationId id = 0; id < layout.locations.size(); ++id) {
      const Location& location = layout.locations[id];
      const auto moves = [&](const Renaming& by) { return by.location(id) != id; };
      for (unsigned byte = 0; byte < location.width; ++byte) {
        if (std::ranges::any_of(generators_, moves) &&
            (location.identity_bytes >> byte & 1U) == names_thread)
          add_target(cells, id, byte, layout.series.size() * table_size);
      }
    }
  }
}

void Renumberings::add_target(const Cells& cells, LocationId location, unsigned byte,
                              std::size_t table) {
  const auto offset = static_cast<std::uint32_t>(cells.offset(location) + byte);
  if (std::ranges::count(targets_, offset, &Target::offset) > 0) return;
  targets_.push_back({offset, static_cast<std::uint32_t>(table)});
  for (const Renaming& by : all_) {
    LocationId source = location;
    while (by.location(source) != location) source = by.location(source);
    sources_.push_back(static_cast<std::uint32_t>(cells.offset(source) + byte));
  }
}

std::size_t Renumberings::find_least(const Cells::Image& memory) const {
  std::array<std::uint16_t, kMostRenumberings> found;  // NOLINT(*-member-init): as far as `count`
  std::size_t count = all_.size();
  std::iota(found.begin(), found.begin() + count, 0);
  for (std::size_t target = 0; target < targets_.size() && count > 1; ++target) {
    unsigned least = kByteValues;
    for (const std::uint16_t each : std::span(found).first(std::exchange(count, 0))) {
      const unsigned byte = byte_after(memory, target, each);
      count = byte < least ? 0 : count;
      least = std::min(least, byte);
      found[count] = each;
      count += byte == least ? 1 : 0;
    }
  }
  return found.front();
}

}  // namespace lockcheck::states
