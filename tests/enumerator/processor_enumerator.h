// The reference for Arm and POWER, on which a read may come before the write that it reads. As
// herd7 does, it runs each thread alone with every value that a location might hold, and then asks
// the axioms about each way to put the runs together.
#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "program/counterexample.h"
#include "program/source.h"

namespace lockcheck::oracle {

// With `most`, a write depends on a read if any other value changes the write or the way to it.
// That is never more than the compiled code has. With `fewest` it must change the value that is
// written, and be in the execution. That is never more than the validator finds.
enum class Dependencies : std::uint8_t { most, fewest };

struct ProcessorBehaviours {
  std::set<Outcome> outcomes;
  std::set<Outcome> by_load_buffering;  // those that need a cycle in program order and reads-from
  bool race = false;
  bool hang = false;     // each thread has ended or waits for ever, and one waits
  bool partial = false;  // a loop that writes was cut
};

// Nothing if it takes more than `most_steps`. No thread may fail, or rest.
std::optional<ProcessorBehaviours> enumerate_on(MemoryModel processor, Source& source,
                                                Dependencies dependencies,
                                                std::uint64_t most_steps = 100'000'000);

}  // namespace lockcheck::oracle
