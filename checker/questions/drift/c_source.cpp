#include "questions/drift/c_source.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "questions/c_tokens.h"

// Fingerprints are stored, so a change here or in CTokens must leave those of existing code as they
// are.
namespace lockcheck::drift {
namespace {

std::uint64_t chained(std::uint64_t hash, std::span<const std::string_view> tokens) {
  for (const std::string_view token : tokens) {
    hash = XXH3_64bits_withSeed(token.data(), token.size(), hash);
  }
  return hash;
}

std::uint64_t chained(std::uint64_t hash, std::uint64_t other) {
  const std::string digits = std::to_string(other);
  return XXH3_64bits_withSeed(digits.data(), digits.size(), hash);
}

class Scanner {
 public:
  std::map<std::string, std::string> scan(std::span<const std::string_view> rest) {
    while (!rest.empty()) {
      std::size_t length = 1;
      if (rest.front() == kDirective) {
        length += static_cast<std::size_t>(std::ranges::find(rest, kDirectiveEnd) - rest.begin());
        directive(rest.first(length));
      } else {
        code(rest.front());
      }
      rest = rest.subspan(length);
    }
    finish_declaration();  // of a file that is cut short
    std::map<std::string, std::string> fingerprints;
    for (const auto& [name, hash] : hashes_) {
      fingerprints.emplace(name, fmt::format("{:016x}", hash));
    }
    return fingerprints;
  }

 private:
  struct Nesting {
    int braces = 0;
    int parentheses = 0;
  };

  struct Conditional {
    std::uint64_t hash;  // of its lines so far, and of those round it
    Nesting at_start;
  };

  // What has been read since the last one ended. Every name before a parenthesis counts as the
  // function's, which lets attributes stand anywhere.
  struct Declaration {
    std::uint64_t hash = 0;
    std::set<std::string_view> names;
    std::string_view last;
    bool has_body = false;
  };

  [[nodiscard]] std::uint64_t conditions() const { return open_.empty() ? 0 : open_.back().hash; }

  void record(std::string_view name, std::uint64_t hash) {
    hashes_[name] = chained(hashes_[name], hash);
  }

  void directive(std::span<const std::string_view> line) {
    if (!current_.last.empty()) current_.hash = chained(current_.hash, line);
    const std::string_view word = line[1];
    if (word == "define" || word == "undef") {
      record(line[2], chained(conditions(), line));
    } else if (word.starts_with("if")) {
      open_.push_back({chained(conditions(), line), nesting_});
    } else if (word.starts_with("el") && !open_.empty()) {
      // Each branch may open the same brace, or close it.
      open_.back().hash = chained(open_.back().hash, line);
      if (nesting_.braces == 0 && open_.back().at_start.braces > 0) current_ = previous_;
      nesting_ = open_.back().at_start;
    } else if (word == "endif" && !open_.empty()) {
      open_.pop_back();
    }
  }

  void code(std::string_view token) {
    if (current_.last.empty()) current_.hash = conditions();
    current_.hash = chained(current_.hash, {&token, 1});
    const std::string_view before = std::exchange(current_.last, token);
    const bool outside = nesting_.braces == 0;
    if (token == "(") {
      if (nesting_.parentheses++ == 0 && outside && !before.empty() && is_word_letter(before[0])) {
        current_.names.insert(before);
      }
    } else if (token == ")") {
      nesting_.parentheses = std::max(nesting_.parentheses - 1, 0);
    } else if ((outside && (token == ";" || (token == "{" && before == "\"C\""))) ||
               (token == "}" && (outside || --nesting_.braces == 0))) {
      finish_declaration();
    } else if (token == "{") {
      ++nesting_.braces;
      current_.has_body = true;
    }
  }

  void finish_declaration() {
    if (current_.has_body) {
      for (const std::string_view name : current_.names) record(name, current_.hash);
    }
    previous_ = std::exchange(current_, {});
    nesting_ = {};
  }

  std::map<std::string_view, std::uint64_t> hashes_;
  std::vector<Conditional> open_;
  Nesting nesting_;
  Declaration current_;
  Declaration previous_;
};

}  // namespace

std::map<std::string, std::string> fingerprint_definitions(std::string_view source) {
  return Scanner().scan(CTokens(source).texts());
}

}  // namespace lockcheck::drift
