// Which buffers and pages of a pool may take each other's numbers.
#pragma once

#include <cstdint>

#include "buffers/pool_options.h"

namespace pg {

// What a protocol treats alike. Each includes those before it.
enum class Alike : std::uint8_t { nothing, buffers, pages_of_one_partition, partitions };

void allow_renumbering(Setup& setup, const PoolOptions& options, Alike alike);

}  // namespace pg
