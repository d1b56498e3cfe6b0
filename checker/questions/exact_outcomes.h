// Final states from every execution that the axioms allow, with no reduction, so for litmus tests
// alone. An engine ends an execution at its race, but herd7 goes on. On Arm and POWER, an engine
// also allows more than the processor does.
#pragma once

#include <set>
#include <string>

#include "engines/search.h"

namespace lockcheck {

struct ExactOutcomes {
  std::set<Outcome> outcomes;
  bool loop_was_cut = false;  // so there may be more
  std::string incomplete;     // the limit that stopped it, if one did
  bool race = false;          // only looked for on Arm and POWER
};

// No operation of the source may block.
ExactOutcomes exact_outcomes(Source& source, const SearchOptions& options);

}  // namespace lockcheck
