// Swapping like threads. One state stands for all that differ only in who is who (Ip and Dill,
// "Better Verification through Symmetry", 1996).
//
// Claim: this loses no violation. Why: if renaming the threads maps each step to a step and each
// state to one that is judged alike, then every run has a renamed copy among the states that are
// kept. Any renaming of a state would do as the one that is kept, so using only some renamings
// costs states and nothing else. Threads that cannot tell themselves apart share their nodes, and
// are symmetric by construction. Threads that know their identities only may be, so that is never
// taken on trust: verify_images() checks each step, and the Judge each idle and end check. Which
// locks a thread notes as held is not compared, since they may be its own; they decide only which
// kind a hang is called, never whether there is one. If a check fails, verdict/attempts.cpp
// searches again without symmetry.
//
// Off with --no-reduce. Guarded by "threads that know who they are are swapped only if they really
// are alike" (tests/states).
#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "engines/search.h"
#include "memory/memory.h"
#include "memory/renaming.h"
#include "program/counterexample.h"
#include "program/program.h"
#include "support/cache_lines.h"
#include "support/thread_pool.h"

namespace lockcheck::states {

class Symmetry {
 public:
  static constexpr std::size_t kIdentity = 0;

  // Nothing if no two threads are alike. `identities`: try threads that know theirs.
  static std::optional<Symmetry> find(const Layout& layout, MemoryModel model, bool identities);

  [[nodiscard]] bool has_identities() const { return has_identities_; }

  // Whether memory says nothing of threads, so that sorting them is enough.
  [[nodiscard]] bool sorts() const { return renamings_.empty(); }
  void sort(std::span<const Node*> nodes) const {
    for (const std::vector<ThreadId>& group : groups_) {
      for (std::size_t next = 1; next < group.size(); ++next) {
        const Node* const node = nodes[group[next]];
        std::size_t at = next;
        for (; at > 0 && nodes[group[at - 1]]->order > node->order; --at) {
          nodes[group[at]] = nodes[group[at - 1]];
        }
        nodes[group[at]] = node;
      }
    }
  }

  // All of them, unless sorts().
  [[nodiscard]] const std::vector<Renaming>& renamings() const { return renamings_; }

  // Every renaming is made of these.
  [[nodiscard]] const std::vector<Renaming>& swaps() const { return swaps_; }

 private:
  std::vector<std::vector<ThreadId>> groups_;
  std::vector<Renaming> swaps_;
  std::vector<Renaming> renamings_;
  bool has_identities_ = false;
};

// All that `start` becomes under swaps, itself included.
template <class T, class Rename>
std::set<T> orbit(T start, std::span<const Renaming> swaps, Rename rename) {
  std::set<T> all{start};
  for (std::vector<T> fresh{std::move(start)}; !fresh.empty();) {
    const T each = std::move(fresh.back());
    fresh.pop_back();
    for (const Renaming& swap : swaps) {
      if (T renamed = rename(swap, each); all.insert(renamed).second) fresh.push_back(renamed);
    }
  }
  return all;
}

// Throws Asymmetric unless every edge learned has its mirror images, under these renamings and all
// that they add up to. The images of a taken edge count as taken.
void verify_images(Program& program, std::span<const Renaming> swaps, ThreadPool& pool);

// Where a thread would stand if the threads had been renamed. One for each OS thread.
class NodeImages {
 public:
  NodeImages(Program& program, const Symmetry* symmetry);
  NodeImages(Program& program, std::span<const Renaming> renamings, bool identities);

  // Writes the least renaming of `standing`, and returns the renamings that give it.
  std::span<const std::size_t> least(Standing standing, std::span<const Node*> out);

  const Node& image(const Node& node, std::size_t renaming) { return *row(node)[renaming]; }
  const Edge& image(const Edge& edge, std::size_t renaming);

  // The same for a node and for each of its images.
  NodeId least_image(const Node& node);

 private:
  const Node* const* row(const Node& node) {
    const std::size_t at = std::size_t{node.id} * renamings_.size();
    if (at >= rows_.size() || rows_[at] == nullptr) fill(node);
    return &rows_[at];
  }
  void fill(const Node& node);

  Program& program_;
  std::span<const Renaming> renamings_;
  bool identities_;
  std::vector<const Node*> rows_;  // by node, then renaming
  std::vector<ThreadId> sources_;  // by renaming, then thread: who takes that thread's place
  OwnLines<std::size_t> tied_;
};

}  // namespace lockcheck::states
