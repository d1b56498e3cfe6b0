// A relation with every pair written out, for the axioms of Arm and POWER, which compose and
// intersect more freely than relations.h can.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace lockcheck::validator {

class Matrix {
 public:
  explicit Matrix(std::size_t size) : size_(size), words_((size + 63) / 64), bits_(size * words_) {}
  Matrix(std::size_t size, const std::function<bool(std::size_t, std::size_t)>& holds);

  [[nodiscard]] bool has(std::size_t from, std::size_t to) const {
    return (bits_[from * words_ + to / 64] >> (to % 64) & 1U) != 0;
  }
  void add(std::size_t from, std::size_t to) {
    bits_[from * words_ + to / 64] |= std::uint64_t{1} << (to % 64);
  }

  friend Matrix operator|(Matrix left, const Matrix& right);
  friend Matrix operator&(Matrix left, const Matrix& right);
  friend Matrix operator*(const Matrix& first, const Matrix& second);  // first ; second
  bool operator==(const Matrix&) const = default;

  [[nodiscard]] Matrix plus() const;
  [[nodiscard]] Matrix or_equal() const;
  [[nodiscard]] Matrix star() const { return plus().or_equal(); }
  [[nodiscard]] bool irreflexive() const;
  [[nodiscard]] bool acyclic() const { return plus().irreflexive(); }

 private:
  void add_row(std::size_t row, const Matrix& other, std::size_t theirs);

  std::size_t size_;
  std::size_t words_;  // in a row
  std::vector<std::uint64_t> bits_;
};

}  // namespace lockcheck::validator
