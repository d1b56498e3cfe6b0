// RC11 as a machine of views: the promise-free part of Kang et al., "A Promising Semantics for
// Relaxed-Memory Concurrency" (POPL 2017), with race detection.
//
// A *stamp* is a write's place in its location's order, and each atomic location has a *column* of
// writes. A *view* has a stamp for each column, the oldest that may be read, and a *race bit* for
// each recent access that it is not ordered after. A write's *gap* says whether another may go
// straight after it. `fenced` is the view that seq_cst fences share.
//
// It differs from RC11 in two ways. Seq_cst accesses count as release and acquire, which allows
// more. Seq_cst fences take effect in the order that they run, which allows a little less.
#pragma once

#include <cstdint>
#include <vector>

#include "memory/memory.h"
#include "memory/view.h"

namespace lockcheck {

class ViewMemory {
 public:
  static constexpr bool kTracksRaces = true;
  static constexpr bool kHasChoices = true;
  static constexpr bool kKnowsThreads = true;

  // Whether another write can go straight after this one.
  enum class Gap : std::uint8_t {
    open,
    closed,   // a read-modify-write has read it
    several,  // it stands for more than one write, and not all are closed
  };

  // An atomic location's writes are ordered by stamp. When approximating, old writes that no view
  // tells apart share a stamp, and form a stale set with no order and no two equal values.
  struct Write {
    Value value;
    std::uint32_t view;    // where in `lanes`
    std::uint16_t column;  // which atomic location
    Stamp stamp;
    Gap gap;
  };

  // A thread's last release to one location, which its later writes there carry on.
  struct Sequence {
    ThreadId thread;
    std::uint32_t column;
    std::uint32_t view;
  };

  struct State {
    std::vector<Lane> lanes;          // the fixed views, then those of writes and sequences
    std::vector<Write> writes;        // by column, stamp and value
    std::vector<Value> cells;         // locations that are never read stale
    std::vector<Sequence> sequences;  // by thread and column
    bool raced = false;
    bool overflowed = false;
  };

  // What another reader of the encoding needs. See views_codec.cpp.
  struct Format {
    std::size_t threads;
    std::size_t columns;
    std::size_t cells;
    std::size_t views_per_thread;
    std::size_t fixed_views;
    ViewShape shape;
  };

  // A write's header byte: its gap, and how it relates to the next write.
  static constexpr unsigned kGapMask = 3;
  static constexpr unsigned kEndsStamp = 4;
  static constexpr unsigned kEndsColumn = 8;

  ViewMemory(const Layout& layout, MemoryOptions options);

  [[nodiscard]] Format format() const {
    return {
        threads_, columns_.size(), cell_count_, views_per_thread_, fixed_lanes_ / shape_.lanes(),
        shape_};
  }

  [[nodiscard]] State initial() const;
  void choices(const State& state, ThreadId thread, const Op& op, std::vector<Choice>& out);
  void apply(State& state, ThreadId thread, const Op& op, Choice choice, Value written) const;
  [[nodiscard]] Mover mover(const State& state, ThreadId thread, const Op& op) const;

  // Whether the thread would know no more after reading the write at `older` than that at `slot`.
  bool tells_no_more(const State& state, ThreadId thread, std::size_t older, std::size_t slot);

  static bool buffered(const State&, ThreadId) { return false; }
  static void flush(State&, ThreadId) {}

  [[nodiscard]] Value newest(const State& state, LocationId location) const;
  [[nodiscard]] Value visible(const State& state, ThreadId, LocationId location) const {
    return newest(state, location);
  }
  static bool raced(const State& state) { return state.raced; }
  static bool overflowed(const State& state) { return state.overflowed; }

  void tidy(State& state, Standing standing);
  void rename(const State& from, const Renaming& renaming, State& to);
  [[nodiscard]] std::size_t most_bytes(const State& state) const;
  std::byte* encode(const State& state, std::byte* out);
  void decode(Bytes bytes, State& state);

 private:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};
  static constexpr Stamp kLastStamp = 250;

  struct Place {
    std::uint32_t column = kNone;     // if it keeps old writes
    std::uint32_t cell = kNone;       // if not
    std::uint32_t view = kNone;       // of a lock or semaphore: all that was released to it
    std::uint32_t race_bits = kNone;  // its first race bit, if accesses to it can race
    bool mixed = false;
  };

  // A location's race bits: one for its last plain write, then these for each thread's last access.
  enum Access : std::uint8_t { plain_read, atomic_write, atomic_read, plain_write };

