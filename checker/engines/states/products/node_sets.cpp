#include "engines/states/products/node_sets.h"

#include <algorithm>

#include "engines/states/products/renumberings.h"

namespace lockcheck::states {

SetMaker::SetMaker(Program& program, const MachineOptions& options, NodeSets& sets)
    : program_(program),
      sets_(sets),
      node_images_(program, options.symmetry),
      renumbered_nodes_(program, all_of(options.renumberings), true) {}

void SetMaker::begin(std::span<const NodeId> nodes) {
  words_.resize(kFilterWords);
  ++begun_;
  for (const NodeId node : nodes) add(node);
}

std::uint64_t SetMaker::bit_of(NodeId node) {
  std::uint64_t& bit = nodes_[node].bit;
  if (bit == 0) {
    const NodeId least = node_images_.least_image(program_.node(node));
    bit = std::uint64_t{1} << (least * 0x9E3779B9U >> 26U);
  }
  return bit;
}

NodeSet SetMaker::end() {
  std::ranges::sort(std::span(words_).subspan(kFilterWords));
  std::uint64_t filter = 0;
  for (const NodeId node : so_far()) filter |= bit_of(node);
  std::memcpy(words_.data(), &filter, sizeof filter);
  const Bytes bytes = std::as_bytes(std::span(words_));
  InternTable& table = sets_.table();
  return {filter, table.intern(bytes, table.hash(bytes), cursor_),
          static_cast<std::uint32_t>(so_far().size())};
}

InternTable::Id SetMaker::make_image(NodeImages& images, InternTable::Id set,
                                     std::size_t renaming) {
  begin();
  for (const NodeId node : sets_.members(set)) add(images.image(program_.node(node), renaming).id);
  return end().id;
}

}  // namespace lockcheck::states
