// Renames threads that know who they are, so that a memory is the least of its kind.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engines/states/products/learned_steps.h"
#include "engines/states/symmetry.h"
#include "memory/cells.h"

namespace lockcheck::states {

// One for each OS thread. Few locations say anything of threads, and those have few values between
// them, so the answers are remembered.
class LeastMemory {
 public:
  using Renamings = std::span<const std::uint16_t>;  // of Symmetry::renamings()

  LeastMemory(const Layout& layout, const Symmetry& symmetry);

  // Gives each renaming that has that result. It lasts until the next call.
  Renamings make_least(Cells::Image& memory);

  // A change that misses these leaves a memory the least.
  [[nodiscard]] bool is_affected_by(const LearnedSteps::Change& change) const;

 private:
  struct Answer {
    std::string least;
    std::vector<std::uint16_t> renamings;
  };
  struct Run {
    std::size_t offset;
    std::size_t size;
  };

  void gather(const Cells::Image& memory, std::string& out) const;
  Answer try_all(const Cells::Image& memory);

  const Symmetry& symmetry_;
  Cells cells_;
  std::vector<bool> affected_;  // by location
  std::vector<Run> runs_;       // the bytes of those
  std::string key_;
  Cells::Image renamed_;
  std::unordered_map<std::string, Answer> answers_;
};

}  // namespace lockcheck::states
