// Judges a product and makes its successors, and brings a successor into the store.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engines/states/products/learned_steps.h"
#include "engines/states/products/least_memory.h"
#include "engines/states/products/product_comparer.h"
#include "engines/states/products/product_judge.h"
#include "engines/states/products/product_queue.h"
#include "engines/states/products/product_store.h"
#include "engines/states/products/renumberings.h"

namespace lockcheck::states {

// Like any ModelError in a search of products, it hands the question to single states.
class ProductsDoNotPay : public ModelError {
 public:
  ProductsDoNotPay() : ModelError("products cost more than they save") {}
};

// Products on their way to the store. Their sets still lack what silent steps lead to.
struct Candidates {
  struct Candidate {
    ProductQueue::Origin origin;
    std::uint64_t hash = 0;  // of its memory, once that is known
  };

  void clear() {
    list.clear();
    sets.clear();
    memories.clear();
  }

  std::vector<Candidate> list;
  std::vector<NodeSet> sets;        // end to end
  std::vector<std::byte> memories;  // end to end
};

// One for each OS thread.
class ProductWorker {
 public:
  ProductWorker(Program& program, const MachineOptions& options, NodeSets& sets);

  void initial(Candidates& out);

  // Adds to `found` each kind that some state of the product shows. If there is none, adds its
  // successors to `out`, each with `origin`.
  void expand(Bytes memory, std::span<const InternTable::Id> places, ProductQueue::Origin origin,
              ProductJudge::Kinds& found, Candidates& out);

  // The next two are about products of this memory.
  void load(Bytes memory);

  // Whether a candidate has a state that the stored products lack. If so it is completed. With
  // `merges` it also takes in each that differs from it in one thread's set.
  bool complete_if_new(Places stored, std::span<NodeSet> places, bool merges);

  // Adds a complete product to the stored ones, in place of any that it contains.
  void keep(Places places, std::vector<NodeSet>& stored);

  // Gives `visit` each step from a node of these sets that is `wanted`, and the memory after it,
  // which is empty if the step is silent. A node that `wanted` does not pair with itself has none.
  void list_steps(Bytes memory, Places sets, const std::function<bool(NodeId, NodeId)>& wanted,
                  const std::function<void(NodeId from, NodeId to, Bytes)>& visit);

  // The nodes need not be sorted.
  NodeSet set_of(std::span<const NodeId> nodes) { return maker_.set_of(nodes); }

  LearnedSteps& steps() { return steps_; }

 private:
  // All the steps of one thread that change memory in one way.
  struct Visible {
    LearnedSteps::ChangeId change = LearnedSteps::kSilent;
    std::vector<NodeId> targets;
  };

  // How a memory was made the least of its kind: first by the one, and then by the other.
  struct Image {
    std::size_t renumbering = Symmetry::kIdentity;
    std::size_t renaming = Symmetry::kIdentity;
  };

  void look_at(ThreadId thread, InternTable::Id set);
  void add_successor(ThreadId mover, const Visible& steps, Candidates& out);
  Image apply(const LearnedSteps::Change& change);
  Image make_least(bool threads_may_move);
  void emit(Image image, Candidates& out);
  NodeSet closed(NodeSet set);

  Program& program_;
  const Symmetry* symmetry_;
  const Renumberings* renumberings_;
  bool sorts_;
  NodeSets& sets_;
  SetMaker maker_;
  Cells cells_;
  LearnedSteps steps_;
  ProductJudge judge_;
  ProductComparer comparer_;
  std::optional<LeastMemory> least_;

  Cells::Image memory_;
  std::vector<Visible> visible_;   // by thread, and then by the rank of their change
  std::vector<std::size_t> ends_;  // by thread: where its part of visible_ ends
  std::size_t visible_count_ = 0;

  Cells::Image renumbered_;
  Cells::Image next_memory_;
  OwnLines<NodeSet> places_;
  OwnLines<NodeSet> next_places_;
};

}  // namespace lockcheck::states
