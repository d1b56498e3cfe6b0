// Puts one random program to the engines in several ways, and holds each answer to a reference.
#pragma once

#include <map>
#include <string>

#include "programs/random_program.h"

namespace lockcheck::oracle {

// How many programs had each feature, so that a test can tell that it was not vacuous.
using Census = std::map<std::string, int>;

struct Agreement {
  bool too_large = false;    // for the reference, so nothing was compared
  std::string disagreement;  // empty if there is none
};

// Every engine against the enumerator.
Agreement check_small(const RandomProgram& program, Census& census);

// states, with its stale sets, against graphs with no reduction.
Agreement check_longer(const RandomProgram& program, Census& census);

// Every engine against all the states under sc or tso, or against bounded prefixes under rc11.
Agreement check_endless(const RandomProgram& program, Census& census);

// Each reading of each processor, and the verdict, against the processor's axioms.
Agreement check_on_processors(const RandomProgram& program, Census& census);

}  // namespace lockcheck::oracle
