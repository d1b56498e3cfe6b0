#include "questions/review/line_states.h"

#include <algorithm>
#include <optional>
#include <span>

namespace lockcheck::review {
namespace {

using States = std::map<std::uint32_t, LineState>;

States states_of_code(const std::string& file, const Definition& function, const CodeRun& run) {
  States states;
  const auto lines = run.lines.find(file);
  if (lines == run.lines.end()) return states;
  for (auto at = lines->second.lower_bound({function.first_line(), 0});
       at != lines->second.end() && at->first.first <= function.last_line(); ++at) {
    const std::uint64_t all = (std::uint64_t{1} << at->first.second) - 1;
    const auto [beside_others, alone] = at->second;
    const LineState state = beside_others == all             ? LineState::run
                            : (beside_others | alone) == all ? LineState::only_alone
                            : (beside_others | alone) != 0   ? LineState::in_part
                                                             : LineState::never;
    LineState& best = states.try_emplace(at->first.first, state).first->second;
    best = std::min(best, state);
  }
  return states;
}

// Each ends at a semicolon, a brace, a label, or where an #if begins or ends.
std::vector<std::span<const Token>> statements_of(std::span<const Token> tokens) {
  std::vector<std::span<const Token>> statements;
  std::size_t first = 0;
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view text = tokens[at].text;
    depth += text == "(" ? 1 : text == ")" ? -1 : 0;
    const bool ends_label = text == ":" && (at == first + 1 || tokens[first].text == "case");
    const bool ends_head = text == "else" || (text == ")" && (tokens[first].text == "if" ||
                                                              tokens[first].text == "while" ||
                                                              tokens[first].text == "for"));
    if (at + 1 == tokens.size() || tokens[at + 1].conditions != tokens[at].conditions ||
        (depth <= 0 && (text == ";" || text == "{" || text == "}" || ends_label || ends_head))) {
      statements.push_back(tokens.subspan(first, at + 1 - first));
      first = at + 1;
    }
  }
  return statements;
}

// As a declaration, a brace or a label has none to begin with.
bool needs_no_code(std::span<const Token> statement) {
  const std::string_view first = statement.front().text;
  if (first == "static" || first == "case" || first.starts_with("StaticAssert") ||
      first.ends_with("tatic_assert"))
    return true;
  // One word by itself is a macro.
  if (statement.size() == 2 && statement.back().text == ";") return false;
  int brackets = 0;
  return std::ranges::none_of(statement, [&](const Token& token) {
    const std::string_view text = token.text;
    brackets += text == "[" ? 1 : text == "]" ? -1 : 0;
    if (brackets > 0) return false;
    return text == "(" || text.ends_with('=') || text == "++" || text == "--" || text == "return" ||
           text == "goto" || text == "break" || text == "continue";
  });
}

bool is_label(std::span<const Token> statement) { return statement.back().text == ":"; }

// Only then does the code after a label tell whether anything jumped to it.
bool is_only_way_in(const std::vector<std::span<const Token>>& statements, std::size_t at) {
  const std::string_view before = statements[at - 1].front().text;
  const bool is_guarded =
      at > 1 && (statements[at - 2].back().text == ")" || statements[at - 2].back().text == "else");
  const bool leaves =
      before == "break" || before == "return" || before == "goto" || before == "continue";
  return (before == "switch" || (leaves && !is_guarded)) && !is_label(statements[at + 1]);
}

// Such a line can change which code is conditional, so it is as good as what stands round it.
LineState state_of_neighbours(std::span<const Token> statement, const States& code) {
  const auto next = code.lower_bound(statement.back().line);
  const bool closes = statement.front().text == "}" || statement.front().text == "else";
  LineState state = next != code.end() ? next->second : LineState::run;
  if (next != code.begin() && (closes || next == code.end()))
    state = std::max(state, std::prev(next)->second);
  return state == LineState::in_part ? LineState::run : state;
}

}  // namespace

States states_of_lines(const std::string& file, const Definition& function, const CodeRun& run) {
  const States code = states_of_code(file, function, run);
  States states;
  if (code.empty()) {
    const bool is_replaced = run.replaced.contains(function.name());
    for (const Token& token : function.tokens)
      states[token.line] = is_replaced ? LineState::replaced : LineState::never;
    return states;
  }
  bool is_head = true;
  const std::vector<std::span<const Token>> statements = statements_of(function.tokens);
  for (std::size_t number = 0; number < statements.size(); ++number) {
    const std::span<const Token> statement = statements[number];
    const bool is_doubtful = is_label(statement) && number > 0 && number + 1 < statements.size() &&
                             !is_only_way_in(statements, number);
    std::optional<LineState> worst;
    for (auto at = code.lower_bound(statement.front().line);
         at != code.end() && at->first <= statement.back().line; ++at)
      worst = std::max(worst.value_or(LineState::run), at->second);
    if (!worst) {
      worst = is_head || needs_no_code(statement) ? state_of_neighbours(statement, code)
                                                  : LineState::not_compiled;
    }
    is_head &= statement.back().text != "{";
    for (const Token& token : statement) {
      const auto own = code.find(token.line);
      LineState& state = states[token.line];
      state = std::max({state, own != code.end() ? own->second : *worst,
                        is_doubtful ? LineState::in_part : LineState::run});
    }
  }
  return states;
}

}  // namespace lockcheck::review
