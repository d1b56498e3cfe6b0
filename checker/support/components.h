// Strongly connected components (Tarjan, 1972), without recursion.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace lockcheck {

struct Arc {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
};

// For each arc, the number of the component that holds both its ends, or kAcyclic if it is on no
// cycle. Vertices may have any numbers.
inline constexpr std::uint32_t kAcyclic = ~std::uint32_t{0};
std::vector<std::uint32_t> cyclic_components(std::vector<Arc> arcs);

// By vertex, for vertices below `count`.
std::vector<bool> vertices_on_cycles(const std::vector<Arc>& arcs, std::uint32_t count);
std::vector<bool> vertices_leading_to_cycles(const std::vector<Arc>& arcs, std::uint32_t count);

// What any of them needs beside its arcs.
inline std::size_t bytes_to_find_cycles(std::size_t arcs, std::size_t vertices) {
  return 4 * arcs + 20 * vertices;
}

}  // namespace lockcheck
