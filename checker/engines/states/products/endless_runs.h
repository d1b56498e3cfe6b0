// Looks among products for runs that never end: livelocks, and hangs beside a thread that goes on.
// Each needs single states, so the few that could be part of one are listed.
#pragma once

#include "engines/states/products/product_search.h"

namespace lockcheck::states {

// For a search that has run out of products. Throws LimitReached.
bool has_endless_run(ProductSearch& search, const SearchOptions& options);

}  // namespace lockcheck::states
