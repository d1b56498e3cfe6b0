#include "program/audit_walks.h"

#include <algorithm>

namespace lockcheck {
namespace {

// How far a merged history is followed. A forgotten value usually matters soon.
constexpr int kDepth = 32;

// Up to this many, each merge has a walk of its own, straight from the first history of its node.
constexpr std::size_t kFewMerges = 1024;
constexpr std::size_t kLeastWalks = 512;  // fewer merges are each followed several ways
constexpr std::size_t kMostAttempts = 16;

// Replaying to each leaf runs every other edge a second time.
bool is_doubtful(const Edge& edge) {
  return edge.from != nullptr && !edge.effect.blocked &&
         (edge.next->learned_by != &edge || edge.next->edges.all().empty());
}

// Where merges are many, a walk takes in as many as it can that no walk has had.
class Planner {
 public:
  Planner(const Program& program, std::span<const Edge* const> shared)
      : into_(program.node_count()), out_of_(program.node_count()) {
    for (const Edge* edge : shared) {
      into_[edge->next->id].push_back(edge);
      out_of_[edge->from->id].push_back(edge);
    }
  }

  // False if a walk has had it.
  bool take(const Edge& edge) {
    std::erase(into_[edge.next->id], &edge);
    return std::erase(out_of_[edge.from->id], &edge) > 0;
  }

  Walk walk_through(const Edge& merge, std::size_t attempt) {
    Walk walk{&merge};
    while (const Node* const at = walk.back()->from)
      walk.push_back(into_[at->id].empty() ? at->learned_by : take_last(into_[at->id]));
    std::ranges::reverse(walk);

    // Different merges take different branches, so that together they cover more of what follows.
    std::uint64_t turn = merge.from->id + merge.result;
    for (int depth = 0; depth < kDepth && !walk.back()->next->edges.all().empty(); ++depth) {
      const Node& at = *walk.back()->next;
      if (!out_of_[at.id].empty()) {
        walk.push_back(take_last(out_of_[at.id]));
        depth = -1;
        continue;
      }
      turn = turn * 6364136223846793005ULL + 1442695040888963407ULL;
      const std::vector<const Edge*>& ways = at.edges.all();
      walk.push_back(ways[((turn >> 33U) + attempt) % ways.size()]);
      attempt /= ways.size();
    }
    return walk;
  }

 private:
  const Edge* take_last(const std::vector<const Edge*>& edges) {
    const Edge* const last = edges.back();
    take(*last);
    return last;
  }

  // By node: those that no walk has had.
  std::vector<std::vector<const Edge*>> into_;
  std::vector<std::vector<const Edge*>> out_of_;
};

}  // namespace

std::vector<Walk> walks_for_audit(const Program& program) {
  std::vector<const Edge*> doubtful;
  for (const Edge& edge : program.edges()) {
    if (is_doubtful(edge)) doubtful.push_back(&edge);
  }
  const bool shares = doubtful.size() > kFewMerges;
  const std::size_t attempts =
      std::clamp<std::size_t>(kLeastWalks / (doubtful.size() + 1), 1, kMostAttempts);
  Planner planner(program, std::span(doubtful).first(shares ? doubtful.size() : 0));
  std::vector<Walk> walks;
  for (const Edge* merge : doubtful) {
    program.heed_limits();
    if (shares && !planner.take(*merge)) continue;
    for (std::size_t attempt = 0; attempt < attempts; ++attempt)
      walks.push_back(planner.walk_through(*merge, attempt));
  }
  return walks;
}

}  // namespace lockcheck
