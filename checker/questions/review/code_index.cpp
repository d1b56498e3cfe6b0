#include "questions/review/code_index.h"

#include <algorithm>
#include <cstring>

#include "questions/review/changes.h"
#include "support/files.h"
#include "support/names.h"

namespace lockcheck::review {

using Kind = Definition::Kind;

const std::optional<InputError>& CodeIndex::compile(const std::string& file) {
  std::unique_lock lock(mutex_);
  Compiled& compiled = compiled_[file];
  lock.unlock();
  try {
    if (!std::exchange(compiled.is_known, true))
      compiled.functions = side_.tree->functions_in(file);
  } catch (const InputError& error) {
    compiled.error = error;
  }
  return compiled.error;
}

void CodeIndex::set_checked_types(const std::set<std::string>& types) {
  for (const std::string& type : types) {
    if (!matches_any(side_.tree->facts().common_types, type)) checked_types_.insert(type);
  }
}

const FunctionUses* CodeIndex::uses_of(const std::string& file, const Definition& definition) {
  if (definition.kind != Kind::function || compile(file)) return nullptr;
  for (const FunctionUses& each : compiled_[file].functions) {
    if (each.line >= definition.first_line() && each.line <= definition.last_line()) return &each;
  }
  return nullptr;
}

// The words count beside the compiled code, since an #if may hide some of them.
bool CodeIndex::has_synchronising_word(const Definition& definition) {
  const std::vector<Token>& tokens = definition.tokens;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const std::string_view next = tokens[at + 1].text;
    const bool is_call =
        next == "(" || next == kParameters || next.find("volatile") != std::string_view::npos;
    if (!tokens[at].is_name() || (definition.kind == Kind::function && !is_call)) continue;
    if (tokens[at].text == "volatile") return true;
    const auto [entry, is_new] = synchronising_words_.try_emplace(std::string(tokens[at].text));
    if (is_new) entry->second = side_.tree->synchronises(entry->first);
    if (entry->second) return true;
  }
  return false;
}

bool CodeIndex::synchronises(const std::string& file, const Definition& definition) {
  if (has_synchronising_word(definition)) return true;
  const FunctionUses* uses = uses_of(file, definition);
  return uses != nullptr && uses->synchronises;
}

bool CodeIndex::must_be_run(const std::string& file, const Definition& definition, bool compiles) {
  const auto is_checked = [&](std::string_view type) { return checked_types_.contains(type); };
  if (has_synchronising_word(definition) ||
      std::ranges::any_of(definition.tokens, is_checked, &Token::text))
    return true;
  const FunctionUses* uses = compiles ? uses_of(file, definition) : nullptr;
  return uses != nullptr && (uses->synchronises || std::ranges::any_of(uses->types, is_checked));
}

const Outline* CodeIndex::outline_with(const std::string& file, const std::string& word) {
  const auto [entry, is_new] = texts_.try_emplace(file);
  std::string& text = entry->second;
  if (is_new && is_c_file(file)) text = bytes_of_file(side_.root / file);
  if (::memmem(text.data(), text.size(), word.data(), word.size()) == nullptr) return nullptr;
  std::unique_ptr<Outline>& outline = outlines_[file];
  if (!outline) outline = std::make_unique<Outline>(text);
  return outline.get();
}

bool CodeIndex::any_use(std::set<std::string> names, const std::set<std::string>& files,
                        const UseTest& test) {
  std::vector<std::string> pending(names.begin(), names.end());
  const auto passes = [&](const std::string& name, const std::string& file, const Outline& outline,
                          const Definition& user) {
    return std::ranges::any_of(user.tokens, [&](const Token& token) {
      if (!outline.hangs_on(token, name)) return false;
      if ((user.kind == Kind::macro || user.kind == Kind::variable) &&
          names.insert(user.name()).second)
        pending.push_back(user.name());
      return user.kind == Kind::function && test(file, user, token);
    });
  };
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    for (const std::string& file : files) {
      const Outline* outline = outline_with(file, name);
      if (outline != nullptr &&
          std::ranges::any_of(outline->definitions(), [&](const Definition& each) {
            return passes(name, file, *outline, each);
          }))
        return true;
    }
  }
  return false;
}

}  // namespace lockcheck::review
