#include "engines/states/livelock/livelock.h"

#include <algorithm>
#include <iterator>

#include "engines/states/livelock/cycle_graph.h"

namespace lockcheck::states {

namespace {

// Calls `found` on the first level that has a way into a livelock, with those ways.
void find_entries(Exploration& exploration, const Cycles& cycles, Stored stored,
                  const std::function<void(std::size_t level, KeySet, CycleGraph&)>& found) {
  const KeySet candidates = states_on_cycles(exploration, cycles, stored);
  if (candidates.size() == 0) return;

  // Some renaming of every cycle can be entered from a candidate.
  CycleGraph graph(exploration.program(), exploration.machine_options(), cycles.edges(),
                   [&](std::size_t bytes) { exploration.check_limits(bytes); });
  for (std::size_t level = 0; level < exploration.levels().size(); ++level) {
    std::vector<Key> here;
    for (const Chunk& chunk : exploration.levels()[level]) {
      std::ranges::copy_if(chunk, std::back_inserter(here),
                           [&](Key key) { return candidates.contains(key); });
    }
    exploration.gather(here);
    std::vector<std::pair<Key, CycleGraph::Vertex>> entries;
    for (const Key key : here) {
      const auto vertex = graph.add(exploration.worker().keys.state_of(key));
      if (vertex) entries.emplace_back(key, *vertex);
    }
    if (!graph.find_fair_cycles()) continue;

    KeySet targets{HashMask(64)};
    targets.reserve(entries.size());
    const std::vector<bool> doomed = graph.leading_to_fair_cycles();
    for (const auto& [key, vertex] : entries) {
      if (doomed[vertex]) targets.insert(key);
    }
    return found(level, std::move(targets), graph);
  }
  if (graph.overflowed()) {
    throw LimitReached(kLivelockSearchOverflowed);
  }
}

}  // namespace

std::optional<Path> find_livelock(Exploration& exploration) {
  const std::optional<Cycles> cycles =
      Cycles::find(exploration.program(), exploration.machine_options());
  std::optional<Path> path;
  if (!cycles) return path;
  find_entries(exploration, *cycles, exploration.drops_covered() ? Stored::uncovered : Stored::all,
               [&](std::size_t level, KeySet entries, CycleGraph& graph) {
                 path = shortest_path(exploration, level, std::move(entries));
                 graph.append_lasso(*path);
               });
  return path;
}

bool leads_to_livelock(Exploration& adopted, const Cycles& cycles) {
  bool leads = false;
  find_entries(adopted, cycles, Stored::starts,
               [&](std::size_t, const KeySet&, CycleGraph&) { leads = true; });
  return leads;
}

}  // namespace lockcheck::states
