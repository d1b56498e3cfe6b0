#include "engines/states/symmetry.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <numeric>

namespace lockcheck::states {
namespace {

// Each successor is tried under every renaming, so past this the threads left over stay apart.
constexpr std::size_t kMostRenamings = 120;

using Groups = std::vector<std::vector<ThreadId>>;

Groups like_threads(const Layout& layout, bool by_role) {
  std::map<std::uint32_t, std::vector<ThreadId>> found;
  for (ThreadId id = 0; id < layout.threads.size(); ++id) {
    const Thread& thread = layout.threads[id];
    if (!by_role) found[thread.body].push_back(id);
    if (by_role && thread.role) found[*thread.role].push_back(id);
  }
  Groups groups;
  for (auto& [key, group] : found) {
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

bool slots_match(const Layout& layout, const Groups& groups) {
  for (const std::vector<LocationId>& row : layout.per_thread) {
    const auto form = [&](ThreadId thread) {
      static const Location kNone{.name = {}, .width = 0, .show = {}};
      const Location& location = row[thread] != kNoLocation ? layout.locations[row[thread]] : kNone;
      return std::tuple(location.storage, location.width, location.identity_bytes,
                        location.names_threads);
    };
    for (const std::vector<ThreadId>& group : groups) {
      for (const ThreadId thread : group) {
        if (form(thread) != form(group.front())) return false;
      }
    }
  }
  return true;
}

void limit(Groups& groups) {
  std::size_t renamings = 1;
  for (std::vector<ThreadId>& group : groups) {
    std::size_t kept = 1;
    while (kept < group.size() && renamings * (kept + 1) <= kMostRenamings) renamings *= ++kept;
    group.resize(kept);
  }
}

// Steps the groups' orders like an odometer. False once all are back at the start.
bool next_order(Groups& orders) {
  return std::ranges::any_of(
      orders, [](auto& order) { return std::ranges::next_permutation(order).found; });
}

std::vector<const Edge*> all_edges(const Program& program) {
  std::vector<const Edge*> edges;
  for (NodeId id = 0; id < program.node_count(); ++id) {
    const std::vector<const Edge*>& own = program.node(id).edges.all();
    edges.insert(edges.end(), own.begin(), own.end());
  }
  return edges;
}

bool mirrors(const Node& node, const Renaming& renaming, const Node& image) {
  Op op = node.op;
  if (op.kind == OpKind::store || op.kind == OpKind::compare_exchange) {
    op.operand = renaming.value(op.location, op.operand);
  }
  if (op.accesses()) op.location = renaming.location(op.location);
  return op == image.op && node.series == image.series && node.failure.kind == image.failure.kind &&
         node.locks.held.size() == image.locks.held.size() &&
         node.locks.wanted.has_value() == image.locks.wanted.has_value();
}

}  // namespace

std::optional<Symmetry> Symmetry::find(const Layout& layout, MemoryModel model, bool identities) {
  Symmetry symmetry;
  Groups& groups = symmetry.groups_;
  groups = like_threads(layout, false);
  if (groups.empty() && identities) {
    groups = like_threads(layout, true);
    symmetry.has_identities_ = true;
  }
  if (groups.empty() || !slots_match(layout, groups)) return std::nullopt;

  std::vector<ThreadId> unchanged(layout.threads.size());
  std::iota(unchanged.begin(), unchanged.end(), 0);
  if (symmetry.has_identities_ || model != MemoryModel::sc) {
    limit(groups);
    Groups orders = groups;
    do {
      std::vector<ThreadId> threads = unchanged;
      for (std::size_t group = 0; group < groups.size(); ++group) {
        for (std::size_t at = 0; at < groups[group].size(); ++at) {
          threads[groups[group][at]] = orders[group][at];
        }
      }
      symmetry.renamings_.emplace_back(layout, std::move(threads));
    } while (next_order(orders));
  }
  for (const std::vector<ThreadId>& group : groups) {
    for (std::size_t at = 1; at < group.size(); ++at) {
      std::vector<ThreadId> threads = unchanged;
      std::swap(threads[group[at - 1]], threads[group[at]]);
      symmetry.swaps_.emplace_back(layout, std::move(threads));
    }
  }
  return symmetry;
}

// Claim: if this returns, every renaming maps each edge that a run can use to an edge with the
// renamed effect and target. Why: the swaps generate all the renamings, so it is enough that those
// edges are closed under swaps. An edge that a run uses is taken, or is a blocked attempt. The
// image of a taken edge is marked as taken and queued, once, however it came to be learned. The
// image of a blocked attempt leads to no new node, so it is learned only here, and is queued then.
//
// Claim: it ends. Why: an edge is queued only when it is learned or first marked, so it could go on
// only by learning new edges for ever. The queue is served in order, so then every edge would be
// checked, and pass. But the check says that renaming a path gives a path to the renamed node,
// whichever path led there. So however many swaps made an edge, it depends only on the edge from
// the search that they began with and on the renaming that they add up to, and both are finitely
// many.
void verify_images(Program& program, std::span<const Renaming> swaps, ThreadPool& pool) {
  if (swaps.empty()) return;
  NodeImages images(program, swaps, true);

  std::vector<const Edge*> edges = all_edges(program);
  // Learning the images is the slow part, and can be shared out.
  const std::size_t parts = pool.size();
  pool.run(parts, [&](unsigned, std::size_t part) {
    NodeImages learner(program, swaps, true);
    for (std::size_t at = part; at < edges.size(); at += parts) {
      for (std::size_t swap = 0; swap < swaps.size(); ++swap) learner.image(*edges[at], swap);
    }
  });
  edges = all_edges(program);
  for (std::size_t at = 0; at < edges.size(); ++at) {
    program.heed_limits();
    const Edge& edge = *edges[at];
    for (std::size_t swap = 0; swap < swaps.size(); ++swap) {
      const Node& from = images.image(*edge.from, swap);
      const Node& next = images.image(*edge.next, swap);
      const std::size_t known = from.edges.all().size();
      const Edge& image = images.image(edge, swap);
      // Threads that have ended have no future, so any two ends are alike.
      if (image.next != &next && !(next.op.kind == OpKind::done && image.next->op == next.op)) {
        throw Asymmetric();
      }
      const bool newly_taken = edge.taken && !image.taken.exchange(true);
      if (newly_taken || from.edges.all().size() > known) edges.push_back(&image);
    }
  }
}

NodeImages::NodeImages(Program& program, const Symmetry* symmetry)
    : NodeImages(program, symmetry != nullptr ? symmetry->renamings() : std::span<const Renaming>{},
                 symmetry != nullptr && symmetry->has_identities()) {}

NodeImages::NodeImages(Program& program, std::span<const Renaming> renamings, bool identities)
    : program_(program), renamings_(renamings), identities_(identities) {
  const std::size_t threads = program.layout().threads.size();
  sources_.resize(renamings.size() * threads);
  for (std::size_t at = 0; at < renamings.size(); ++at) {
    for (ThreadId thread = 0; thread < threads; ++thread) {
      sources_[at * threads + renamings[at].thread(thread)] = thread;
    }
  }
}

const Edge& NodeImages::image(const Edge& edge, std::size_t renaming) {
  const Op& op = edge.from->op;
  const auto renamed = [&](Value value) { return renamings_[renaming].value(op.location, value); };
  Value result = op.reads() ? renamed(edge.result) : edge.result;
  if (edge.from->series) {
    result = renamings_[renaming].number(*edge.from->series, result);
    if (result >= op.operand) throw Asymmetric();
  }
  const Edge& image = program_.step(*row(*edge.from)[renaming], result);
  Effect effect = edge.effect;
  if (op.writes_after(edge.result) && !effect.blocked) effect.written = renamed(effect.written);
  if (effect != image.effect) throw Asymmetric();
  return image;
}

// A node's image is where the renamed thread gets to by the renamed history.
void NodeImages::fill(const Node& node) {
  const std::size_t count = renamings_.size();
  std::vector<const Node*> missing;
  for (const Node* at = &node; at != nullptr; at = at->learned_by->from) {
    if (rows_.size() < (at->id + 1) * count) rows_.resize(2 * (at->id + 1) * count);
    if (rows_[at->id * count] != nullptr) break;
    missing.push_back(at);
    if (!identities_) break;
  }
  std::for_each(missing.rbegin(), missing.rend(), [&](const Node* each) {
    for (std::size_t at = 0; at < count; ++at) {
      const Node* found = each;
      if (identities_) {
        found = each->learned_by->from == nullptr
                    ? &program_.root(renamings_[at].thread(each->thread))
                    : image(*each->learned_by, at).next;
        if (!mirrors(*each, renamings_[at], *found)) throw Asymmetric();
      }
      rows_[each->id * count + at] = found;
    }
  });
}

NodeId NodeImages::least_image(const Node& node) {
  NodeId least = node.id;
  for (std::size_t at = 0; identities_ && at < renamings_.size(); ++at)
    least = std::min(least, image(node, at).id);
  return least;
}

std::span<const std::size_t> NodeImages::least(Standing standing, std::span<const Node*> out) {
  const std::size_t threads = standing.size();
  const std::size_t count = renamings_.size();
  for (const Node* node : standing) row(*node);
  tied_.resize(count);
  std::iota(tied_.begin(), tied_.end(), 0);
  for (std::size_t place = 0; place < threads; ++place) {
    const Node* best = nullptr;
    std::size_t kept = 0;
    for (const std::size_t at : tied_) {
      const Node* const node = rows_[standing[sources_[at * threads + place]]->id * count + at];
      if (best == nullptr || node->order < best->order) {
        best = node;
        kept = 0;
      }
      if (node == best) tied_[kept++] = at;
    }
    tied_.resize(kept);
    assert(best != nullptr && kept > 0);
    out[place] = best;
  }
  return tied_;
}

}  // namespace lockcheck::states
