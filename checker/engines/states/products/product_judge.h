// What is wrong with any state of a product, found without listing the states.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engines/states/judge.h"
#include "engines/states/products/learned_steps.h"

namespace lockcheck::states {

// One for each OS thread.
class ProductJudge {
 public:
  using Kinds = std::set<std::string, std::less<>>;

  ProductJudge(Program& program, const MachineOptions& options, const LearnedSteps& steps);

  // To judge a product, begin, show it each node of each thread, and end.
  void begin();
  void see(ThreadId thread, NodeId node, const LearnedSteps::Leaf& leaf) {
    if (leaf.exposures != 0) see_exposures(thread, leaf);
    if (leaf.steps == 0 || leaf.kind == OpKind::idle) see_at_rest(thread, node, leaf);
  }
  void end(Bytes memory, Kinds& found);

 private:
  using Threads = std::uint64_t;  // a bit for each

  struct Accesses {
    Threads all = 0;
    Threads plain = 0;
    Threads writing = 0;
    Threads plain_writing = 0;
  };

  // A node of each sort that the thread has.
  struct Resting {
    const Node* idle = nullptr;
    const Node* finished = nullptr;  // done, or blocked where it may rest
    const Node* waiting = nullptr;
  };

  void see_exposures(ThreadId thread, const LearnedSteps::Leaf& leaf);
  void see_at_rest(ThreadId thread, NodeId node, const LearnedSteps::Leaf& leaf);
  void judge_state(const Node* Resting::*preferred, Bytes memory, Kinds& found);

  Program& program_;
  const LearnedSteps& steps_;
  std::unique_ptr<Machine> machine_;
  Judge judge_;

  std::vector<Accesses> accesses_;  // by location
  std::vector<LocationId> accessed_;
  std::vector<Resting> resting_;  // by thread
  std::vector<const Node*> failures_;
  std::vector<const Node*> standing_;
  bool races_ = false;
};

}  // namespace lockcheck::states
