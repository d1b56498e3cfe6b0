// One search's records in a checkpoint. Every rank makes the same calls, and rank 0 has the file.
#pragma once

#include <functional>
#include <string>

#include "engines/checkpoint/checkpoint.h"
#include "engines/cluster/cluster.h"
#include "engines/states/machine.h"
#include "engines/states/transfer/node_numbering.h"

namespace lockcheck::states {

// A record's first byte.
enum class RecordKind : std::uint8_t { edges, expanded, waiting, summary, products };

enum class Haste : std::uint8_t { when_due, now };

// What tells a search from the others in its file. `method` is empty for a search that version 1
// of the format could hold.
std::string name_of_search(const SearchOptions& options, const MachineOptions& machine,
                           std::string_view method);

bool is_saved(const SearchOptions& options, const std::string& name);

class SavedSearch {
 public:
  SavedSearch(const SearchOptions& options, const std::string& name);

  // If not, nothing else may be called.
  [[nodiscard]] bool is_active() const { return active_; }

  // Learns the saved edges, and gives `read` each other record. The last is the summary. Throws
  // InputError if they do not fit.
  void restore(NodeNumbering& numbering, const std::function<void(RecordKind, WireReader&)>& read);

  bool is_due();

  // A save begins with the edges that are new, and ends with its summary.
  void begin_save(const NodeNumbering& numbering);
  void add_from_all(Life life, const std::vector<Message>& compressed);
  void end_save(const Message& summary, Haste haste);

 private:
  [[noreturn]] void refuse(const std::string& why);
  Message next_record();

  Cluster& cluster_;
  Checkpoint* checkpoint_;
  bool active_;
  std::size_t saved_edges_ = 0;
};

// Runs a search from where `snapshots` left it. It is saved from time to time, and when it ends or
// meets a limit.
template <class Search, class Snapshots>
void run_and_save(Search& search, Snapshots&& snapshots) {
  snapshots.restore();
  try {
    search.cluster().together([&] { search.run([&] { snapshots.save_if_due(); }); });
  } catch (const LimitReached&) {
    snapshots.save(Haste::now);
    throw;
  }
  snapshots.save(Haste::when_due);
}

}  // namespace lockcheck::states
