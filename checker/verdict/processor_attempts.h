// The searches that settle a question about Arm or POWER.
#pragma once

#include "processors/instructions.h"
#include "verdict/attempts.h"

namespace lockcheck {

struct AttemptedOnProcessor : Attempted {
  Coverage coverage;
};

processors::Reading reading_of(MemoryModel processor);

// Its violations are the program's own, and have passed `options.confirm`. Throws ModelError.
AttemptedOnProcessor make_attempts_on_processor(Program& program, const SearchOptions& options);

}  // namespace lockcheck
