// The changed lines that no scenario ran, and whether a verdict needs them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "questions/review/changes.h"
#include "questions/review/code_index.h"
#include "questions/review/findings.h"
#include "questions/review/line_states.h"

namespace lockcheck::review {

struct UnrunLine {
  std::uint32_t number = 0;
  std::string text;
  LineState why = LineState::never;
  bool is_only_passed = false;  // it is as it was, but a line has moved past it
};

// Those of one function, macro, type or variable.
struct UnrunLines {
  std::string file;
  std::string name;
  bool are_removed = false;  // their numbers are then those of the old file
  bool matter = false;       // it synchronises or touches a checked struct, before or after
  std::vector<UnrunLine> lines{};
};

// One tree, and the checks on it that count.
struct CheckedSide {
  const Side& side;
  CodeIndex& index;
  std::vector<std::pair<const Job*, const Findings*>> findings{};
  std::set<std::string> replaced{};  // in any scenario, whether the change affects it or not
};

// With `needs_weak_memory`, to have run under sc or x86 alone is not enough.
std::vector<UnrunLines> find_unrun_lines(const Changes& changes, const CheckedSide& before,
                                         const CheckedSide& after, bool needs_weak_memory);

}  // namespace lockcheck::review
