#include "engines/states/products/recurrence.h"

#include <algorithm>

#include "engines/states/store/key_numbers.h"

namespace lockcheck::states {
namespace {

constexpr std::size_t kBytesPerStep = 64;  // while they are pruned

// Keeps the items whose arc is in a component.
template <class Item>
void keep_cyclic(const std::vector<std::uint32_t>& components, std::vector<Item>& items) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < components.size(); ++at) {
    if (components[at] != kAcyclic) items[kept++] = items[at];
  }
  items.resize(kept);
}

}  // namespace

// A rank has only some of the memories, and so can rule nothing out.
Recurrence::Recurrence(ProductSearch& search, const Cycles& cycles)
    : search_(search), cycles_(cycles), least_(search.program().node_count()) {
  if (search.cluster().shared()) return;
  NodeImages images(search.program(), search.machine_options().symmetry);
  const std::span<const Renaming> renumberings = all_of(search.machine_options().renumberings);
  NodeImages renumbered(search.program(), renumberings, true);
  for (NodeId id = 0; id < least_.size(); ++id) {
    if (!cycles.is_on_cycle(id)) continue;
    const Node& node = search.program().node(id);
    least_[id] = images.least_image(node);
    for (std::size_t at = 1; at < renumberings.size(); ++at)
      least_[id] = std::min(least_[id], images.least_image(renumbered.image(node, at)));
  }
  prune(all_steps());
}

Recurrence::Steps Recurrence::all_steps() {
  struct alignas(128) Own : Steps {};
  std::vector<Own> found(search_.jobs());
  search_.for_each([&](unsigned member, MemoryId memory, Places products) {
    add_steps(member, memory, products, found[member]);
  });
  Steps all = std::move(found.front());
  for (const Steps& more : std::span(found).subspan(1)) {
    all.memories.insert(all.memories.end(), more.memories.begin(), more.memories.end());
    all.nodes.insert(all.nodes.end(), more.nodes.begin(), more.nodes.end());
  }
  return all;
}

void Recurrence::add_steps(unsigned member, MemoryId memory, Places products, Steps& steps) const {
  const std::size_t threads = search_.program().layout().threads.size();
  const auto may_stay = [&](const NodeSet& set) {
    return std::ranges::any_of(search_.sets().members(set.id),
                               [&](NodeId node) { return cycles_.may_stay(node); });
  };
  std::vector<NodeSet> sets;
  for (; !products.empty(); products = products.subspan(threads)) {
    const Places places = products.first(threads);
    if (std::ranges::all_of(places, may_stay))
      sets.insert(sets.end(), places.begin(), places.end());
  }
  search_.list_steps(
      member, memory, sets,
      [&](NodeId from, NodeId to) { return cycles_.are_on_one_cycle(from, to); },
      [&](NodeId from, NodeId to, MemoryId after) {
        steps.memories.push_back({memory, after});
        steps.nodes.push_back({least_[from], least_[to]});
      });
}

void Recurrence::prune(Steps steps) {
  std::vector<std::uint32_t> components;
  for (std::size_t before = SIZE_MAX; steps.nodes.size() < before;) {
    before = steps.nodes.size();
    search_.check_limits(before * kBytesPerStep);
    components = cyclic_components(steps.memories);
    keep_cyclic(components, steps.memories);
    keep_cyclic(components, steps.nodes);
    std::erase(components, kAcyclic);

    KeyNumbers places;
    std::vector<Arc> turns(components.size());
    for (std::size_t at = 0; at < turns.size(); ++at) {
      turns[at] = {places.number(place_of(components[at], steps.nodes[at].from)),
                   places.number(place_of(components[at], steps.nodes[at].to))};
    }
    const std::vector<std::uint32_t> loops = cyclic_components(std::move(turns));
    keep_cyclic(loops, steps.memories);
    keep_cyclic(loops, steps.nodes);
  }

  components_.assign(search_.memory_limit(), kAcyclic);
  places_.reserve(components.size());
  for (std::size_t at = 0; at < components.size(); ++at) {
    components_[steps.memories[at].from] = components[at];
    places_.insert(place_of(components[at], steps.nodes[at].from));
  }
}

}  // namespace lockcheck::states
