// The last event of a failing run before which another schedule still passes.
//
// If that schedule needs events that the failing run does not have, an earlier event that passes by
// changing places with one that it has is preferred. Schedules are sampled, so there may be a later
// one. That one passes from here is always shown by the run itself.
#pragma once

#include <optional>

#include "program/counterexample.h"
#include "validator/execution.h"

namespace lockcheck::trace {

struct Departure {
  std::optional<Counterexample> passing;  // it has the failing run's events before `event`
  EventId event = 0;
  std::optional<EventId> rival;  // of `passing`: the access that must come before that event
  bool no_run_passes = false;    // not even from the start
};

Departure find_departure(Source& source, const Counterexample& counterexample,
                         const validator::Execution& failing, MemoryModel model);

}  // namespace lockcheck::trace
