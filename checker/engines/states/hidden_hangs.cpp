// Following every stored state to see who can get out would cost more than the search did. So only
// *low* states are followed: those with empty store buffers, in which each thread is idle, done,
// blocked or on a cycle of its own that avoids `idle`, and in which no thread that is not idle has
// a step with fresh reads that brings it nearer to getting out.
//
// Claim: every closed set has a stored state that is low. Why: start in the set, and let each
// thread finish its fused step, which gives a stored state (see machine.cpp). From there take only
// steps of threads that are not idle, with fresh reads, and drain each buffer at once. That never
// leaves the set. It can go on until it is in a smaller set that is closed under such steps. There
// each thread that moves at all is on a cycle that avoids `idle`, and the others are idle, done or
// blocked. Of those states, one with the least sum of distances is low. Renaming threads changes no
// distance, so symmetry keeps it low.
//
// Off with --no-reduce, which follows every state. Guarded by "the engines agree with every
// interleaving of endless random programs" (tests/oracle).
#include "engines/states/hidden_hangs.h"

#include <algorithm>
#include <limits>
#include <map>
#include <memory>

#include "engines/hang.h"
#include "engines/states/livelock/livelock.h"

namespace lockcheck::states {
namespace {

// By node: the fewest taken edges to where its thread gets out.
std::vector<std::uint32_t> distances_to_getting_out(const Program& program) {
  constexpr std::uint32_t kNever = std::numeric_limits<std::uint32_t>::max() / kMaxThreads;
  std::vector<std::uint32_t> distances(program.node_count(), kNever);
  std::vector<std::vector<NodeId>> sources(program.node_count());
  std::vector<NodeId> queue;
  const auto reach = [&](NodeId node, std::uint32_t distance) {
    if (distances[node] != kNever) return;
    distances[node] = distance;
    queue.push_back(node);
  };
  for (NodeId id = 0; id < program.node_count(); ++id) {
    if (is_out(program.node(id).op)) reach(id, 0);
  }
  for (const Edge& edge : program.edges()) {
    if (edge.from == nullptr || !edge.taken) continue;
    sources[edge.next->id].push_back(edge.from->id);
    if (edge.effect.progress) reach(edge.from->id, 1);
  }
  for (std::size_t at = 0; at < queue.size();) {
    const NodeId node = queue[at++];
    for (const NodeId source : sources[node]) reach(source, distances[node] + 1);
  }
  return distances;
}

class LowStates {
 public:
  explicit LowStates(Exploration& exploration)
      : exploration_(exploration),
        narrows_(exploration.machine_options().fuse),
        ways_(exploration.program(), narrows_),
        machines_(exploration.jobs()) {}

  // By level, from every rank.
  std::vector<Key> in(std::size_t level) {
    std::vector<std::vector<Key>> found(machines_.size());
    exploration_.for_each(exploration_.levels()[level], [&](unsigned member, const Chunk& chunk) {
      for (const Key key : chunk) {
        if (is_low(member, key)) found[member].push_back(key);
      }
    });
    std::vector<Key> all;
    for (const std::vector<Key>& each : found) all.insert(all.end(), each.begin(), each.end());
    exploration_.gather(all);
    return all;
  }

 private:
  bool is_low(unsigned member, Key key) {
    Worker& worker = exploration_.worker(member);
    const StateRef state = worker.keys.state_of(key);
    bool all_out = true;
    for (const Node* node : state.standing) {
      if (narrows_ && !ways_.may_be_low(*node)) return false;
      all_out &= is_out(node->op);
    }
    if (all_out) return false;

    if (!machines_[member]) {
      MachineOptions options = exploration_.machine_options();
      options.symmetry = nullptr;
      options.record_moves = true;
      machines_[member] = make_machine(exploration_.program(), options);
    }
    Machine& machine = *machines_[member];
    machine.load(state);
    for (ThreadId thread = 0; thread < state.standing.size(); ++thread) {
      if (machine.buffered(thread)) return false;
      const Node& node = *state.standing[thread];
      if (!narrows_ || node.op.kind >= OpKind::idle || machine.blocked(thread)) continue;
      if (!ways_.is_on_cycle(node) || can_come_nearer(machine, thread, node, worker.successors))
        return false;
    }
    return !worker.judge(state.standing, machine).ends_path;
  }

  bool can_come_nearer(Machine& machine, ThreadId thread, const Node& node, StateList& next) const {
    next.clear();
    machine.expand(thread, next);
    for (std::size_t at = 0; at < next.size(); ++at) {
      const NodeId reached = next[at].standing[thread]->id;
      const bool fresh =
          std::ranges::all_of(next.moves(at), [](Move move) { return move.age == 0; });
      if (fresh && ways_.is_nearer(reached, node.id)) return true;
    }
    return false;
  }

  Exploration& exploration_;
  bool narrows_;
  WaysOut ways_;
  std::vector<std::unique_ptr<Machine>> machines_;  // by member
};

}  // namespace

WaysOut::WaysOut(const Program& program, bool by_values)
    : distances_(distances_to_getting_out(program)), on_cycle_(distances_.size()) {
  const auto leaves_no_idle = [](const Edge& edge) { return edge.from->op.kind != OpKind::idle; };
  for (const Edge* edge : cyclic_edges(program, leaves_no_idle, by_values))
    on_cycle_[edge->from->id] = true;
}

bool has_endless_worker(const Program& program) {
  return std::ranges::any_of(cyclic_edges(
                                 program, [](const Edge&) { return true; }, false),
                             [](const Edge* edge) { return edge->effect.progress; });
}

void find_hidden_hangs(Exploration& exploration,
                       const std::function<bool(std::string_view)>& wanted,
                       const std::function<void(std::string_view, Path)>& report) {
  LowStates low(exploration);
  HangSearch search(exploration.program(),
                    [&](const HangSearch& so_far) { exploration.check_limits(so_far.bytes()); });
  Worker& worker = exploration.worker();
  std::set<std::string_view> left = {kDeadlock, kLostWakeup, kLivelock};
  for (std::size_t level = 0; level < exploration.levels().size(); ++level) {
    if (std::ranges::none_of(left, wanted)) return;
    exploration.check_limits(search.bytes());
    std::map<std::string_view, std::vector<Key>> hangs;
    for (const Key key : low.in(level)) {
      const StateRef state = worker.keys.state_of(key);
      worker.machine->load(state);
      const auto kind = search.judge(
          state.standing, [&](LocationId location) { return worker.machine->newest(location); });
      if (kind) hangs[*kind].push_back(key);
    }
    for (const auto& [kind, keys] : hangs) {
      if (left.erase(kind) == 0 || !wanted(kind)) continue;
      KeySet targets{HashMask(64)};
      targets.reserve(keys.size());
      for (const Key key : keys) targets.insert(key);
      Path path = shortest_path(exploration, level, std::move(targets));
      path.others_go_on = true;
      report(kind, std::move(path));
    }
  }
}

}  // namespace lockcheck::states
