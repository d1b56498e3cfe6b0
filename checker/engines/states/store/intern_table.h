// Gives each distinct string of bytes one number, for all OS threads at once.
#pragma once

#include <xxhash.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <deque>
#include <mutex>
#include <optional>

#include "engines/states/store/hashing.h"
#include "engines/states/store/pages.h"
#include "memory/memory.h"
#include "support/cache_lines.h"
#include "support/varint.h"

namespace lockcheck::states {

// Most look-ups find their string, and take no lock. A string's number is its place in an arena.
class InternTable {
 public:
  using Id = std::uint32_t;

  // The part of the arena that one OS thread is filling.
  struct Cursor {
    std::size_t next = 0;
    std::size_t end = 0;
  };

  // Strings of one known size are stored bare, and get smaller numbers. Others begin at a multiple
  // of `alignment`, a power of two up to 8.
  InternTable(std::optional<std::size_t> fixed_size, HashMask mask, std::size_t alignment = 1);

  [[nodiscard]] bool can_hold(Bytes bytes) const {
    return fixed_size_.value_or(bytes.size()) == bytes.size();
  }

  [[nodiscard]] std::uint64_t hash(Bytes bytes) const {
    return mask_(XXH3_64bits(bytes.data(), bytes.size()));
  }

  // Calling these in turn, each for a batch of hashes, overlaps the cache misses of intern().
  void prefetch_slot(std::uint64_t hash) const {
    const Index& index = index_for(hash);
    prefetch_line(&index.slots()[scale(tag_of(hash), index.capacity)]);
  }
  void prefetch_string(std::uint64_t hash) const {
    const Index& index = index_for(hash);
    const std::uint64_t slot =
        index.slots()[scale(tag_of(hash), index.capacity)].load(std::memory_order_relaxed);
    if (slot >> 32U == tag_of(hash)) prefetch(static_cast<Id>(slot));
  }
  void prefetch(Id id) const {
    prefetch_line(address(id));
    prefetch_line(address(id) + 63);
  }

  Id intern(Bytes bytes, std::uint64_t hash, Cursor& cursor) {
    const Id id = find(index_for(hash), bytes, tag_of(hash)).id;
    return id != 0 ? id : add(bytes, hash, cursor);
  }

  [[nodiscard]] Bytes operator[](Id id) const {
    const std::byte* const start = address(id);
    if (fixed_size_) return {start, *fixed_size_};
    const std::byte* at = start;
    const std::size_t size = get_varint(at);
    return {start + aligned(static_cast<std::size_t>(at - start)), size};
  }

  // These are for when no other thread is in the table.
  void free_outgrown();
  // Of fixed-size strings: above every id, even once `cursors` have added `more` between them.
  [[nodiscard]] std::size_t id_limit(std::size_t more, std::size_t cursors) const;
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] std::size_t coming_bytes() const;  // for indexes that are about to grow

 private:
  static constexpr unsigned kShardBits = 4;

  // A slot holds 32 bits of the hash above the id. Id 0 is never given out.
  struct Index {
    explicit Index(std::size_t capacity)
        : pages(capacity * sizeof(std::uint64_t)), capacity(capacity) {}
    [[nodiscard]] std::atomic<std::uint64_t>* slots() const {
      return pages.as<std::atomic<std::uint64_t>>();
    }
    Pages pages;
    std::size_t capacity;
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    std::size_t size = 0;
    std::deque<Index> generations;  // a reader may still be in an outgrown one
  };
  struct Found {
    Id id;
    std::size_t slot;
  };

  static std::uint32_t tag_of(std::uint64_t hash) { return within_shard(hash, kShardBits); }
  [[nodiscard]] const Index& index_for(std::uint64_t hash) const {
    return *indexes_[hash >> (64 - kShardBits)].load(std::memory_order_acquire);
  }
  [[nodiscard]] std::size_t aligned(std::size_t size) const {
    return (size + alignment_ - 1) & ~(alignment_ - 1);
  }
  [[nodiscard]] std::byte* address(std::size_t id) const {
    return arena_.as<std::byte>() + id * unit_;
  }

  [[nodiscard]] Found find(const Index& index, Bytes bytes, std::uint32_t tag) const {
    for (std::size_t at = scale(tag, index.capacity);; at = (at + 1) & (index.capacity - 1)) {
      const std::uint64_t slot = index.slots()[at].load(std::memory_order_acquire);
      if (slot == 0) return {0, at};
      if (slot >> 32U != tag) continue;
      const Bytes stored = (*this)[static_cast<Id>(slot)];
      if (stored.size() == bytes.size() &&
          (bytes.empty() || std::memcmp(stored.data(), bytes.data(), bytes.size()) == 0)) {
        return {static_cast<Id>(slot), at};
      }
    }
  }

  Id add(Bytes bytes, std::uint64_t hash, Cursor& cursor);
  Id copy_in(Bytes bytes, Cursor& cursor);
  void grow(std::size_t shard);

  std::optional<std::size_t> fixed_size_;
  std::size_t unit_;
  std::size_t alignment_;
  HashMask mask_;
  Pages arena_;
  std::array<std::atomic<const Index*>, 1U << kShardBits> indexes_{};
  alignas(64) std::atomic<std::size_t> units_taken_ = 1;
  std::array<Shard, 1U << kShardBits> shards_;
};

}  // namespace lockcheck::states
