// Chooses which of an execution's events a trace shows, and in what order. The execution stays the
// same: each read keeps its write, and each location its order of writes.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "program/counterexample.h"
#include "validator/execution.h"

namespace lockcheck::trace {

// Keeps only what leads, by program order and reads-from, to one of `roots`; with no roots it keeps
// all. `open_calls` gives, by event, how many calls a thread switch just before it would interrupt.
Counterexample arrange(const Counterexample& given, const validator::Execution& execution,
                       MemoryModel model, std::span<const EventId> roots,
                       std::span<const std::size_t> open_calls);

}  // namespace lockcheck::trace
