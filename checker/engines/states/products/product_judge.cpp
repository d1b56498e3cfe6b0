#include "engines/states/products/product_judge.h"

#include <algorithm>

namespace lockcheck::states {

ProductJudge::ProductJudge(Program& program, const MachineOptions& options,
                           const LearnedSteps& steps)
    : program_(program),
      steps_(steps),
      machine_(make_machine(program, options)),
      judge_(program, options),
      accesses_(program.layout().locations.size()),
      resting_(program.layout().threads.size()),
      standing_(resting_.size()) {}

void ProductJudge::begin() {
  for (const LocationId location : accessed_) accesses_[location] = {};
  accessed_.clear();
  std::ranges::fill(resting_, Resting{});
  failures_.clear();
  races_ = false;
}

// Any node of one thread goes with any of another. If their runs of plain accesses conflict, the
// two can be brought to the first conflict, so there is a race. If no runs do, each may be one
// step: see plain runs, in machine.cpp.
void ProductJudge::see_exposures(ThreadId thread, const LearnedSteps::Leaf& leaf) {
  const Threads own = Threads{1} << thread;
  for (const auto [location, plain, writes] : steps_.exposures(leaf)) {
    Accesses& seen = accesses_[location];
    if (seen.all == 0) accessed_.push_back(location);
    const Threads if_writing = plain ? seen.all : seen.plain;
    const Threads if_reading = plain ? seen.writing : seen.plain_writing;
    races_ |= ((writes ? if_writing : if_reading) & ~own) != 0;
    seen.all |= own;
    if (plain) seen.plain |= own;
    if (writes) seen.writing |= own;
    if (plain && writes) seen.plain_writing |= own;
  }
}

void ProductJudge::see_at_rest(ThreadId thread, NodeId node, const LearnedSteps::Leaf& leaf) {
  const Node* const at = &program_.node(node);
  if (leaf.kind == OpKind::fail) {
    failures_.push_back(at);
  } else if (leaf.kind == OpKind::idle) {
    resting_[thread].idle = at;
  } else if (leaf.kind == OpKind::done || leaf.may_rest) {
    resting_[thread].finished = at;
  } else {
    resting_[thread].waiting = at;
  }
}

// Whether a state at rest is a hang, and which checks it gets, depends only on the sorts of its
// nodes. So three states stand for all: one with as many threads waiting as can be, one with as
// many idle, and one with all finished. Which kind a hang is called may depend on more.
void ProductJudge::end(Bytes memory, Kinds& found) {
  if (races_) found.emplace(kDataRace);
  for (const Node* failure : failures_) found.emplace(failure->failure.kind);
  for (const auto preferred : {&Resting::waiting, &Resting::idle, &Resting::finished}) {
    judge_state(preferred, memory, found);
  }
}

void ProductJudge::judge_state(const Node* Resting::*preferred, Bytes memory, Kinds& found) {
  bool any_preferred = false;
  for (std::size_t thread = 0; thread < resting_.size(); ++thread) {
    const Node* const best = resting_[thread].*preferred;
    any_preferred |= best != nullptr;
    standing_[thread] = best != nullptr ? best : resting_[thread].finished;
    if (standing_[thread] == nullptr) return;
  }
  if (!any_preferred) return;
  machine_->load({standing_, memory});
  for (const std::string_view kind : judge_(standing_, *machine_).kinds) found.emplace(kind);
}

}  // namespace lockcheck::states
