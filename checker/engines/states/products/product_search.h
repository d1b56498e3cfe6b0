// Under sc, a search that stores a set of nodes for each thread in place of one node.
//
// A step is *silent* if it leaves memory as it was: a look-up, a load, a failed compare-exchange, a
// turn of a spin, a choice. No other thread can tell whether it has been made. A *product* is one
// memory and a set of nodes for each thread, and stands for every state that takes one node from
// each set. Each set has all that its silent steps lead to. A successor is made by one thread's
// steps that all change memory in the same way.
//
// Claim: the products hold exactly the states that a search of single states reaches. Why: threads
// make silent steps with no regard to each other, so every state of a product is reachable if those
// of its parent are. And each step from a state of a product leads into that product, if it is
// silent, and otherwise into a successor. A product is left out only if all its states are in
// products that are kept, and one that is kept is passed over only for one that contains it. Two
// that differ in one set alone are merged, which adds no state. This is the subset construction
// with antichains (De Wulf et al., 2006), for each thread apart.
//
// It only says whether something is wrong. states.cpp then finds the trace among single states.
//
// Off with --no-reduction node-sets. Guarded by "both engines agree with the enumerator on small
// random programs" and "products hold exactly the states of the plain search" (tests/oracle).
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engines/cluster/cluster.h"
#include "engines/search.h"
#include "engines/states/products/product_queue.h"
#include "engines/states/products/product_worker.h"
#include "engines/states/transfer/node_numbering.h"
#include "support/thread_pool.h"

namespace lockcheck::states {

// What is kept depends on the order in which products come, so that order is fixed. Memories are
// dealt to 64 *shards* by their hash. In a round each shard expands some of its products, and then
// each takes in the successors that fall to it, in the order of their parents. Jobs and ranks only
// share out the shards, and so change no count.
class ProductSearch {
 public:
  // A search for a route goes by depth, and merges no products, so that each has one parent.
  enum class Purpose : std::uint8_t { verdict, route };

  ProductSearch(Program& program, const MachineOptions& machine, const SearchOptions& options,
                Purpose purpose);

  // Goes on until no product is left, or one shows a violation. Throws ModelError or LimitReached.
  void run(const std::function<void()>& after_round);

  // The kinds that the first such product shows.
  [[nodiscard]] const ProductJudge::Kinds& found() const { return found_; }

  // The memories on the way to it.
  std::vector<Message> route();

  // Calls `visit` on each of this rank's memories with its products, on all cores.
  void for_each(const std::function<void(unsigned member, MemoryId, Places)>& visit);
  [[nodiscard]] Bytes memory(MemoryId memory) const { return memories_[memory]; }
  [[nodiscard]] MemoryId memory_limit() const { return store_.memory_limit(); }

  // Gives `visit` each step from a node of these sets that is `wanted`, and the memory after it.
  void list_steps(unsigned member, MemoryId memory, Places sets,
                  const std::function<bool(NodeId from, NodeId to)>& wanted,
                  const std::function<void(NodeId from, NodeId to, MemoryId)>& visit);

  // An even sample of this rank's products.
  void sample(std::uint64_t most,
              const std::function<void(Bytes memory, std::span<const InternTable::Id>)>& visit);

  // A checkpoint holds each product once, and each time how far each shard has got. The first two
  // write this rank's part. The others take any rank's, and throw Malformed.
  Message write_new_products(std::size_t most);  // empty if there are none
  [[nodiscard]] Message write_progress() const;
  void read_products(Bytes products);
  void read_progress(Bytes progress);
  void resume();

  // So that every rank knows each edge that any has taken.
  void share_edges();

  // How many all ranks together have learned.
  std::size_t edges();

  // Whether it stands between two rounds, and so can be saved.
  [[nodiscard]] bool is_whole() const { return whole_; }
  [[nodiscard]] std::uint64_t rounds() const { return rounds_; }  // in this process
  [[nodiscard]] SearchStats stats() const;
  [[nodiscard]] const NodeSets& sets() const { return sets_; }
  [[nodiscard]] unsigned jobs() const { return static_cast<unsigned>(members_.size()); }
  [[nodiscard]] Program& program() const { return program_; }
  [[nodiscard]] const MachineOptions& machine_options() const { return machine_options_; }
  LearnedSteps& steps(unsigned member) { return own(member).worker.steps(); }
  Cluster& cluster() { return cluster_; }
  ThreadPool& thread_pool() { return pool_; }
  NodeNumbering& numbering();

