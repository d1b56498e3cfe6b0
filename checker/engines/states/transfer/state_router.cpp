#include "engines/states/transfer/state_router.h"

#include <xxhash.h>

#include <utility>

#include "engines/states/store/hashing.h"

namespace lockcheck::states {

StateRouter::StateRouter(Cluster& cluster, NodeNumbering& numbering, unsigned members,
                         bool by_memory)
    : cluster_(cluster),
      numbering_(numbering),
      by_memory_(by_memory),
      outgoing_(members, Outgoing{std::vector<Message>(cluster.size()), {}}) {}

unsigned StateRouter::owner(StateRef state) const {
  std::uint64_t hash = by_memory_ ? XXH3_64bits(state.memory.data(), state.memory.size()) : 1;
  for (const Node* node : state.standing) hash = mix(hash + node->order);
  return static_cast<unsigned>(scale(static_cast<std::uint32_t>(hash >> 32U), cluster_.size()));
}

void StateRouter::send(unsigned member, StateRef state) {
  Outgoing& own = outgoing_[member];
  if (numbering_.covers(state.standing)) {
    numbering_.write_state(state, own.batches[owner(state)]);
  } else {
    own.held.emplace_back(state);
  }
}

std::vector<Message> StateRouter::deliver(Machine& machine, StateList& scratch) {
  // With its nodes' numbers, another of a state's renamings may be the least. Finding that one can
  // teach the program more.
  while (numbering_.share(cluster_)) {
    for (unsigned member = 0; member < outgoing_.size(); ++member) {
      for (const OwnedState& state : std::exchange(outgoing_[member].held, {})) {
        machine.load(state.ref());
        machine.copy(scratch);
        send(member, scratch[0]);
        scratch.clear();
      }
    }
  }

  std::vector<Message> messages(cluster_.size());
  for (Outgoing& own : outgoing_) {
    for (unsigned rank = 0; rank < cluster_.size(); ++rank) {
      put_bytes(messages[rank], own.batches[rank]);
      own.batches[rank].clear();
    }
  }
  return cluster_.exchange("states", std::move(messages));
}

}  // namespace lockcheck::states
