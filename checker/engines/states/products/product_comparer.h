// Compares a product with those that are stored for its memory, whichever thread is which.
#pragma once

#include <optional>
#include <vector>

#include "engines/states/products/least_memory.h"
#include "engines/states/products/product_store.h"

namespace lockcheck::states {

// One for each OS thread.
class ProductComparer {
 public:
  ProductComparer(const NodeSets& sets, SetMaker& maker, const Symmetry* symmetry,
                  std::size_t threads);

  // For threads that know who they are: the renamings that leave the memory as it is.
  void allow(LeastMemory::Renamings renamings) { renamings_ = renamings; }

  // Whether the stored products have all its states. It may miss that they do.
  bool covers(Places stored, Places product);

  // A stored product that differs from it in one thread's set alone, and has more there.
  struct Neighbour {
    std::size_t thread;
    NodeSet set;
  };
  std::optional<Neighbour> neighbour(Places stored, Places product);

  // Removes the stored products that it contains.
  void remove_within(std::vector<NodeSet>& stored, Places product);

 private:
  // How each thread's set is to stand to its counterpart in a stored product.
  enum class Relation : std::uint8_t { within, equal, around };

  // One thread that has no counterpart, and the stored set that is left for it. None: all have one.
  using Miss = std::optional<Neighbour>;

  template <Relation relation>
  static bool may_relate(const NodeSet& own, const NodeSet& stored);
  template <Relation relation>
  bool relates(const NodeSet& own, const NodeSet& stored);

  // Each gives `use` the ways to pair the threads that miss at most `most_misses`, until it
  // returns true.
  template <Relation relation, class Use>
  bool pair_up(const NodeSet* own, const NodeSet* stored, unsigned most_misses, const Use& use);
  template <Relation relation, class Use>
  bool pair_in_any_order(const NodeSet* own, const NodeSet* stored, unsigned most_misses,
                         const Use& use);
  template <Relation relation, class Use>
  bool pair_by_renaming(std::size_t renaming, const NodeSet* own, const NodeSet* stored,
                        unsigned most_misses, const Use& use);

  bool is_within(const NodeSet& part, const NodeSet& whole);
  [[nodiscard]] bool have_all_of(Places parts, NodeSet wanted) const;

  const NodeSets& sets_;
  SetMaker& maker_;
  std::size_t threads_;
  bool sorts_;
  LeastMemory::Renamings renamings_;
  std::vector<std::uint8_t> sources_;   // by renaming, then thread: who takes that thread's place
  OwnLines<std::uint64_t> candidates_;  // by thread: a bit for each stored set that may do
  RecentAnswers<bool> within_{16};
  std::vector<std::vector<NodeSet>> parts_;  // by thread
};

}  // namespace lockcheck::states
