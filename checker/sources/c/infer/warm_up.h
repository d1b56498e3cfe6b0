// Random runs before a search, so that most facts are known and the search seldom starts again.
// They decide nothing else. The same facts and the same calls give the same runs.
//
// What is left to learn lies in rare corners, such as two waiters on one queue. So most runs begin
// as an earlier one did, up to a step that no run had made before, and go on at random from there.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <random>
#include <vector>

#include "sources/c/infer/liveness.h"
#include "sources/c/infer/sharing.h"

namespace lockcheck::c {

class WarmUp {
 public:
  // It goes on until it has long learned nothing, or has made many operations. Each call is more
  // patient than the last, since the search that it follows has shown that there was more to learn.
  void run(World& world, Sharing& sharing, Liveness& liveness, const Source& limits);

 private:
  class RandomRun;

  // Who made an operation, and what it chose if that was a choice.
  struct Turn {
    std::uint16_t process;
    std::uint16_t choice;
  };

  // The first turns of a run. The last of them was new.
  struct Opening {
    std::size_t first;  // in turns_
    std::size_t length;
    unsigned uses = 0;
  };

  std::span<const Turn> pick_opening();

  unsigned calls_ = 0;
  std::mt19937_64 random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): runs must repeat
  llvm::DenseSet<std::uint64_t> steps_made_;  // hashes
  std::vector<Turn> turns_;
  std::vector<Opening> openings_;
};

}  // namespace lockcheck::c
