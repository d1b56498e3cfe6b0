#include "support/components.h"

#include <new>
#include <numeric>
#include <unordered_map>

namespace lockcheck {
namespace {

// Gives the vertices small numbers, and returns a bound on them.
std::uint32_t renumber(std::vector<Arc>& arcs) {
  std::uint32_t greatest = 0;
  for (const Arc& arc : arcs) greatest = std::max({greatest, arc.from, arc.to});
  if (greatest / 16 <= arcs.size()) return greatest + 1;
  std::unordered_map<std::uint32_t, std::uint32_t> numbers;
  const auto number = [&](std::uint32_t vertex) {
    return numbers.try_emplace(vertex, static_cast<std::uint32_t>(numbers.size())).first->second;
  };
  for (Arc& arc : arcs) arc = {number(arc.from), number(arc.to)};
  return static_cast<std::uint32_t>(numbers.size());
}

std::vector<std::uint32_t> components_of(const std::vector<Arc>& arcs, std::uint32_t count) {
  if (arcs.size() > UINT32_MAX) throw std::bad_alloc();
  std::vector<std::uint32_t> next(count + 1);
  for (const Arc& arc : arcs) ++next[arc.from];
  std::partial_sum(next.begin(), next.end(), next.begin());
  const std::vector<std::uint32_t> end = next;
  std::vector<std::uint32_t> targets(arcs.size());
  for (const Arc& arc : arcs) targets[--next[arc.from]] = arc.to;

  std::vector<std::uint32_t> component(count, kAcyclic);
  std::vector<std::uint32_t> order(count);
  std::vector<std::uint32_t> low(count);
  std::vector<std::uint32_t> open;
  std::vector<std::uint32_t> path;
  std::uint32_t visits = 0;
  const auto enter = [&](std::uint32_t vertex) {
    order[vertex] = low[vertex] = ++visits;
    open.push_back(vertex);
    path.push_back(vertex);
  };
  for (std::uint32_t root = 0; root < count; ++root) {
    if (order[root] == 0 && next[root] < end[root]) enter(root);
    while (!path.empty()) {
      const std::uint32_t vertex = path.back();
      if (next[vertex] < end[vertex]) {
        const std::uint32_t target = targets[next[vertex]++];
        if (order[target] == 0) {
          enter(target);
        } else if (component[target] == kAcyclic) {
          low[vertex] = std::min(low[vertex], order[target]);
        }
        continue;
      }
      path.pop_back();
      if (!path.empty()) low[path.back()] = std::min(low[path.back()], low[vertex]);
      while (low[vertex] == order[vertex] && component[vertex] == kAcyclic) {
        component[open.back()] = vertex;
        open.pop_back();
      }
    }
  }
  return component;
}

}  // namespace

std::vector<std::uint32_t> cyclic_components(std::vector<Arc> arcs) {
  const std::uint32_t count = renumber(arcs);
  const std::vector<std::uint32_t> component = components_of(arcs, count);
  std::vector<std::uint32_t> result;
  result.reserve(arcs.size());
  for (const Arc& arc : arcs) {
    result.push_back(component[arc.from] == component[arc.to] ? component[arc.from] : kAcyclic);
  }
  return result;
}

std::vector<bool> vertices_on_cycles(const std::vector<Arc>& arcs, std::uint32_t count) {
  const std::vector<std::uint32_t> component = components_of(arcs, count);
  std::vector<bool> cyclic(count);
  for (const Arc& arc : arcs) {
    if (component[arc.from] == component[arc.to]) cyclic[arc.from] = true;
  }
  return cyclic;
}

// They are those that are left once dead ends have been taken away, again and again.
std::vector<bool> vertices_leading_to_cycles(const std::vector<Arc>& arcs, std::uint32_t count) {
  std::vector<std::uint32_t> ways_on(count);
  std::vector<Arc> by_target = arcs;
  std::ranges::sort(by_target, {}, &Arc::to);
  for (const Arc arc : arcs) ++ways_on[arc.from];
  std::vector<std::uint32_t> dead_ends;
  for (std::uint32_t vertex = 0; vertex < count; ++vertex) {
    if (ways_on[vertex] == 0) dead_ends.push_back(vertex);
  }
  std::vector<bool> leading(count, true);
  while (!dead_ends.empty()) {
    const std::uint32_t vertex = dead_ends.back();
    dead_ends.pop_back();
    leading[vertex] = false;
    for (const Arc arc : std::ranges::equal_range(by_target, vertex, {}, &Arc::to)) {
      if (--ways_on[arc.from] == 0) dead_ends.push_back(arc.from);
    }
  }
  return leading;
}

}  // namespace lockcheck
