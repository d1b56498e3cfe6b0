// Symmetry over numbered things, such as buffers and pages, in a search of products. One memory
// stands for all that differ only in the numbers.
//
// Claim: this loses no violation. Why: as in symmetry.h, a renumbering that maps each step to a
// step, and each state to one that is judged alike, maps each run to a run. It need not leave the
// first state as it is. A state that is kept is then a renumbering of one that can be reached, and
// so leads to a violation only if that one does. The source's word is never taken for any of this:
// Renumberings checks that like locations take each other's places, verify_images() checks each
// step, and the Judge each idle and end check. If one fails, verdict/attempts.cpp searches again
// without. A trace is found among states that are not renumbered.
//
// Off with --no-reduction renumbering. Guarded by "renumbering changes no verdict and no trace of a
// random program" (tests/states).
#pragma once

#include <span>
#include <vector>

#include "memory/cells.h"

namespace lockcheck::states {

class Renumberings {
 public:
  // Throws Asymmetric.
  explicit Renumberings(const Layout& layout);

  // The first changes nothing.
  [[nodiscard]] std::span<const Renaming> all() const { return all_; }
  // Every other is made of these.
  [[nodiscard]] std::span<const Renaming> generators() const { return generators_; }

  // The first that makes a memory the least of its kind.
  [[nodiscard]] std::size_t find_least(const Cells::Image& memory) const;

 private:
  // One byte of a memory.
  struct Target {
    std::uint32_t offset;
    std::uint32_t table;  // where its series begins in tables_
  };

  void add_target(const Cells& cells, LocationId location, unsigned byte, std::size_t table);
  [[nodiscard]] std::uint8_t byte_after(const Cells::Image& memory, std::size_t target,
                                        std::size_t renumbering) const {
    const auto old = static_cast<std::size_t>(memory[sources_[target * all_.size() + renumbering]]);
    return tables_[targets_[target].table + old * all_.size() + renumbering];
  }

  std::vector<Renaming> all_;
  std::vector<Renaming> generators_;
  std::vector<Target> targets_;         // the most telling first
  std::vector<std::uint32_t> sources_;  // by target and renumbering: the byte that moves there
  std::vector<std::uint8_t> tables_;  // by series, byte and renumbering. The last is for no series
};

inline std::span<const Renaming> all_of(const Renumberings* renumberings) {
  return renumberings != nullptr ? renumberings->all() : std::span<const Renaming>();
}

}  // namespace lockcheck::states
