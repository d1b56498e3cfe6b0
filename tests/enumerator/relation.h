// Sets of events and relations on them, so that axioms can be written as papers write them.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace lockcheck::oracle {

inline constexpr std::size_t kMaxEvents = 32;

using Set = std::uint32_t;

constexpr Set only(std::size_t event) { return Set{1} << event; }

class Relation {
 public:
  explicit Relation(std::size_t size) : size_(size) {}

  void add(std::size_t from, std::size_t to) { rows_[from] |= only(to); }
  [[nodiscard]] Set after(std::size_t from) const { return rows_[from]; }
  [[nodiscard]] bool has(std::size_t from, std::size_t to) const {
    return (rows_[from] & only(to)) != 0;
  }

  Relation operator|(const Relation& other) const {
    return by_row([&](std::size_t from) { return rows_[from] | other.rows_[from]; });
  }
  Relation operator&(const Relation& other) const {
    return by_row([&](std::size_t from) { return rows_[from] & other.rows_[from]; });
  }
  Relation operator-(const Relation& other) const {
    return by_row([&](std::size_t from) { return rows_[from] & ~other.rows_[from]; });
  }

  bool operator==(const Relation&) const = default;

  // Composition.
  Relation operator*(const Relation& other) const {
    return by_row([&](std::size_t from) {
      Set reached = 0;
      for (Set via = rows_[from]; via != 0; via &= via - 1) {
        reached |= other.rows_[static_cast<std::size_t>(std::countr_zero(via))];
      }
      return reached;
    });
  }

  [[nodiscard]] Relation from(Set sources) const {
    return by_row([&](std::size_t from) { return (sources & only(from)) != 0 ? rows_[from] : 0; });
  }
  [[nodiscard]] Relation to(Set targets) const {
    return by_row([&](std::size_t from) { return rows_[from] & targets; });
  }
  [[nodiscard]] Relation within(Set events) const { return from(events).to(events); }

  [[nodiscard]] Relation or_same() const {
    return by_row([&](std::size_t from) { return rows_[from] | only(from); });
  }

  [[nodiscard]] Relation closure() const {
    Relation closed = *this;
    for (std::size_t via = 0; via < size_; ++via) {
      for (std::size_t from = 0; from < size_; ++from) {
        closed.rows_[from] |= closed.has(from, via) ? closed.rows_[via] : 0;
      }
    }
    return closed;
  }

  [[nodiscard]] bool irreflexive() const {
    for (std::size_t event = 0; event < size_; ++event) {
      if (has(event, event)) return false;
    }
    return true;
  }
  [[nodiscard]] bool acyclic() const { return closure().irreflexive(); }

 private:
  template <class Row>
  [[nodiscard]] Relation by_row(const Row& row) const {
    Relation relation(size_);
    for (std::size_t from = 0; from < size_; ++from) relation.rows_[from] = row(from);
    return relation;
  }

  std::size_t size_;
  std::array<Set, kMaxEvents> rows_{};
};

}  // namespace lockcheck::oracle
