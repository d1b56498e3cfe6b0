// A line of a function has run if each of its parts has, while other processes ran beside it. To
// have run alone is enough only in a function that does not synchronise.
//
// A macro, a constant, a variable or a type has no code of its own. It has run if no #if hides it,
// and a line that ran uses it, also through other macros. A macro that a harness redefines has run
// only where the harness uses it before that.
#include "questions/review/unrun_lines.h"

#include <algorithm>

namespace lockcheck::review {
namespace {

using Kind = Definition::Kind;

class LineJudge {
 public:
  LineJudge(const CheckedSide& checked, bool needs_weak_memory)
      : checked_(checked), index_(checked.index) {
    for (const auto& [job, findings] : checked.findings) {
      if (!needs_weak_memory || job->has_weak_memory()) run_.add(findings->code_run);
    }
    run_.replaced = checked.replaced;
  }

  std::vector<UnrunLine> unrun_among(const std::string& file, const Outline& outline,
                                     const Definition& definition,
                                     const std::set<std::uint32_t>& lines) {
    std::vector<UnrunLine> unrun;
    if (outline.is_renumbered()) {
      for (const std::uint32_t line : lines)
        unrun.push_back({line, outline.text_of_line(line), LineState::renumbered});
      return unrun;
    }
    if (definition.kind == Kind::no_code ||
        (definition.kind == Kind::unknown && !index_.must_be_run(file, definition)))
      return unrun;
    const bool has_code = definition.kind == Kind::function || definition.kind == Kind::unknown;
    std::map<std::uint32_t, LineState> states;
    if (has_code) states = states_of_lines(file, definition, run_);
    for (const std::uint32_t line : lines) {
      const std::set<std::string> names = names_on(definition, {line});
      if (!has_code && names.empty()) continue;
      const LineState state = has_code ? states.at(line) : state_of(file, definition, names, line);
      const bool is_enough = state == LineState::run || (state == LineState::only_alone &&
                                                         !index_.synchronises(file, definition));
      if (!is_enough) unrun.push_back({line, outline.text_of_line(line), state});
    }
    return unrun;
  }

  bool matters(const std::string& file, const Definition& definition,
               const std::set<std::uint32_t>& lines) {
    // A #line can give what runs the name of any other file.
    if (definition.is_line_directive() || index_.must_be_run(file, definition)) return true;
    if (definition.kind == Kind::function || definition.kind == Kind::type) return false;
    const bool is_local = file.ends_with(".c") && (definition.kind != Kind::variable ||
                                                   definition.tokens.front().text == "static");
    std::set<std::string> files = is_local ? std::set<std::string>() : checked_.side.files;
    files.insert(file);
    // To compile a file is slow, so the words of all have their turn first.
    return std::ranges::any_of(std::array{false, true}, [&](bool compiles) {
      return index_.any_use(names_on(definition, lines), files,
                            [&](const std::string& in, const Definition& user, const Token&) {
                              return index_.must_be_run(in, user, compiles);
                            });
    });
  }

 private:
  static std::set<std::string> names_on(const Definition& definition,
                                        const std::set<std::uint32_t>& lines) {
    std::set<std::string> names;
    for (const Token& name : definition.names) {
      if (definition.kind != Kind::enumeration || lines.contains(name.line))
        names.emplace(name.text);
    }
    // A constant's value may be on a later line. The last constant is listed first.
    for (const std::uint32_t line : lines) {
      const auto is_above = [&](const Token& name) { return name.line <= line; };
      const auto own = std::ranges::find_if(definition.names, is_above);
      if (own != definition.names.end() && line < definition.last_line()) names.emplace(own->text);
    }
    return names;
  }

  LineState state_of(const std::string& file, const Definition& definition,
                     const std::set<std::string>& names, std::uint32_t line) {
    if (!run_.inputs.contains(file)) return LineState::never;
    const auto [entry, is_new] = states_.try_emplace({&definition, *names.begin()});
    if (is_new) entry->second = state_of_names(file, definition, names);
    if (entry->second != LineState::run) return entry->second;
    // The preprocessor puts all of a macro on its first line.
    return is_compiled(file, definition.kind == Kind::macro ? definition.first_line() : line)
               ? LineState::run
               : LineState::not_compiled;
  }

  LineState state_of_names(const std::string& file, const Definition& definition,
                           const std::set<std::string>& names) {
    if (definition.kind == Kind::macro) {
      if (const std::optional<LineState> state = state_if_redefined(definition.name()))
        return *state;
    }
    const auto is_used = [&](const std::string& type) { return run_.types.contains(type); };
    if (definition.kind == Kind::type && std::ranges::any_of(names, is_used)) return LineState::run;
    const bool is_local = file.ends_with(".c") && definition.kind != Kind::variable;
    const std::set<std::string>& files = is_local ? std::set{file} : run_.inputs;
    const auto is_after = [&](const std::string& in, const Token& use) {
      return in != file || use.line >= definition.first_line();
    };
    const auto has_run = [&](const std::string& in, const Definition& user, const Token& use) {
      return is_after(in, use) &&
             states_of_lines(in, user, run_).at(use.line) <= LineState::only_alone;
    };
    if (!index_.any_use(names, files, has_run)) return LineState::never;

    // One use may never take a branch that another does, and the compiler may even have dropped it.
    const auto branches = [](const Token& token) {
      return token.text == "if" || token.text == "?" || token.text == "switch" ||
             token.text == "&&" || token.text == "||";
    };
    const auto is_missed = [&](const std::string& in, const Definition& user, const Token& use) {
      return is_after(in, use) && !has_run(in, user, use) && index_.must_be_run(in, user);
    };
    return definition.kind == Kind::macro && std::ranges::any_of(definition.tokens, branches) &&
                   index_.any_use(names, files, is_missed)
               ? LineState::in_part
               : LineState::run;
  }

