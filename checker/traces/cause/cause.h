// Finds what a violation turns on, by trying other runs. Nothing here bears on a verdict.
#pragma once

#include <optional>

#include "traces/trace.h"

namespace lockcheck {

// Sets trace.cause, as far as the source's limits allow. The source may be revised meanwhile.
// Returns the run that passes from the turning point, if there is one.
std::optional<Counterexample> find_cause(Source& source, Trace& trace);

}  // namespace lockcheck
