// A C file as it is written, divided into its functions, macros and other definitions.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "questions/c_tokens.h"

namespace lockcheck::review {

struct Token {
  std::string_view text;
  std::uint32_t line = 0;
  std::uint64_t conditions = 0;  // a hash of the #if lines that it stands under

  [[nodiscard]] bool is_name() const {
    return is_word_letter(text.front()) && (text.front() < '0' || text.front() > '9');
  }
};

struct Definition {
  // A prototype and an #include have no code. What is `unknown` may, as a call of a macro may.
  enum class Kind : std::uint8_t { function, macro, enumeration, type, variable, no_code, unknown };

  Kind kind = Kind::no_code;
  std::vector<Token> names{};   // what it defines. Of an enumeration, its constants
  std::vector<Token> tokens{};  // never empty. A directive inside is a definition by itself

  [[nodiscard]] std::string name() const {
    return names.empty() ? "" : std::string(names.front().text);
  }
  [[nodiscard]] bool is_directive() const { return tokens.front().text == kDirective; }
  [[nodiscard]] bool is_line_directive() const {
    return is_directive() && tokens.size() > 1 &&
           (tokens[1].text == "line" || !tokens[1].is_name());
  }
  [[nodiscard]] std::uint32_t first_line() const { return tokens.front().line; }
  [[nodiscard]] std::uint32_t last_line() const { return tokens.back().line; }
};

class Outline {
 public:
  explicit Outline(std::string source);

  [[nodiscard]] const std::vector<Definition>& definitions() const { return definitions_; }
  [[nodiscard]] std::string text_of_line(std::uint32_t line) const;

  // It is that name, or stands under an #if that has it.
  [[nodiscard]] bool hangs_on(const Token& token, std::string_view name) const;

  // If they do not, a definition may have been taken for a part of a function.
  [[nodiscard]] bool braces_balance() const { return braces_balance_; }

  // It has a #line, so the compiler's numbers for the lines that ran are not these.
  [[nodiscard]] bool is_renumbered() const;

 private:
  std::string source_;
  std::vector<std::size_t> line_starts_;
  CTokens tokens_;
  std::vector<Definition> definitions_;
  std::set<std::pair<std::uint64_t, std::string_view>> tested_;  // conditions, and a name in them
  bool braces_balance_ = true;
};

}  // namespace lockcheck::review
