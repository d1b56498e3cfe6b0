// The tokens of a C file as it is written, with no preprocessor. Any bytes are accepted.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lockcheck {

// A directive's tokens lie between these two, which no C token equals.
inline constexpr std::string_view kDirective = "\n#";
inline constexpr std::string_view kDirectiveEnd = "\n";
// The parenthesis that makes a macro a function-like one. The space before it matters.
inline constexpr std::string_view kParameters = "\n(";

bool is_word_letter(char letter);

class CTokens {
 public:
  explicit CTokens(std::string_view source);
  CTokens(const CTokens&) = delete;
  CTokens& operator=(const CTokens&) = delete;

  [[nodiscard]] const std::vector<std::string_view>& texts() const { return texts_; }
  [[nodiscard]] const std::vector<std::uint32_t>& lines() const { return lines_; }

 private:
  std::string joined_;  // without each backslash that ends a line, or that line's end
  std::vector<std::string_view> texts_;
  std::vector<std::uint32_t> lines_;
};

}  // namespace lockcheck
