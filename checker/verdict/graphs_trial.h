// Under rc11 either engine may be far the quicker. So `auto` begins with `states`, and now and then
// gives `graphs` a share of the work done so far, to see whether it would verify.
//
// A trial decides nothing but which engine goes on. Its shares are counted in steps, and it learns
// a program of its own, so the choice does not depend on timing or on the number of jobs.
#pragma once

#include <cstdint>
#include <memory>

#include "engines/search.h"
#include "program/program.h"

namespace lockcheck {

class GraphsTrial {
 public:
  GraphsTrial(Program& program, SearchOptions options);

  // For when `states` is between two rounds, and has made this many transitions.
  bool would_verify(std::uint64_t transitions);

 private:
  bool verifies_within(std::uint64_t steps);

  Program& program_;
  SearchOptions options_;
  std::unique_ptr<Program> own_program_;
  std::uint64_t next_trial_;
};

}  // namespace lockcheck