  std::optional<LineState> state_if_redefined(const std::string& macro) {
    std::optional<LineState> state;
    for (const std::string& input : run_.inputs) {
      const Outline* outline = input.starts_with('/') ? index_.outline_with(input, macro) : nullptr;
      bool has_run = false;
      for (const Definition& each :
           outline != nullptr ? std::span(outline->definitions()) : std::span<const Definition>()) {
        if (each.tokens.size() == 3 && each.tokens[1].text == "undef" &&
            each.tokens[2].text == macro)
          state = std::max(state.value_or(LineState::run),
                           has_run ? LineState::run : LineState::redefined);
        has_run |= each.kind == Kind::function && runs_in_harness(macro, input, each);
      }
    }
    return state;
  }

  // Lines are known by the names that traces have for their files.
  bool runs_in_harness(const std::string& macro, const std::string& path,
                       const Definition& function) const {
    return std::ranges::any_of(run_.lines, [&](const auto& file) {
      return path.ends_with("/" + file.first) &&
             std::ranges::any_of(function.tokens, [&](const Token& token) {
               return token.text == macro &&
                      states_of_lines(file.first, function, run_).at(token.line) == LineState::run;
             });
    });
  }

  bool is_compiled(const std::string& file, std::uint32_t line) {
    std::set<std::uint32_t>& lines = compiled_[file];
    for (const auto& [job, findings] : checked_.findings) {
      if (!findings->code_run.inputs.contains(file)) continue;
      for (const std::string& unit : findings->code_run.units) {
        for (const MemoryModel memory_model : job->memory_models) {
          if (lines.contains(line)) return true;
          if (asked_.emplace(file, unit, memory_model).second)
            lines.merge(lines_compiled(file, unit, memory_model));
        }
      }
    }
    return lines.contains(line);
  }

  // A unit that is needed for one processor may not compile for another.
  std::set<std::uint32_t> lines_compiled(const std::string& file, const std::string& unit,
                                         MemoryModel memory_model) const {
    try {
      return checked_.side.tree->lines_compiled(file, unit, memory_model);
    } catch (const InputError&) {
      return {};
    }
  }

  const CheckedSide& checked_;
  CodeIndex& index_;
  CodeRun run_;
  std::map<std::pair<const Definition*, std::string>, LineState> states_;
  std::map<std::string, std::set<std::uint32_t>> compiled_;
  std::set<std::tuple<std::string, std::string, MemoryModel>> asked_;
};

void add_if_new(const std::vector<UnrunLine>& not_under_weak_memory, UnrunLines& unrun) {
  for (UnrunLine line : not_under_weak_memory) {
    line.why = LineState::only_under_sc;
    if (std::ranges::count(unrun.lines, line.number, &UnrunLine::number) == 0)
      unrun.lines.push_back(line);
  }
}

}  // namespace

std::vector<UnrunLines> find_unrun_lines(const Changes& changes, const CheckedSide& before,
                                         const CheckedSide& after, bool needs_weak_memory) {
  std::array judges = {LineJudge(before, false), LineJudge(after, false)};
  std::array weak_judges = {LineJudge(before, true), LineJudge(after, true)};
  std::vector<UnrunLines> all;
  for (const auto& [file, change] : changes) {
    const std::array sides = {&change.removed, &change.added};
    for (const std::size_t side : {0, 1}) {
      auto by_definition = sides.at(side)->by_definition;
      for (const auto& [number, lines] : sides.at(side)->passed)
        by_definition[number].insert(lines.begin(), lines.end());
      for (const auto& [number, lines] : by_definition) {
        const Outline& outline = *sides.at(side)->outline;
        const Definition& definition = outline.definitions()[number];
        UnrunLines unrun{file, definition.name(), side == 0, false,
                         judges.at(side).unrun_among(file, outline, definition, lines)};
        if (needs_weak_memory)
          add_if_new(weak_judges.at(side).unrun_among(file, outline, definition, lines), unrun);
        if (unrun.lines.empty()) continue;
        std::ranges::sort(unrun.lines, {}, &UnrunLine::number);
        const auto changed = sides.at(side)->by_definition.find(number);
        for (UnrunLine& line : unrun.lines)
          line.is_only_passed = changed == sides.at(side)->by_definition.end() ||
                                !changed->second.contains(line.number);
        unrun.matter = std::ranges::count(unrun.lines, LineState::redefined, &UnrunLine::why) > 0 ||
                       judges.at(side).matters(file, definition, lines);
        for (const Definition& twin : sides.at(1 - side)->outline->definitions()) {
          unrun.matter =
              unrun.matter || (twin.kind == definition.kind && twin.name() == unrun.name &&
                               judges.at(1 - side).matters(file, twin, {}));
        }
        all.push_back(std::move(unrun));
      }
    }
  }
  return all;
}

}  // namespace lockcheck::review
