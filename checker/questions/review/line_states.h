// How far each line of a function has run, also those for which the compiler made no code.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "questions/review/c_outline.h"
#include "sources/common/code_run.h"

namespace lockcheck::review {

// From best to worst.
enum class LineState : std::uint8_t {
  run,
  only_alone,  // in a set-up or a check, with no other process beside it
  only_under_sc,
  in_part,
  never,
  not_compiled,  // an #if hides it, or it is dead or does nothing in this build
  replaced,      // a stand-in takes the place of its function
  redefined,     // a harness gives its macro another value
  renumbered,    // its file has a #line
};

// By line, for each that has a token.
std::map<std::uint32_t, LineState> states_of_lines(const std::string& file,
                                                   const Definition& function, const CodeRun& run);

}  // namespace lockcheck::review
