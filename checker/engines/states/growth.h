// Says which threads and objects make a search's states multiply.
#pragma once

#include "engines/search.h"
#include "engines/states/exploration.h"
#include "engines/states/products/product_search.h"

namespace lockcheck::states {

// From an even sample of the states that this rank holds.
Growth explain_growth(Exploration& exploration);
Growth explain_growth(ProductSearch& search);

}  // namespace lockcheck::states
