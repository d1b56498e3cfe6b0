#include "engines/states/livelock/cycles.h"

#include <algorithm>

#include "engines/states/livelock/livelock.h"

namespace lockcheck::states {
namespace {

Key address_of(const Edge* edge) { return reinterpret_cast<std::uintptr_t>(edge); }

// Whether the operation is, in any state, a right mover or moves both ways.
bool may_precede_commit(const Op& op, const Layout& layout, MemoryModel model) {
  if (op.kind == OpKind::fence) return model != MemoryModel::rc11 || op.order != Order::seq_cst;
  if (!op.accesses()) return true;
  if (op.role != LockRole::none) return mover_of(op.role) == Mover::right;
  const Storage storage = layout.locations[op.location].storage;
  return op.order == Order::plain || storage == Storage::plain || storage == Storage::guarded;
}

}  // namespace

std::optional<Cycles> Cycles::find(const Program& program, const MachineOptions& options) {
  const auto no_progress = [](const Edge& edge) { return !edge.effect.progress; };
  std::vector<const Edge*> edges = cyclic_edges(program, no_progress, options.memory.reduce);
  if (edges.empty()) return std::nullopt;
  return Cycles(program, options, std::move(edges));
}

Cycles::Cycles(const Program& program, const MachineOptions& options,
               std::vector<const Edge*> edges)
    : edges_(std::move(edges)),
      addresses_(HashMask(64)),
      all_repeat_(cycles_all_repeat(edges_)),
      components_(program.node_count(), kAcyclic),
      may_wait_(program.node_count(), !options.fuse) {
  addresses_.reserve(2 * edges_.size());
  std::vector<Arc> arcs;
  for (const Edge* edge : edges_) {
    addresses_.insert(address_of(edge));
    arcs.push_back({edge->from->id, edge->next->id});
  }
  const std::vector<std::uint32_t> components = cyclic_components(arcs);
  for (std::size_t at = 0; at < arcs.size(); ++at) components_[arcs[at].from] = components[at];
  if (options.fuse) find_where_threads_may_wait(program, options.model);
}

// Many cycles of states are a spin on a lock whose holder is never let run. Claim: in a livelock, a
// thread that takes no more steps is stored at a node that is marked here. Why: a livelock is fair,
// so that thread has ended or waits. It may have come there by the start of a fused step that never
// ends. It is then stored before that step, whose edges have been learned.
//
// Off with --no-reduce. Guarded by "the engines agree with every interleaving of endless random
// programs" (tests/oracle).
void Cycles::find_where_threads_may_wait(const Program& program, MemoryModel model) {
  std::vector<std::vector<NodeId>> sources(program.node_count());
  for (const Edge& edge : program.edges()) {
    if (edge.from != nullptr && may_precede_commit(edge.from->op, program.layout(), model))
      sources[edge.next->id].push_back(edge.from->id);
  }
  std::vector<NodeId> pending;
  for (NodeId id = 0; id < program.node_count(); ++id) {
    const Op& op = program.node(id).op;
    if (op.may_block || op.kind == OpKind::done) pending.push_back(id);
  }
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    if (may_wait_[node]) continue;
    may_wait_[node] = true;
    pending.insert(pending.end(), sources[node].begin(), sources[node].end());
  }
}

bool Cycles::may_recur(std::span<const Move> step) const {
  return std::ranges::all_of(step, [&](const Move& move) {
    return move.edge == nullptr || addresses_.contains(address_of(move.edge));
  });
}

bool Cycles::may_turn(std::span<const Move> step) const {
  const auto repeats = [](const Move& move) { return move.edge && move.edge->effect.repeats; };
  return (!all_repeat_ || std::ranges::any_of(step, repeats)) && may_recur(step);
}

}  // namespace lockcheck::states