  // A thread knows `current`, will know `acquirable` after an acquire fence, and has `released`
  // for its relaxed writes to carry.
  [[nodiscard]] std::size_t current(ThreadId thread) const {
    return shape_.lanes() * views_per_thread_ * thread;
  }
  [[nodiscard]] std::size_t acquirable(ThreadId thread) const {
    return current(thread) + shape_.lanes();
  }
  [[nodiscard]] std::size_t released(ThreadId thread) const {
    return current(thread) + 2 * shape_.lanes();
  }
  // These three are there only if the layout needs them. See views_processors.cpp.
  [[nodiscard]] std::size_t ahead(ThreadId thread, std::size_t which) const {
    return current(thread) + (3 + which) * shape_.lanes();
  }
  // Each stamp is that of the thread's last early access to that column, and tells it of no other.
  [[nodiscard]] std::size_t touched_early(ThreadId thread) const {
    return ahead(thread, layout_.views_ahead);
  }
  [[nodiscard]] std::size_t awaited(ThreadId thread) const {
    return current(thread + 1) - shape_.lanes();
  }
  // What seq_cst fences have published. It has stamps only, since it is not happens-before.
  [[nodiscard]] std::size_t fenced() const { return current(threads_); }

  static Stamp& stamp(State& state, std::size_t view, std::size_t column) {
    return ViewShape::bytes_of(&state.lanes[view])[column];
  }
  static Stamp stamp(const State& state, std::size_t view, std::size_t column) {
    return ViewShape::bytes_of(&state.lanes[view])[column];
  }
  static std::size_t last_write(const State& state, std::uint32_t column);
  std::uint32_t add_view(State& state, std::size_t copied) const;
  [[nodiscard]] std::size_t race_bit_count(const Place& place) const {
    return 1 + std::size_t{threads_} * (place.mixed ? 3 : 1);
  }

  // views.cpp: the rules.
  bool covered(const State& state, ThreadId thread, std::size_t slot, std::size_t oldest);
  void fence(State& state, ThreadId thread, Order order) const;
  void learn(State& state, ThreadId thread, std::size_t view, Order order) const;
  void advance(State& state, ThreadId thread, std::uint32_t column, Stamp to) const;
  void access(State& state, ThreadId thread, const Place& place, Access kind) const;
  void write(State& state, ThreadId thread, const Op& op, std::size_t after, Value value) const;
  std::uint32_t view_for_write(State& state, ThreadId thread, const Op& op) const;

  // views_processors.cpp: what Arm and POWER add to them.
  void apply_early(State& state, ThreadId thread, Op op, Choice choice, Value written) const;
  void finish_fence(State& state, ThreadId thread, const Op& fence) const;
  void find_own_reads();

  // views_tidy.cpp: one form for states that behave alike.
  void acquire_early(State& state, ThreadId thread, const Op& op) const;
  [[nodiscard]] bool well_formed(const State& state) const;
  void drop_unreadable(State& state, Standing standing);
  void raise_to_readers(State& state, Standing standing);
  void merge_stale(State& state);
  void merge_column(State& state, std::size_t first, std::size_t last);
  void merge_equal_values(State& state) const;

  // views_codec.cpp
  struct ViewRenaming {
    const Renaming* of;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> columns;  // those that move, and where to
    std::vector<std::uint32_t> race_bits;                          // where each goes
  };
  const ViewRenaming& for_views(const Renaming& renaming);
  void rename_view(const Lane* from, const ViewRenaming& renaming, Lane* to) const;
  std::span<const std::uint32_t> list_views(const State& state);

  const Layout& layout_;
  MemoryOptions options_;
  ThreadId threads_;
  std::size_t views_per_thread_;
  ViewShape shape_;
  std::vector<Lane> own_reads_;              // by thread: a view that knows of those alone
  std::vector<Place> places_;                // by location
  std::vector<LocationId> columns_;          // the location of each column
  std::vector<LocationId> race_bit_owners_;  // the location of each race bit
  std::uint32_t cell_count_ = 0;
  std::size_t fixed_lanes_ = 0;

  std::vector<ViewRenaming> view_renamings_;
  std::vector<std::uint32_t> listed_;         // where each view of a state is, in bytes
  std::vector<Lane> scratch_;                 // one view
  std::vector<std::uint32_t> places_in_use_;  // the bytes of a view that some view has set
  std::vector<std::uint32_t> cutters_;        // the views that cut lists of writes
};

}  // namespace lockcheck
