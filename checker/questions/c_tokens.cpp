#include "questions/c_tokens.h"

#include <algorithm>
#include <array>
#include <utility>

namespace lockcheck {
namespace {

// Longest first.
constexpr std::array<std::string_view, 23> kOperators = {
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
    "&&",  "||",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##"};

bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

// Returns the offset in `joined` at which each line of the source begins.
std::vector<std::size_t> join_lines(std::string_view source, std::string& joined) {
  std::vector<std::size_t> starts = {0};
  while (!source.empty()) {
    const std::size_t end = std::min(source.find('\n'), source.size() - 1) + 1;
    const std::string_view line = source.substr(0, end);
    const std::size_t last = line.find_last_not_of(" \t\r\n");
    const bool goes_on =
        line.ends_with('\n') && last != std::string_view::npos && line[last] == '\\';
    joined += goes_on ? line.substr(0, last) : line;
    starts.push_back(joined.size());
    source.remove_prefix(end);
  }
  return starts;
}

// 0 if `rest` does not begin with one.
std::size_t comment_length(std::string_view rest) {
  if (rest.starts_with("//")) return std::min(rest.find('\n'), rest.size());
  if (!rest.starts_with("/*")) return 0;
  return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
}

std::size_t token_length(std::string_view rest) {
  const char first = rest.front();
  if (is_word_letter(first)) {
    return static_cast<std::size_t>(std::ranges::find_if_not(rest, is_word_letter) - rest.begin());
  }
  if (first == '"' || first == '\'') {
    // The apostrophe in an #error's prose is never closed.
    std::size_t at = 1;
    while (at < rest.size() && rest[at] != first && rest[at] != '\n') {
      at += rest[at] == '\\' ? 2 : 1;
    }
    return at < rest.size() && rest[at] == first ? at + 1 : std::min(at, rest.size());
  }
  const auto* found = std::ranges::find_if(
      kOperators, [&](std::string_view each) { return rest.starts_with(each); });
  return found == kOperators.end() ? 1 : found->size();
}

}  // namespace

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         (letter >= '0' && letter <= '9') || static_cast<unsigned char>(letter) >= 0x80;
}

CTokens::CTokens(std::string_view source) {
  const std::vector<std::size_t> starts = join_lines(source, joined_);
  std::string_view rest = joined_;
  std::uint32_t line = 1;
  const auto add = [&](std::string_view token) {
    while (line + 1 < starts.size() && starts[line] <= joined_.size() - rest.size()) ++line;
    texts_.push_back(token);
    lines_.push_back(line);
  };
  bool at_line_start = true;
  bool in_directive = false;
  while (!rest.empty()) {
    std::size_t length = comment_length(rest);
    if (length == 0 && is_space(rest.front())) {
      length = 1;
      if (rest.front() == '\n' && std::exchange(in_directive, false)) add(kDirectiveEnd);
      at_line_start = at_line_start || rest.front() == '\n';
    } else if (length == 0) {
      length = token_length(rest);
      std::string_view token = rest.substr(0, length);
      const std::size_t count = texts_.size();
      if (std::exchange(at_line_start, false) && token == "#") {
        in_directive = true;
        token = kDirective;
      } else if (token == "(" && count >= 3 && texts_[count - 3] == kDirective &&
                 texts_[count - 2] == "define" && texts_.back().end() == token.begin()) {
        token = kParameters;
      }
      add(token);
    }
    rest.remove_prefix(length);
  }
  if (in_directive) add(kDirectiveEnd);
}

}  // namespace lockcheck
