// A permutation of threads or of numbered things, and what it does to locations and to values.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "program/layout.h"

namespace lockcheck {

class Renaming {
 public:
  Renaming(const Layout& layout, std::vector<ThreadId> threads);
  Renaming(const Layout& layout, Permutation renumbering);

  [[nodiscard]] ThreadId thread(ThreadId thread) const { return threads_[thread]; }
  [[nodiscard]] LocationId location(LocationId location) const { return locations_[location]; }

  // What a value of `location` becomes.
  [[nodiscard]] Value value(LocationId location, Value value) const {
    return identity_bytes_[location] == 0 ? value : renamed(identity_bytes_[location], value);
  }

  [[nodiscard]] Value number(std::size_t series, Value number) const {
    return series < numbers_.size() && number < numbers_[series].size() ? numbers_[series][number]
                                                                        : number;
  }

  // The locations that move, or whose values may change.
  [[nodiscard]] std::span<const LocationId> affected() const { return affected_; }

  [[nodiscard]] std::vector<Value> values(std::span<const Value> by_location) const;

 private:
  static constexpr unsigned kWholeValue = 0x100;  // in place of identity bytes: Layout::identities
  static constexpr unsigned kNumber = 0x200;      // the same, plus 8 times a series and its byte
  struct Move {
    Value from;
    Value to;
    Value span;
  };

  [[nodiscard]] Value renamed(unsigned identity_bytes, Value value) const;

  std::vector<ThreadId> threads_;
  std::vector<LocationId> locations_;
  std::vector<std::uint32_t> identity_bytes_;
  std::vector<std::vector<std::uint8_t>> numbers_;
  std::vector<Move> moves_;
  std::vector<LocationId> affected_;
};

}  // namespace lockcheck
