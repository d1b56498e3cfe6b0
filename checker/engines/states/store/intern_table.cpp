#include "engines/states/store/intern_table.h"

#include <algorithm>
#include <new>

namespace lockcheck::states {
namespace {

constexpr std::size_t kVariableUnit = 8;
constexpr std::size_t kMostIds = std::size_t{1} << 32U;
constexpr std::size_t kLargestArena = std::size_t{64} << 30U;
constexpr std::size_t kBlockBytes = 16384;
constexpr std::size_t kFirstCapacity = 16;

}  // namespace

InternTable::InternTable(std::optional<std::size_t> fixed_size, HashMask mask,
                         std::size_t alignment)
    : fixed_size_(fixed_size),
      unit_(fixed_size ? std::max<std::size_t>(*fixed_size, 1) : kVariableUnit),
      alignment_(alignment),
      mask_(mask),
      arena_(Pages::reserve(std::min(kMostIds * unit_, kLargestArena))) {
  for (std::size_t shard = 0; shard < shards_.size(); ++shard) {
    indexes_[shard] = &shards_[shard].generations.emplace_back(kFirstCapacity);
  }
}

InternTable::Id InternTable::add(Bytes bytes, std::uint64_t hash, Cursor& cursor) {
  const std::size_t number = hash >> (64 - kShardBits);
  Shard& shard = shards_[number];
  const std::scoped_lock lock(shard.mutex);
  if ((shard.size + 1) * 4 > shard.generations.back().capacity * 3) grow(number);
  const Index& index = shard.generations.back();
  const Found found = find(index, bytes, tag_of(hash));
  if (found.id != 0) return found.id;
  const Id id = copy_in(bytes, cursor);
  index.slots()[found.slot].store(std::uint64_t{tag_of(hash)} << 32U | id,
                                  std::memory_order_release);
  ++shard.size;
  return id;
}

InternTable::Id InternTable::copy_in(Bytes bytes, Cursor& cursor) {
  std::array<std::byte, kMostVarintBytes> prefix{};
  std::byte* prefix_end = prefix.data();
  if (!fixed_size_) put_varint(prefix_end, bytes.size());
  prefix_end = prefix.data() + aligned(static_cast<std::size_t>(prefix_end - prefix.data()));
  const std::size_t size = static_cast<std::size_t>(prefix_end - prefix.data()) + bytes.size();
  const std::size_t units = fixed_size_ ? 1 : (size + kVariableUnit - 1) / kVariableUnit;
  if (cursor.next + units > cursor.end) {
    const std::size_t block = std::max(units, kBlockBytes / unit_);
    const std::size_t first = units_taken_.fetch_add(block, std::memory_order_relaxed);
    if ((first + block) * unit_ > arena_.size()) throw std::bad_alloc();
    cursor = {first, first + block};
  }
  std::ranges::copy(bytes, std::copy(prefix.data(), prefix_end, address(cursor.next)));
  return static_cast<Id>(std::exchange(cursor.next, cursor.next + units));
}

void InternTable::grow(std::size_t shard) {
  std::deque<Index>& generations = shards_[shard].generations;
  const Index& old = generations.back();
  const Index& grown = generations.emplace_back(2 * old.capacity);
  for (std::size_t from = 0; from < old.capacity; ++from) {
    const std::uint64_t slot = old.slots()[from].load(std::memory_order_relaxed);
    if (slot == 0) continue;
    std::size_t at = scale(static_cast<std::uint32_t>(slot >> 32U), grown.capacity);
    while (grown.slots()[at].load(std::memory_order_relaxed) != 0)
      at = (at + 1) & (grown.capacity - 1);
    grown.slots()[at].store(slot, std::memory_order_relaxed);
  }
  indexes_[shard].store(&grown, std::memory_order_release);
}

void InternTable::free_outgrown() {
  for (Shard& shard : shards_) {
    while (shard.generations.size() > 1) shard.generations.pop_front();
  }
}

std::size_t InternTable::id_limit(std::size_t more, std::size_t cursors) const {
  return units_taken_.load(std::memory_order_relaxed) + more + cursors * (kBlockBytes / unit_ + 1);
}

std::size_t InternTable::coming_bytes() const {
  std::size_t total = 0;
  for (const Shard& shard : shards_) {
    const Index& index = shard.generations.back();
    if (shard.size * 10 > index.capacity * 7) total += 2 * index.pages.size();
  }
  return total;
}

std::size_t InternTable::bytes() const {
  std::size_t total = units_taken_.load(std::memory_order_relaxed) * unit_;
  for (const Shard& shard : shards_) {
    for (const Index& index : shard.generations) total += index.pages.size();
  }
  return total;
}

}  // namespace lockcheck::states
