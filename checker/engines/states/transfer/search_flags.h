// What a search has done that its states do not show. Coverage and the search for livelocks need
// it.
#pragma once

#include <vector>

#include "engines/states/transfer/node_numbering.h"

namespace lockcheck::states {

// As Machine gives them. Which edges were taken is marked on the edges.
struct SearchFlags {
  bool overflowed = false;
  std::vector<bool> repeated;  // by NodeId
};

// Both need a numbering that has all of the program's edges that the flags concern.
Message write_flags(const SearchFlags& flags, const NodeNumbering& numbering);
void read_flags(Bytes bytes, const NodeNumbering& numbering, SearchFlags& adding_to);

// Every rank learns what any has, and gets the flags of all.
SearchFlags share_flags(Cluster& cluster, NodeNumbering& numbering, SearchFlags own);

}  // namespace lockcheck::states
