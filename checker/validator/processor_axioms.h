// The axioms of Arm and POWER, on the instructions that docs/processors.md lists.
#pragma once

#include <optional>
#include <utility>

#include "validator/execution.h"

namespace lockcheck::validator {

// Throws Refuted.
void expect_allowed_by(MemoryModel processor, const Execution& execution);

// Two accesses to one location, with a write and a plain access among them, that the processor's
// barriers, acquires and releases leave unordered. A dependency orders none, since a compiler may
// move a plain access across one.
std::optional<std::pair<EventId, EventId>> first_race_on(MemoryModel processor,
                                                         const Execution& execution);

}  // namespace lockcheck::validator
