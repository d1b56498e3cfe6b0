// Which searches are made, and in what order, until one settles the question.
#pragma once

#include <string>
#include <vector>

#include "engines/search.h"
#include "program/program.h"

namespace lockcheck {

struct AttemptMade {
  Attempt attempt;
  std::string why;  // empty for the first
};

// The result of the last attempt that counts, with the violations of those before it.
struct Attempted : SearchResult {
  Engine engine = Engine::states;                // the one that it is from
  MemoryModel searched_under = MemoryModel::sc;  // may be a neighbour of the one asked about
  std::vector<AttemptMade> attempts;
  bool holds_on_every_processor = false;  // if it verifies, for the same program
};

// Which attempts may follow the first.
enum class Persistence : std::uint8_t { after_wrong_guesses, with_states, by_all_means };

// Throws ModelError.
Attempted make_attempts(Program& program, Engine asked, const SearchOptions& options,
                        Persistence persistence = Persistence::by_all_means);

// What sets an attempt apart from others of its engine: "exact views, no symmetry". May be empty.
std::string method_of(const Attempt& attempt);

}  // namespace lockcheck
