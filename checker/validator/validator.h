// Decides whether a counterexample is real. It runs the source's own code afresh and applies the
// memory model's axioms, and shares nothing with the engines or the learned program.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "program/counterexample.h"
#include "program/source.h"

namespace lockcheck {

struct Judgement {
  std::optional<std::string> refutation;  // if set, the rest means nothing

  // What makes it a violation. A livelock with a cycle has none of these.
  std::optional<Failure> failure;
  std::optional<ThreadId> failed_thread;  // none if an idle or end check failed
  std::optional<std::pair<EventId, EventId>> race;
  std::vector<ThreadId> stuck;  // in a hang
};

// Any counterexample may be given, however malformed. Throws ModelError if the source is broken.
Judgement judge(Source& source, const Counterexample& counterexample, MemoryModel model);

// Why it is not a real violation, or nothing if it is one.
std::optional<std::string> refute(Source& source, const Counterexample& counterexample,
                                  MemoryModel model);

// Of kProcessors, those on which a real violation under rc11 can happen with these very events.
std::vector<MemoryModel> processors_with(Source& source, const Counterexample& counterexample);

}  // namespace lockcheck
