#include "support/names.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>
#include <vector>
#include "support/input_error.h"

namespace lockcheck {
namespace {

// Names are short, and a huge input must not make the error slow.
constexpr std::size_t kLongestCompared = 200;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(trimmed(text));
  for (char& letter : lower) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lower;
}

int folded(char letter) {
  return letter == '_' ? '-' : std::tolower(static_cast<unsigned char>(letter));
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at <= to.size(); ++at) {
      const std::size_t replaced = diagonal + (folded(letter) == folded(to[at - 1]) ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string nearest(std::string_view typed, std::span<const std::string> candidates) {
  if (candidates.empty()) return {};
  typed = typed.substr(0, kLongestCompared);
  return *std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    // "two-lock" means "eviction/two-lock", though other names are fewer edits away.
    const bool part = typed.size() > 2 && candidate.find(typed) != std::string::npos;
    const std::size_t edits = edit_distance(typed, candidate);
    return std::pair(part ? std::min<std::size_t>(edits, 2) : edits, edits);
  });
}

std::string suggestion(std::string_view typed, std::span<const std::string> candidates) {
  return candidates.empty() ? "" : "; did you mean \"" + nearest(typed, candidates) + "\"?";
}

// Two names that differ only in case must each be typed exactly.
std::optional<std::size_t> find_name(std::string_view typed,
                                     const std::vector<std::string>& names) {
  const std::string wanted = lower_case(typed);
  std::vector<std::size_t> alike;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == typed) return index;
    if (lower_case(names[index]) == wanted) alike.push_back(index);
  }
  return alike.size() == 1 ? std::optional(alike.front()) : std::nullopt;
}

std::size_t index_named(std::string_view typed, const std::vector<std::string>& names,
                        std::string_view what) {
  if (const auto index = find_name(typed, names)) return *index;
  throw InputError(fmt::format("unknown {} \"{}\"{}", what, typed.substr(0, kLongestQuoted),
                               names.empty() ? "; there is none" : suggestion(typed, names)));
}

std::optional<std::int64_t> whole_number(std::string_view typed) {
  typed = trimmed(typed);
  if (typed.starts_with('+') && !typed.starts_with("+-")) typed.remove_prefix(1);
  std::int64_t number = 0;
  const char* end = typed.data() + typed.size();
  const auto [stop, error] = std::from_chars(typed.data(), end, number);
  // "1.000" is a thousand to some, so it is not taken for 1.
  const std::string_view rest(stop, end);
  if (error != std::errc() || !(rest.empty() || rest == ".0" || rest == ".00")) return std::nullopt;
  return number;
}

bool matches_any(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& each) {
    return fnmatch(each.c_str(), name.c_str(), 0) == 0;
  });
}

}  // namespace lockcheck
