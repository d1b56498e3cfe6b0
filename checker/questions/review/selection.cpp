#include "questions/review/selection.h"

#include <algorithm>

namespace lockcheck::review {
namespace {

bool was_entered(const Definition& function, const std::string& file, const CodeRun& run) {
  const auto lines = run.lines.find(file);
  if (lines == run.lines.end()) return false;
  const auto first = lines->second.lower_bound({function.first_line(), 0});
  return first != lines->second.end() && first->first.first <= function.last_line();
}

bool may_have_run(const std::string& file, const FileChange& change, const CodeRun& run) {
  std::set<std::string> functions;
  for (const ChangedLines* side : {&change.removed, &change.added}) {
    for (const auto& [number, lines] : side->by_definition) {
      const Definition& definition = side->outline->definitions()[number];
      if (definition.kind != Definition::Kind::function || !side->outline->braces_balance() ||
          side->outline->is_renumbered())
        return true;
      // What seems to be a function's head may begin with a macro that defines something else.
      const auto body = std::ranges::find(definition.tokens, "{", &Token::text);
      if (body != definition.tokens.begin() && *lines.begin() <= std::prev(body)->line) return true;
      functions.insert(definition.name());
    }
  }
  return std::ranges::any_of(change.removed.outline->definitions(), [&](const Definition& each) {
    return each.kind == Definition::Kind::function && functions.contains(each.name()) &&
           was_entered(each, file, run);
  });
}

}  // namespace

bool is_affected(const Findings& found_before, const Changes& changes, JobRunner& before,
                 JobRunner& after) {
  const CodeRun& run = found_before.code_run;
  return !found_before.are_whole() ||
         std::ranges::any_of(run.inputs, [&](const std::string& input) {
           if (before.namesakes_of(input) != after.namesakes_of(input)) return true;
           const auto change = changes.find(input);
           return change != changes.end() ? may_have_run(input, change->second, run)
                                          : before.hash_of(input) != after.hash_of(input);
         });
}

}  // namespace lockcheck::review