  // Throws LimitReached if time is up, or if `extra_bytes` more would not fit.
  void check_limits(std::size_t extra_bytes = 0);

 private:
  using Number = ProductQueue::Number;
  static constexpr std::uint32_t kShards = 64;
  static constexpr std::uint64_t kFirstCredit = 1 << 20;

  struct alignas(128) Member {
    Member(Program& program, const MachineOptions& options, NodeSets& sets)
        : worker(program, options, sets) {}

    ProductWorker worker;
    InternTable::Cursor cursor;
    std::vector<MemoryId> memories;
    std::vector<NodeSet> places;
    std::size_t stored_bytes = 0;
  };

  struct Arrival {
    const Candidates* from;
    std::size_t at;
  };
  struct alignas(128) Shard {
    ProductQueue queue;
    std::uint64_t transitions = 0;
    std::uint64_t credit = kFirstCredit;  // see charge()
    Number saved = 0;

    // Of this round.
    Candidates successors{};
    std::vector<Arrival> arrivals{};
    ProductJudge::Kinds found{};
    Number found_in = 0;
  };

  struct Tally {
    std::uint64_t waiting = 0;
    std::uint64_t transitions = 0;
    std::uint64_t depth = 0;
    RankStats stats;
  };

  static std::uint32_t shard_of(std::uint64_t hash) { return hash % kShards; }
  static std::uint32_t name_of(std::uint32_t shard, Number product) {
    return product * kShards + shard;
  }
  [[nodiscard]] unsigned owner_of(std::uint32_t shard) const { return shard % cluster_.size(); }
  [[nodiscard]] bool is_ours(std::uint32_t shard) const {
    return owner_of(shard) == cluster_.rank();
  }
  [[nodiscard]] Bytes memory_of(const Candidates& candidates, std::size_t at) const {
    return Bytes(candidates.memories).subspan(at * memory_size_, memory_size_);
  }
  [[nodiscard]] Places places_of(const Candidates& candidates, std::size_t at) const {
    return Places(candidates.sets).subspan(at * threads_, threads_);
  }

  Member& own(unsigned member);
  void for_each_shard(std::uint64_t work, const std::function<void(Member&, std::uint32_t)>& visit);
  void expand(Member& member, std::uint32_t shard, std::span<const Number> products);
  void hash_memories(Candidates& candidates) const;
  void store_successors();
  void store_arrivals(Member& member, Shard& shard);
  void charge(Shard& shard, Places stored, Places places) const;
  void keep(Member& member, Shard& shard, MemoryId memory, ProductQueue::Origin origin,
            Places places);
  [[nodiscard]] Tally total() const;
  [[nodiscard]] std::size_t bytes() const;

  // product_transfer.cpp
  void write_product(ProductQueue::Origin origin, Bytes memory,
                     std::span<const InternTable::Id> sets, Message& out) const;
  void read_product(WireReader& in, Candidates& out);
  void exchange_successors();
  bool share_found();
  void tally();

  Program& program_;
  MachineOptions machine_options_;
  const SearchOptions& options_;
  Purpose purpose_;
  std::size_t threads_;
  std::size_t memory_size_;
  HashMask mask_;
  InternTable memories_;
  NodeSets sets_;
  ProductStore store_;
  std::vector<Shard> shards_;
  std::vector<std::unique_ptr<Member>> members_;
  ThreadPool pool_;
  Cluster& cluster_;
  RankStats traffic_before_;
  std::optional<NodeNumbering> numbering_;

  bool whole_ = false;
  std::uint64_t rounds_ = 0;
  ProductJudge::Kinds found_;
  std::uint32_t found_in_ = 0;  // as name_of() gives it
  std::uint64_t resumed_ = 0;
  std::size_t peak_bytes_ = 0;
  std::vector<Tally> ranks_;
};

}  // namespace lockcheck::states
