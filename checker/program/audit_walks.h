// Which runs an audit makes. See Program::audit.
#pragma once

#include <vector>

#include "program/program.h"

namespace lockcheck {

// Edges end to end, of which the first is a thread's start.
using Walk = std::vector<const Edge*>;

// Between them they take every edge that is not blocked. Each goes on for a while after an edge
// that merges two histories.
std::vector<Walk> walks_for_audit(const Program& program);

}  // namespace lockcheck
