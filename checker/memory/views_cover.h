// Whether one memory of views allows all that another does. It reads their encodings where they
// lie.
//
// Memory A *covers* B if their cells and newest values are equal, and each column's stamps in B can
// be sent to stamps in A, never in reverse order and the newest to the newest, so that:
//
// - each write of B finds one of its value there, whose gap is no more closed;
// - each view of A, be it a thread's, a lock's, a write's or a sequence's, points no later than its
//   counterpart is sent, and has all of that one's race bits;
// - a write that stands alone in A takes one stamp of B, which stands alone too, and one that an
//   update would close takes at most one write that is not closed.
//
// Claim: threads that stand at the same nodes can copy every run from B in A, with the same
// results, and A races whenever B does. Why: a read of B can be made in A, of the write that it is
// sent to, and joins views that are no higher. A write goes after the counterpart of the one that
// it follows, which is open. By the last rule nothing else of B relied on that gap, so the stamps
// can be sent on as before, with the new write to the new one. A lower view forbids nothing, and
// hides no race. So A still covers B after each operation.
//
// Covering is transitive, and covers() finds a way to send the stamps if there is one. The search
// rests on both to keep the same states in whatever order they come.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "memory/views.h"

namespace lockcheck {

// Bits for things that a memory allows. One that covers another has all of that one's bits.
struct Freedoms {
  std::array<std::uint64_t, 4> words{};

  [[nodiscard]] bool include(const Freedoms& other) const {
    return ((other.words[0] & ~words[0]) | (other.words[1] & ~words[1]) |
            (other.words[2] & ~words[2]) | (other.words[3] & ~words[3])) == 0;
  }
  bool operator==(const Freedoms&) const = default;
};

// It points into the bytes that it has read.
class EncodedViews {
 public:
  explicit EncodedViews(ViewMemory::Format format);

  void read(Bytes bytes);

  // A hash of all that must be equal in memories that cover each other.
  [[nodiscard]] std::uint64_t fixed_part() const;
  [[nodiscard]] Freedoms freedoms() const;
  [[nodiscard]] std::size_t writes() const { return write_count_; }

  bool covers(const EncodedViews& other);

 private:
  using Gap = ViewMemory::Gap;

  struct Write {
    Value value;
    Stamp stamp;
    Gap gap;
    bool alone;
  };

  // Of writes_.
  struct Span {
    std::size_t begin;
    std::size_t end;
  };

  // One byte of every view: those that are always there, then the writes', then the sequences'.
  struct Row {
    std::uint32_t place;
    const std::uint8_t* bytes;
  };

  [[nodiscard]] std::size_t first_of(std::size_t column) const { return starts_[column]; }
  [[nodiscard]] std::size_t newest_of(std::size_t column) const { return starts_[column + 1] - 1; }
  [[nodiscard]] std::span<const Row> stamp_rows() const {
    return std::span(rows_).first(stamp_row_count_);
  }
  [[nodiscard]] std::span<const Row> race_rows() const {
    return std::span(rows_).subspan(stamp_row_count_);
  }
  template <class Test>
  [[nodiscard]] std::uint64_t lasting_views_where(const std::uint8_t* row, const Test& test) const;

  [[nodiscard]] bool has_same_fixed_part(const EncodedViews& other) const;
  bool send_stamps(const EncodedViews& other, std::size_t column);
  bool takes(Span ours, const EncodedViews& other, Span theirs);
  [[nodiscard]] Span stamp_before(std::size_t end, std::size_t first) const;
  [[nodiscard]] bool is_lower(std::size_t view, const EncodedViews& other,
                              std::size_t theirs) const;
  [[nodiscard]] bool are_fixed_views_lower(const EncodedViews& other) const;
  [[nodiscard]] bool are_sequences_lower(const EncodedViews& other) const;

  ViewMemory::Format format_;
  bool raced_ = false;
  Bytes cells_;
  std::vector<std::uint64_t> sequences_;  // each one's thread and column
  std::vector<Write> writes_;
  std::size_t write_count_ = 0;
  std::vector<std::uint32_t> starts_;  // by column: its first write
  std::vector<Row> rows_;              // those that are not all 0
  std::size_t stamp_row_count_ = 0;
  std::vector<const std::uint8_t*> row_at_;  // by place
  std::vector<std::uint8_t> zeros_;

  // For covers(). The first is by column and stamp, the next two by the other's write.
  std::vector<Stamp> sent_to_;
  std::vector<std::uint32_t> counterpart_;
  std::vector<Stamp> too_late_;
  std::vector<std::uint8_t> is_claimed_;  // by write
};

}  // namespace lockcheck
