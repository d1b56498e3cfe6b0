#include "validator/matrix.h"

namespace lockcheck::validator {

Matrix::Matrix(std::size_t size, const std::function<bool(std::size_t, std::size_t)>& holds)
    : Matrix(size) {
  for (std::size_t from = 0; from < size; ++from) {
    for (std::size_t to = 0; to < size; ++to) {
      if (holds(from, to)) add(from, to);
    }
  }
}

void Matrix::add_row(std::size_t row, const Matrix& other, std::size_t theirs) {
  for (std::size_t at = 0; at < words_; ++at)
    bits_[row * words_ + at] |= other.bits_[theirs * words_ + at];
}

Matrix operator|(Matrix left, const Matrix& right) {
  for (std::size_t at = 0; at < left.bits_.size(); ++at) left.bits_[at] |= right.bits_[at];
  return left;
}

Matrix operator&(Matrix left, const Matrix& right) {
  for (std::size_t at = 0; at < left.bits_.size(); ++at) left.bits_[at] &= right.bits_[at];
  return left;
}

Matrix operator*(const Matrix& first, const Matrix& second) {
  Matrix both(first.size_);
  for (std::size_t from = 0; from < first.size_; ++from) {
    for (std::size_t by = 0; by < first.size_; ++by) {
      if (first.has(from, by)) both.add_row(from, second, by);
    }
  }
  return both;
}

Matrix Matrix::plus() const {
  Matrix closure = *this;
  for (std::size_t by = 0; by < size_; ++by) {
    for (std::size_t from = 0; from < size_; ++from) {
      if (closure.has(from, by)) closure.add_row(from, closure, by);
    }
  }
  return closure;
}

Matrix Matrix::or_equal() const {
  Matrix wider = *this;
  for (std::size_t each = 0; each < size_; ++each) wider.add(each, each);
  return wider;
}

bool Matrix::irreflexive() const {
  for (std::size_t each = 0; each < size_; ++each) {
    if (has(each, each)) return false;
  }
  return true;
}

}  // namespace lockcheck::validator
