// Stretches of a trace in which a thread does the same again and again.
#pragma once

#include <optional>

#include "traces/trace.h"

namespace lockcheck::trace {

// From `first`, `length` steps are done again `times` more times.
struct Spin {
  StepNumber first = 0;
  std::size_t length = 0;
  std::size_t times = 0;

  [[nodiscard]] StepNumber end() const { return first + length * (times + 1); }
};

std::optional<Spin> spin_at(const Trace& trace, StepNumber first);

}  // namespace lockcheck::trace
