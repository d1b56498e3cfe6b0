#include "questions/review/c_outline.h"

#include <xxhash.h>

#include <algorithm>
#include <span>
#include <utility>

namespace lockcheck::review {
namespace {

using Kind = Definition::Kind;

int nesting_of(std::string_view token) {
  if (token == "(" || token == "{" || token == "[") return 1;
  return token == ")" || token == "}" || token == "]" ? -1 : 0;
}

// With each bracketed part cut down to its opening bracket.
std::vector<Token> outermost(std::span<const Token> tokens) {
  std::vector<Token> kept;
  int depth = 0;
  for (const Token& token : tokens) {
    if (depth == 0) kept.push_back(token);
    depth = std::max(depth + nesting_of(token.text), 0);
  }
  return kept;
}

bool has(const std::vector<Token>& tokens, std::string_view text) {
  return std::ranges::find(tokens, text, &Token::text) != tokens.end();
}

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> texts) {
  return std::ranges::find(texts, token) != texts.end();
}

// The last first, since attributes tend to come before a function's name.
std::vector<Token> names_before(const std::vector<Token>& tokens,
                                std::initializer_list<std::string_view> followers) {
  std::vector<Token> names;
  for (std::size_t at = tokens.size(); at-- > 1;) {
    if (is_one_of(tokens[at].text, followers) && tokens[at - 1].is_name())
      names.push_back(tokens[at - 1]);
  }
  return names;
}

// Whether a brace after these begins a function's body.
bool is_function_head(const std::vector<Token>& tokens) {
  if (tokens.empty()) return true;  // its parameters were declared in the old way
  if (tokens.back().text != ")") return false;
  const std::vector<Token> head = outermost(tokens);
  const bool is_attributed_struct =
      head.size() == 3 && is_one_of(head[0].text, {"struct", "union"});
  return head.size() >= 2 && !is_attributed_struct && !has(head, "=") && !has(head, "typedef");
}

// The outermost tokens before its value, less its attributes.
std::vector<Token> declarator_of(const std::vector<Token>& head) {
  std::vector<Token> kept;
  for (const Token& token : head) {
    if (token.text == "(" && !kept.empty() &&
        (kept.back().text.find("attribute") != std::string_view::npos ||
         kept.back().text.ends_with("lignas"))) {
      kept.pop_back();
      continue;
    }
    kept.push_back(token);
    if (token.text == "=") break;
  }
  return kept;
}

void classify_declaration(Definition& definition) {
  const std::vector<Token> head = declarator_of(outermost(definition.tokens));
  if (has(head, "{") && has(head, "enum")) {
    definition.kind = Kind::enumeration;
    definition.names = names_before(definition.tokens, {",", "=", "}"});
  } else if (has(head, "{") || has(head, "typedef")) {
    definition.kind = Kind::type;
    definition.names = names_before(head, {"{", ";", "["});
  } else if (has(head, "=") || !(has(head, "extern") || has(head, "("))) {
    // A pointer to a function has its name in brackets.
    definition.names = has(head, "(") ? names_before(definition.tokens, {")"})
                                      : names_before(head, {"=", "[", ";", ","});
    std::ranges::reverse(definition.names);
    if (!definition.names.empty()) definition.kind = Kind::variable;
  } else if (head.size() > 1 && head[1].text == "(") {
    definition.kind = Kind::unknown;
    definition.names = {head.front()};
  }
}

using Tested = std::set<std::pair<std::uint64_t, std::string_view>>;

class Splitter {
 public:
  Splitter(std::vector<Definition>& found, Tested& tested) : found_(found), tested_(tested) {}

  void add_directive(std::vector<Token> line) {
    const std::string_view word = line[1].text;
    std::uint64_t hash = conditions();
    for (const Token& token : line)
      hash = XXH3_64bits_withSeed(token.text.data(), token.text.size(), hash);
    if (word.starts_with("if") || word.starts_with("el")) {
      for (auto outer = tested_.lower_bound({conditions(), {}});
           outer != tested_.end() && outer->first == conditions(); ++outer)
        tested_.emplace(hash, outer->second);
      for (const Token& token : line) tested_.emplace(hash, token.text);
    }
    if (word.starts_with("if")) {
      open_.push_back({hash, braces_});
    } else if (word.starts_with("el") && !open_.empty()) {
      // Each branch may open the same brace, or close it.
      balances_ &= (braces_ == 0) == (open_.back().braces == 0) || braces_ > 0;
      open_.back().hash = hash;
      braces_ = open_.back().braces;
    } else if (word == "endif" && !open_.empty()) {
      open_.pop_back();
    } else {
      Definition& added = found_.emplace_back();
      if (word == "define" && line.size() > 3) added = {Kind::macro, {line[2]}};
      line.pop_back();
      added.tokens = std::move(line);
    }
  }

  void add_code(const Token& token) {
    std::vector<Token>& tokens = current_.tokens;
    const bool opens = token.text == "{";
    const bool is_linkage = opens && !tokens.empty() && tokens.back().text == "\"C\"";
    if (opens && braces_ == 0 && is_function_head(tokens)) {
      current_.kind = Kind::function;
      current_.names = names_before(outermost(tokens), {"("});
    }
    tokens.push_back(token);
    if (is_linkage) {
      ++linkages_;
      return finish();
    }
    if (token.text == "}" && braces_ == 0) {
      balances_ &= linkages_-- > 0;
      return finish();
    }
    braces_ += opens ? 1 : token.text == "}" ? -1 : 0;
    if (braces_ == 0 && token.text == (current_.kind == Kind::function ? "}" : ";")) finish();
  }

  [[nodiscard]] std::uint64_t conditions() const { return open_.empty() ? 0 : open_.back().hash; }

  // Whether the braces balanced.
  bool end() {
    finish();
    return balances_ && braces_ == 0;
  }

 private:
  struct Conditional {
    std::uint64_t hash;
    int braces;  // at its start
  };

  void finish() {
    if (current_.tokens.empty()) return;
    if (current_.kind != Kind::function) classify_declaration(current_);
    found_.push_back(std::exchange(current_, {}));
  }

  std::vector<Definition>& found_;
  Tested& tested_;
  Definition current_;
  std::vector<Conditional> open_;
  int braces_ = 0;
  int linkages_ = 0;
  bool balances_ = true;
};

}  // namespace

Outline::Outline(std::string source) : source_(std::move(source)), tokens_(source_) {
  for (std::size_t at = 0; at < source_.size();
       at = std::min(source_.find('\n', at), source_.size()) + 1)
    line_starts_.push_back(at);
  Splitter splitter(definitions_, tested_);
  std::vector<Token> directive;
  for (std::size_t at = 0; at < tokens_.texts().size(); ++at) {
    const Token token{tokens_.texts()[at], tokens_.lines()[at], splitter.conditions()};
    if (directive.empty() && token.text != kDirective) {
      splitter.add_code(token);
      continue;
    }
    directive.push_back(token);
    if (token.text == kDirectiveEnd) splitter.add_directive(std::exchange(directive, {}));
  }
  braces_balance_ = splitter.end();
  std::ranges::stable_sort(definitions_, {}, &Definition::first_line);
}

bool Outline::hangs_on(const Token& token, std::string_view name) const {
  return token.text == name || tested_.contains({token.conditions, name});
}

bool Outline::is_renumbered() const {
  return std::ranges::any_of(definitions_, &Definition::is_line_directive);
}

std::string Outline::text_of_line(std::uint32_t line) const {
  std::string_view text = std::string_view(source_).substr(line_starts_.at(line - 1));
  text = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(" \t\r") + 1));
}

}  // namespace lockcheck::review
