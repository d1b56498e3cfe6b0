// All that a thread remembers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "program/op.h"

namespace lockcheck {

using HistoryId = std::uint32_t;
inline constexpr HistoryId kEmptyHistory = 0;

struct Memento {
  enum Kind : std::uint8_t { result, entered, returned, turn, failed, error_number };
  Value value = 0;
  Kind kind = result;

  bool operator==(const Memento&) const = default;
};

// A tree of histories, in which equal ones have equal ids.
class HistoryIds {
 public:
  HistoryId extend(HistoryId history, Memento memento);

 private:
  struct Slot {
    Memento memento;
    HistoryId parent = 0;
    HistoryId id = kEmptyHistory;  // empty: the slot is free
  };

  Slot& slot_for(HistoryId history, Memento memento);

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  HistoryId count_ = 0;
};

// One run's history. To forget is to go back to an earlier length.
class History {
 public:
  [[nodiscard]] std::size_t length() const { return mementos_.size(); }

  void add(Memento::Kind kind, Value value = 0) { mementos_.push_back({value, kind}); }
  void add(Memento::Kind kind, std::span<const std::byte> bytes);

  void forget_after(std::size_t length) {
    mementos_.erase(mementos_.begin() + static_cast<std::ptrdiff_t>(length), mementos_.end());
    if (ids_.size() > length) ids_.resize(length);
  }

  // Most runs are replays that never ask, so ids are looked up only now.
  HistoryId id(HistoryIds& ids);

 private:
  std::vector<Memento> mementos_;
  std::vector<HistoryId> ids_;  // of each prefix, as far as is known
};

}  // namespace lockcheck
