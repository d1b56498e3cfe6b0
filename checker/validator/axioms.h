// The memory models, by their axioms.
#pragma once

#include "validator/execution.h"

namespace lockcheck::validator {

// Throws Refuted, naming the axiom that the execution breaks.
void expect_consistent(const Execution& execution, MemoryModel model);

// Only what every memory model asks of each location alone.
void expect_coherent(const Execution& execution);

}  // namespace lockcheck::validator
