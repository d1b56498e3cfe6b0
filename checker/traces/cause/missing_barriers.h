// Where a full barrier would rule an execution out. Each answer is found by adding fences to the
// execution, and asking the memory model's axioms.
#pragma once

#include <optional>
#include <vector>

#include "validator/execution.h"

namespace lockcheck::trace {

// Two events of one thread. The barrier goes just before the second, and can go as early as just
// after the first.
struct Gap {
  EventId after = 0;
  EventId before = 0;
};

// Each set of gaps is enough by itself. With `has_race` it is also enough that no race is left, and
// then an empty answer says that no barriers will do. Nothing if there is no such answer: the
// execution is an ordinary interleaving, or needs more than one barrier in a thread.
std::optional<std::vector<std::vector<Gap>>> find_missing_barriers(
    const validator::Execution& execution, MemoryModel model, bool has_race);

}  // namespace lockcheck::trace
