// The way in to the engines. Several processes may share a search: they all make these calls, in
// the same order, and all get the same answers and the same exceptions.
#pragma once

#include <functional>

#include "engines/search.h"
#include "program/program.h"

namespace lockcheck {

// Starts to learn the source's threads, and hands them to `use`, which may call the rest.
void with_program(Source& source, const Guesses& guesses, const SearchOptions& options,
                  const std::function<void(Program&)>& use);

// Makes one attempt, with the attempt's memory model. Throws ModelError.
SearchResult search(Program& program, SearchOptions options, const Attempt& attempt);

// Whether any thread has been seen to stand at such an operation.
bool has_operation(const Program& program, const SearchOptions& options,
                   const std::function<bool(const Op&)>& wanted);

// Whether the source's checks of that moment have run since the last attempt began.
bool has_checked(const Program& program, const SearchOptions& options, Moment moment);

bool on_any_rank(const SearchOptions& options, bool holds);

// A checkpoint keeps the lessons of each revision of a source, so that a search resumes on the
// layout that it was saved with. See SourceOutdated.
std::optional<std::string> saved_lessons(const SearchOptions& options, unsigned revision);
void save_lessons(const SearchOptions& options, unsigned revision, const std::string& lessons);

// See Program::audit.
void audit(Program& program, const SearchOptions& options);

// The engines themselves, which search() chooses among.

// Explicit-state search with a visited set. Under rc11 it treats seq_cst accesses as release and
// acquire, so even with exact views it may leave a violation `unconfirmed`.
SearchResult search_states(Program& program, const SearchOptions& options, const Attempt& attempt);

// Optimal partial-order reduction over execution graphs, after Kokologiannakis, Marmanis, Gladstein
// and Vafeiadis, "Truly Stateless, Optimal Dynamic Partial Order Reduction", POPL 2022. It visits
// each execution that the memory model's axioms allow once, and keeps none. stats.executions counts
// those that nothing can extend, less those in which a thread waits or spins on a stale value.
// stats.transitions counts events added.
SearchResult search_graphs(Program& program, const SearchOptions& options, const Attempt& attempt);

// Random runs, for sizes that no search can finish, so its result is always incomplete. It goes on
// until one meets the goal or the deadline passes; with no deadline, it makes a fixed number. A
// seed finds the same run with any number of jobs.
SearchResult search_random(Program& program, const SearchOptions& options);

}  // namespace lockcheck
