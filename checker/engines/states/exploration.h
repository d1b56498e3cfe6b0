// Breadth-first search of every reachable state, on all cores.
//
// A level is done in rounds of two phases. Workers expand states and sort the successors' keys by
// shard; then each shard is given to one worker, which looks them up with no lock or atomic.
// Whole levels do not depend on the number of workers, so nothing that is reported does. In a
// cluster each rank keeps the states that it owns, and successors are sent to their owners between
// the phases.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engines/cluster/cluster.h"
#include "engines/search.h"
#include "engines/states/transfer/search_flags.h"
#include "engines/states/transfer/state_router.h"
#include "engines/states/worker.h"
#include "support/thread_pool.h"

namespace lockcheck::states {

// The first chunk that is still to be expanded.
struct Cursor {
  std::size_t level = 0;
  std::size_t chunk = 0;

  auto operator<=>(const Cursor&) const = default;
};

// What makes an exploration less than a whole search.
struct Confines {
  std::uint64_t most_states = UINT64_MAX;  // it begins no level once it has more
  std::function<bool(Bytes memory)> allows{};
};

class Exploration {
 public:
  Exploration(Program& program, const MachineOptions& machine, const SearchOptions& options,
              Confines confines = {});

  // Goes on until no state is left or a level meets the goal. If it throws LimitReached, all is as
  // the last whole round left it.
  void run(const std::function<void()>& after_round);

  // In place of run(): makes any states the first level. Members of a pool may adopt at once.
  void adopt(unsigned member, StateRef state);
  void store_adopted();

  // Takes out of the next level the states that have been covered since they were put there.
  void drop_covered();
  [[nodiscard]] bool drops_covered() const { return machine_options_.drops_covered; }

  // To resume a search, give it the states that it had, a level after another, and then its place.
  void admit(Bytes batch, std::size_t level, bool expanded);
  void resume_at(std::size_t level, std::uint64_t transitions);

  [[nodiscard]] SearchFlags flags() const;
  void add_flags(Bytes flags);
  void gather_flags();  // so that every rank has all

  [[nodiscard]] bool met_goal() const { return met_goal_before(SIZE_MAX); }
  [[nodiscard]] Cursor cursor() const { return cursor_; }
  [[nodiscard]] const Counts& counts() const { return counts_; }  // of all ranks
  [[nodiscard]] SearchStats stats() const;
  std::set<Outcome> take_outcomes();

  // For each kind found, the first level that has it.
  [[nodiscard]] const std::map<std::string, std::size_t>& found() const { return found_; }
  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }

  // The states of a level that `wanted` accepts, on any rank. It is called on all cores.
  KeySet select(std::size_t level, const std::function<bool(Worker&, Key)>& wanted);

  // Adds the states that the other ranks give.
  void gather(std::vector<Key>& keys);

  // Calls `visit` on each chunk, on all cores.
  void for_each(std::span<const Chunk> chunks,
                const std::function<void(unsigned member, const Chunk&)>& visit);

  [[nodiscard]] unsigned jobs() const { return static_cast<unsigned>(workers_.size()); }
  ThreadPool& thread_pool() { return pool_; }
  Cluster& cluster() { return cluster_; }
  NodeNumbering& numbering();
  Worker& worker(unsigned member = 0);
  [[nodiscard]] Program& program() const { return program_; }
  [[nodiscard]] const MachineOptions& machine_options() const { return machine_options_; }

  // Throws LimitReached if time is up, or if `extra_bytes` more would not fit.
  void check_limits(std::size_t extra_bytes = 0);

 private:
  struct alignas(64) Shard {
    KeySet keys;
    UncoveredStates uncovered{};  // in its place
  };

  [[nodiscard]] bool met_goal_before(std::size_t level) const;
  void begin();
  void expand_round();
  void expand_chunk(unsigned member, const Chunk& chunk);
  void send_successors(unsigned member);
  void receive_states(bool share);
  void unpack(Worker& worker, Bytes batch, bool ours_only);
  void store(bool share);
  void keep_new(Worker& worker, std::span<const Key> keys) const;
  void tally(std::size_t judged_level, std::size_t fresh_level);
  [[nodiscard]] std::size_t bytes() const;

  Program& program_;
  MachineOptions machine_options_;
  const SearchOptions& options_;
  Confines confines_;
  HashMask mask_;
  unsigned shard_bits_;
  KeyTables tables_;
  std::vector<Shard> shards_;
  std::vector<std::unique_ptr<Worker>> workers_;
  ThreadPool pool_;
  Cluster& cluster_;
  RankStats traffic_before_;
  std::optional<NodeNumbering> numbering_;
  std::optional<StateRouter> router_;

  std::vector<Level> levels_;
  std::vector<std::uint64_t> waiting_;  // by level: states not yet expanded, on all ranks
  Cursor cursor_;
  std::map<std::string, std::size_t> found_;
  Counts counts_;
  std::uint64_t resumed_ = 0;
  std::vector<RankStats> ranks_;
  SearchFlags flags_elsewhere_;
  std::size_t level_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace lockcheck::states
