// Saves a search of products in a checkpoint between two rounds, and brings it back.
#pragma once

#include "engines/states/products/product_search.h"
#include "engines/states/transfer/saved_search.h"

namespace lockcheck::states {

// With no checkpoint, it does nothing.
class ProductSnapshots {
 public:
  ProductSnapshots(ProductSearch& search, const SearchOptions& options, const std::string& name)
      : search_(search), saved_search_(options, name) {}

  // Before the search runs. Throws InputError if what was saved does not fit.
  void restore();

  void save_if_due();
  void save(Haste haste);

 private:
  ProductSearch& search_;
  SavedSearch saved_search_;
  std::uint64_t saved_rounds_ = 0;
};

}  // namespace lockcheck::states
