// Which bytes of private memory may still be read, at each *point*: a stack of calls, with the
// instruction that each is at. The others are put back to their first values, so that states which
// differ only in them are one.
//
// Each step says which bytes it read before it wrote them, and which it wrote. A byte is live at a
// point if a step from there reads it, or leads without writing it to a point where it is live. A
// counter that is only added to is live only if it is live afterwards.
//
// Claim: if no byte was ever dropped at a point where it is live, nothing is lost. Why: by
// induction, a state agrees with the real one on the bytes that are live at its point. A step reads
// only those, so it does what the real one does. Each byte that is live after it was written by it,
// or was live before. If a dropped byte does prove live, the search starts again.
//
// Off with --no-infer dead-state. Guarded by tests/c/test_agreement.py.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "sources/c/run/memory.h"
#include "sources/c/run/process.h"
#include "support/wire.h"

namespace lockcheck::c {

class Liveness {
 public:
  using PointId = std::uint32_t;

  PointId point_of(const Process& process);

  // Ends the memory's step. There is no `to` if the process has ended. True if it taught anything.
  bool add_step(std::optional<PointId> from, std::optional<PointId> to, Memory& memory);

  // From now on, points that are known drop what is dead now. Others drop nothing.
  void begin_search();
  // The word with its dead bytes put back.
  Value without_dead(PointId point, Address address, const Memory::Word& word);
  [[nodiscard]] bool dropped_too_much() const { return dropped_too_much_; }

  void save(Message& out) const;
  void load(WireReader& in);

 private:
  struct Bytes {
    ByteMask live = 0;
    ByteMask kept = 0;
    ByteMask dropped = 0;
  };
  struct Written {
    ByteMask defined = 0;  // by every step between the two points
    ByteMask counted = 0;  // by any
  };
  using Steps = AddressMap<Written>;
  struct Point {
    AddressMap<Bytes> words;
    std::map<PointId, Steps> sources;
    bool drops = false;
  };

  PointId point_of(std::vector<Value> calls);
  bool make_live(PointId point, Address word, ByteMask bytes, Written after);

  std::map<std::vector<Value>, PointId> ids_;
  std::deque<Point> points_;
  bool dropped_too_much_ = false;
};

}  // namespace lockcheck::c
