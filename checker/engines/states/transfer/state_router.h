// Takes each state to the rank that owns it, a round's worth in one message.
#pragma once

#include <vector>

#include "engines/cluster/cluster.h"
#include "engines/states/machine.h"
#include "engines/states/transfer/node_numbering.h"

namespace lockcheck::states {

class StateRouter {
 public:
  // Without `by_memory`, states with the same nodes have the same owner.
  StateRouter(Cluster& cluster, NodeNumbering& numbering, unsigned members, bool by_memory = true);

  // For a state whose nodes all have numbers.
  [[nodiscard]] bool is_ours(StateRef state) const { return owner(state) == cluster_.rank(); }

  // Each member of the pool may call this at once.
  void send(unsigned member, StateRef state);

  // Gives what each rank has sent to this one: batches, each a run of NodeNumbering::write_state.
  std::vector<Message> deliver(Machine& machine, StateList& scratch);

 private:
  struct alignas(128) Outgoing {
    std::vector<Message> batches;  // by rank
    std::vector<OwnedState> held;  // until their nodes have numbers
  };

  [[nodiscard]] unsigned owner(StateRef state) const;

  Cluster& cluster_;
  NodeNumbering& numbering_;
  bool by_memory_;
  std::vector<Outgoing> outgoing_;
};

}  // namespace lockcheck::states
