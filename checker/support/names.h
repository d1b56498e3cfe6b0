// From what a user typed to the name or number that was meant. Letter case and outer spaces do not
// matter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lockcheck {

// Whether it fits one of these patterns, as a shell would read them.
bool matches_any(const std::vector<std::string>& patterns, const std::string& name);

// An error quotes no more than this of what was typed.
inline constexpr std::size_t kLongestQuoted = 80;

// The index in `names`.
std::optional<std::size_t> find_name(std::string_view typed, const std::vector<std::string>& names);

// The same, or it throws InputError with the nearest name. `what` is the kind of name.
std::size_t index_named(std::string_view typed, const std::vector<std::string>& names,
                        std::string_view what);

// The candidate that takes the fewest edits to reach. Empty if there is none.
std::string nearest(std::string_view typed, std::span<const std::string> candidates);

// `; did you mean "x"?`, to end a message with. Empty if there is no candidate.
std::string suggestion(std::string_view typed, std::span<const std::string> candidates);

// From "2", "+2" or "2.0".
std::optional<std::int64_t> whole_number(std::string_view typed);

}  // namespace lockcheck
