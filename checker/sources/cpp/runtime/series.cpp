#include "sources/cpp/runtime/series.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <numeric>
#include <set>

#include "program/source.h"

namespace lockcheck {
namespace {

// A byte keeps its larger values for marks, such as -1.
constexpr int kMostInSeries = 128;

std::vector<std::uint8_t> numbers_of(const Series& series, const Renumbering& renumbering) {
  std::vector<std::uint8_t> numbers(static_cast<std::size_t>(series.count));
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto given = renumbering.find(series.word);
  if (given == renumbering.end()) return numbers;
  if (!std::ranges::is_permutation(given->second, numbers)) {
    throw ModelError(fmt::format("a renumbering of \"{}\" must have each number below {} once",
                                 series.word, series.count));
  }
  std::ranges::copy(given->second, numbers.begin());
  return numbers;
}

std::string renumbered(std::string name, const std::string& word,
                       std::span<const std::uint8_t> numbers) {
  const std::size_t found = name.find(word + " ");
  if (found == std::string::npos) return name;
  const std::size_t start = found + word.size() + 1;
  std::size_t number = numbers.size();
  const char* const end = std::from_chars(&name[start], &name[name.size()], number).ptr;
  if (number >= numbers.size()) return name;
  return name.replace(start, static_cast<std::size_t>(end - &name[start]),
                      std::to_string(numbers[number]));
}

void add_series(const Series& series, std::set<LocationId>& holders, Layout& layout) {
  if (series.count < 1 || series.count > kMostInSeries) {
    throw ModelError(
        fmt::format("the series \"{}\" must count 1 to {}", series.word, kMostInSeries));
  }
  SeriesUse& use = layout.series.emplace_back(SeriesUse{series.choice, {}});
  for (const auto& [name_part, byte] : series.holders) {
    for (LocationId id = 0; id < layout.locations.size(); ++id) {
      const Location& location = layout.locations[id];
      if (location.name.find(name_part) == std::string::npos) continue;
      if (byte < 0 || byte >= location.width || (location.identity_bytes >> byte & 1) != 0 ||
          !holders.insert(id).second) {
        throw ModelError(fmt::format(
            "byte {} of {} cannot hold a {}: it must exist, and be the only one with a number",
            byte, location.name, series.word));
      }
      use.holders.emplace_back(id, byte);
    }
  }
}

}  // namespace

void add_renumberings(std::span<const Series> series, std::span<const Renumbering> renumberings,
                      Layout& layout) {
  if (renumberings.empty()) return;
  std::set<LocationId> holders;
  for (const Series& each : series) add_series(each, holders, layout);
  std::map<std::string_view, LocationId> by_name;
  for (const Location& location : layout.locations) by_name.emplace(location.name, by_name.size());

  for (const Renumbering& renumbering : renumberings) {
    for (const auto& [word, numbers] : renumbering) {
      if (std::ranges::count(series, word, &Series::word) != 1)
        throw ModelError(fmt::format("there must be one series \"{}\" to renumber", word));
    }
    Permutation& permutation = layout.renumberings.emplace_back();
    for (const Series& each : series) permutation.numbers.push_back(numbers_of(each, renumbering));
    for (const Location& location : layout.locations) {
      std::string name = location.name;
      for (std::size_t at = 0; at < series.size(); ++at)
        name = renumbered(name, series[at].word, permutation.numbers[at]);
      const auto image = by_name.find(name);
      if (image == by_name.end()) {
        throw ModelError(fmt::format("a renumbering turns \"{}\" into \"{}\", which is no object",
                                     location.name, name));
      }
      permutation.locations.push_back(image->second);
    }
  }
}

}  // namespace lockcheck
