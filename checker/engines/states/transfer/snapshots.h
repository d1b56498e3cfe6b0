// Saves an exploration in a checkpoint between two rounds, and brings it back.
//
// Learned edges and expanded states are saved once. The frontier and a summary are saved each time.
// Nothing in them depends on the number of jobs or ranks, or on how states are stored.
#pragma once

#include "engines/states/exploration.h"
#include "engines/states/transfer/saved_search.h"

namespace lockcheck::states {

// With no checkpoint, it does nothing.
class Snapshots {
 public:
  Snapshots(Exploration& exploration, const SearchOptions& options, const std::string& name)
      : exploration_(exploration), saved_search_(options, name) {}

  // Before the exploration runs. Throws InputError if what was saved does not fit.
  void restore();

  void save_if_due();
  void save(Haste haste);

 private:
  void restore_record(RecordKind kind, WireReader& in);
  void save_states(RecordKind kind, std::size_t level, std::size_t first, std::size_t end);

  Exploration& exploration_;
  SavedSearch saved_search_;
  Cursor saved_;
  std::uint64_t saved_expanded_ = 0;
};

}  // namespace lockcheck::states
