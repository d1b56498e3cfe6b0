// What must be said beside a verdict, so that it promises no more than was shown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "verdict/decide.h"

namespace lockcheck {

// Each warning of the kind check_never_ran has these words, since a report keeps only its text.
inline constexpr std::string_view kCheckNeverRan = "check never ran";

std::vector<std::string> assumptions(Program& program, const SearchOptions& options,
                                     const Decision& decision);

// Each adds to the decision's warnings.
void warn_of_checks(const Program& program, const SearchOptions& options, Decision& decision);
void warn_of_reductions(const Guesses& guesses, const SearchOptions& options, Decision& decision);

}  // namespace lockcheck
