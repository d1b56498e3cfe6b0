// Runs a stored trace against today's model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/source.h"
#include "traces/trace.h"

namespace lockcheck {

struct ReplayDifference {
  std::optional<StepNumber> step;  // none if every step matches, but the violation is gone
  std::string message;             // whole, with the step's number
};

// A trace's steps as events of today's source, which may have more events or fewer.
struct FollowedTrace {
  Counterexample counterexample;
  std::vector<std::optional<StepNumber>> steps;  // by event
};

// Nothing if some step does not match. Throws ModelError and SourceOutdated.
std::optional<FollowedTrace> follow_trace(Source& source, const Trace& trace);

// Nothing if the trace still shows its violation. `source` is the model of trace.scenario. Steps
// match by thread, operation, object and values, never by line. Throws ModelError.
std::optional<ReplayDifference> replay_trace(Source& source, const Trace& trace);

}  // namespace lockcheck
