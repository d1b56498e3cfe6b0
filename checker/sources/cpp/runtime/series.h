// Works out from the objects' names what a model's renumberings do to its locations.
#pragma once

#include <span>

#include "lockcheck/model.h"
#include "program/layout.h"

namespace lockcheck {

// Throws ModelError if one does not fit the layout.
void add_renumberings(std::span<const Series> series, std::span<const Renumbering> renumberings,
                      Layout& layout);

}  // namespace lockcheck
