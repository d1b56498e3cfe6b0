// How much each step says about a violation, judged from the trace alone.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "traces/trace.h"

namespace lockcheck::trace {

// A short rendering shows these from the last to the first, for as long as it has room.
enum class Weight : std::uint8_t {
  none,
  routine,        // a fence, a ghost, a read that tells the thread nothing new
  inner_call,     // three or more calls deep
  lock,           // taking or releasing one
  change,         // a write that its thread does not undo
  middle_call,    // two calls deep
  outer_call,     // made by a thread's body, or by that call
  communication,  // a write and another thread's read of it
  choice,         // of anything but the first option
  evidence,       // what the violation's message or the final waits rest on
  overtaken,      // a read, and the write by which another thread then made it untrue
  essential,      // never folded: the cause, and what the failure depends on
};

// By step number.
std::vector<Weight> weigh_steps(const Trace& trace);

// If a thread fails, the write that its last read of data reads.
std::optional<StepNumber> last_write_read(const Trace& trace);

// The steps at which the cause lies: a race or else the turning point, and each end of a missing
// barrier.
std::vector<StepNumber> deciding_steps(const Trace& trace);

}  // namespace lockcheck::trace
