// What the workers of one search share: work to hand over, and findings.
//
// A place in the search is named by the moves that lead to it, and one worker would reach places
// in the order of those names. Keeping the finding with the least name makes the result the same
// for any number of workers.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engines/graphs/plan.h"
#include "engines/search.h"

namespace lockcheck::graphs {

using Path = std::vector<std::uint32_t>;

class SharedSearch {
 public:
  SharedSearch(const SearchOptions& options, const Plan& plan);

  // The root of a subtree to search. It waits for one, and gives none once the search is over.
  std::optional<Path> take();
  void finished_subtree();

  [[nodiscard]] bool wants_work() const { return wanted_.load(std::memory_order_relaxed); }
  void give(Path path);

  // Each of these four leaves nothing after `path` to be searched, the first if it meets the goal.
  bool found(const Path& path, Counterexample violation);
  void found_endless(const Path& path, std::string reason);
  void found_writer(const Path& path, ThreadId observer);
  void failed(const Path& path, std::exception_ptr error);

  void found(const Path& path, const LoadBufferingRace& race);
  void cut(std::string reason);
  [[nodiscard]] bool over_memory(std::uint64_t bytes) const {
    return options_.max_bytes && bytes > *options_.max_bytes;
  }
  void note_overtaken_turn();
  void add_outcomes(std::set<Outcome>& outcomes);

  // Adds what a worker has done since it last called. False if it should leave its subtree.
  // `shared_bytes` is all that is held for the workers in common.
  bool check_in(const Path& path, const SearchStats& more, std::int64_t more_bytes,
                std::uint64_t shared_bytes);

  // For when the workers have ended. It throws what ended the search, if anything did.
  SearchResult result();

 private:
  // The least place at which the search is to end.
  struct End {
    std::optional<Path> path;
    std::string endless{};
    std::optional<ThreadId> writer{};
    std::exception_ptr error{};
  };

  void end_at(End end);
  [[nodiscard]] bool past_end(const Path& path) const { return end_.path && path > *end_.path; }
  [[nodiscard]] bool is_spent() const {
    return plan_.most_steps && result_.stats.transitions > *plan_.most_steps;
  }
  void update_wanted();

  const SearchOptions& options_;
  const Plan& plan_;
  alignas(64) std::atomic<bool> wanted_ = false;

  alignas(64) std::mutex mutex_;
  std::condition_variable changed_;
  std::set<Path> waiting_{Path{}};
  unsigned busy_ = 0;
  End end_;
  std::map<std::string, std::pair<Path, Counterexample>> violations_;
  std::optional<std::pair<Path, LoadBufferingRace>> load_buffering_;

  std::int64_t bytes_ = 0;
  std::chrono::steady_clock::time_point next_progress_;
  SearchResult result_;
};

}  // namespace lockcheck::graphs
