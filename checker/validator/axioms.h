// The memory models, by their axioms.
#pragma once

#include <optional>
#include <utility>

#include "validator/execution.h"

namespace lockcheck::validator {

// Throws Refuted, naming the axiom that the execution breaks.
void expect_consistent(const Execution& execution, MemoryModel model);

// Only what every memory model asks of each location alone.
void expect_coherent(const Execution& execution);

// Of the pairs of accesses that race, the one that is complete first.
std::optional<std::pair<EventId, EventId>> first_race(const Execution& execution,
                                                      MemoryModel model);

// Whether, under tso, it waits until all its thread's stores have reached memory.
bool drains_buffer(const Action& action);

}  // namespace lockcheck::validator
