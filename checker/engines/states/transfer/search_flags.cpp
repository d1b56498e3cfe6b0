#include "engines/states/transfer/search_flags.h"

#include <algorithm>

namespace lockcheck::states {

Message write_flags(const SearchFlags& flags, const NodeNumbering& numbering) {
  Message out;
  put_number(out, flags.overflowed ? 1 : 0);
  for (const Node* node : numbering.nodes())
    put_number(out, node->id < flags.repeated.size() && flags.repeated[node->id] ? 1 : 0);
  for (const Edge* edge : numbering.edges()) put_number(out, edge->taken ? 1 : 0);
  return out;
}

void read_flags(Bytes bytes, const NodeNumbering& numbering, SearchFlags& adding_to) {
  WireReader in(bytes);
  const auto is_set = [&] { return in.number_below(2) == 1; };
  adding_to.overflowed |= is_set();
  std::vector<bool>& repeated = adding_to.repeated;
  for (const Node* node : numbering.nodes()) {
    repeated.resize(std::max<std::size_t>(repeated.size(), node->id + 1));
    if (is_set()) repeated[node->id] = true;
  }
  for (const Edge* edge : numbering.edges()) {
    if (is_set()) edge->take();
  }
  if (!in.at_end()) throw Malformed("a record is too long");
}

SearchFlags share_flags(Cluster& cluster, NodeNumbering& numbering, SearchFlags own) {
  numbering.share(cluster);
  for (const Message& each : cluster.gather("flags", write_flags(own, numbering)))
    read_flags(each, numbering, own);
  return own;
}

}  // namespace lockcheck::states
