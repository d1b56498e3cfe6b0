// Finds a run that goes on for ever, fairly, with no progress.
//
// Looking for fair cycles costs far more than the search did, so it is narrowed in three stages.
// Claim: no stage drops a livelock. Why: in a livelock each thread that moves goes round a cycle of
// its own automaton with no progress, so cyclic_edges() keeps its edges. The stored states then
// have a cycle of such edges, up to renaming, which states_on_cycles() finds without asking whether
// it is fair. Fairness depends on who moves and on the states inside a fused step, so CycleGraph
// decides it from there, one operation at a time and with no renaming.
//
// Guarded by "the engines agree with every interleaving of endless random programs" (tests/oracle).
#pragma once

#include <optional>
#include <vector>

#include "engines/states/exploration.h"
#include "engines/states/livelock/cycles.h"
#include "engines/states/shortest_path.h"
#include "program/program.h"

namespace lockcheck::states {

inline constexpr const char* kLivelockSearchOverflowed =
    "in the search for livelocks, a loop keeps writing while older writes can still be read";

// For an exploration that has run out of states. Throws LimitReached.
std::optional<Path> find_livelock(Exploration& exploration);

// Whether a livelock can be entered from any state that was adopted. Throws LimitReached.
bool leads_to_livelock(Exploration& adopted, const Cycles& cycles);

// What the stored states are to a livelock.
enum class Stored : std::uint8_t {
  all,        // it goes round among them
  uncovered,  // it can be entered from one, just before a step that turns a loop
  starts,     // it can be entered from one
};

// The stored states that lie on a cycle with no progress, fair or not, or unless all are stored,
// that lead to one. Only steps that may recur count. Throws LimitReached.
KeySet states_on_cycles(Exploration& exploration, const Cycles& cycles, Stored stored);

// Of the taken edges that `counts` accepts, those that a thread could take again and again while
// taking no others. For a livelock there are usually none, and then the states need no search for
// cycles at all. With `by_values`, an edge is also ruled out if nothing in such cycles could give
// it the value that it reads.
std::vector<const Edge*> cyclic_edges(const Program& program, bool (*counts)(const Edge&),
                                      bool by_values);

// Whether every cycle among `edges` has one marked Effect::repeats.
bool cycles_all_repeat(std::vector<const Edge*> edges);

}  // namespace lockcheck::states
