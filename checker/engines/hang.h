// What a hang is, for every engine.
//
// A thread *gets out* when it makes progress, or comes to `idle`, to its end or to a wait where it
// may rest. A state is a hang if some thread can never get out, and no thread can fail, however the
// threads go on from there while each read sees the last write. Older writes do not count, since
// they are not shown for ever. So a hang under one memory model is a hang under each weaker one.
//
// From any such state the threads can go on into a *closed set*: states that all lead to each other
// and to nothing else. A hang is reported there, where it is plain who waits for whom. If no thread
// can move at all, that is a closed set of one state.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engines/states/store/key_numbers.h"
#include "memory/cells.h"
#include "memory/memory.h"
#include "program/program.h"

namespace lockcheck {

inline bool is_out(const Op& op) { return op.kind >= OpKind::idle || op.may_rest; }

// The kind of a state in which each thread is done or blocked, and one may not rest.
std::string_view classify_hang(Standing threads);

// Whether the thread holds a lock, and may be kept waiting at a built-in one. A modelled lock may
// let a waiter in, whatever its notes say.
bool may_join_wait_cycle(const Layout& layout, const Node& node);

// Whether some of these want locks that they hold among themselves.
bool has_wait_cycle(Standing threads);

// Judges states in which threads can still move, by following them one operation at a time. It
// remembers what it has seen, so many questions cost little more than one.
class HangSearch {
 public:
  // `heed_limits` is told now and then how many states it holds, and may throw LimitReached.
  HangSearch(Program& program, std::function<void(const HangSearch&)> heed_limits);

  // The kind of hang, if this state is in a closed set that is one. `newest` gives the last value
  // of a location, and no store may be waiting in a buffer.
  std::optional<std::string_view> judge(Standing threads,
                                        const std::function<Value(LocationId)>& newest);

  [[nodiscard]] std::size_t states() const { return states_.size(); }
  [[nodiscard]] std::size_t bytes() const;
  void forget();

 private:
  using Threads = std::uint64_t;  // a bit for each
  using Number = std::uint32_t;

  struct State {
    Threads can_get_out = 0;  // as far as is known
    std::uint32_t last_walk = 0;
    bool judged = false;
  };
  struct Step {
    Number to;
    ThreadId thread;
    bool progress;
  };

  Number number_of_memory();
  Number number_of(Standing threads, Number memory);
  void unpack(Number state);
  void add_steps(ThreadId thread, std::vector<Step>& steps);
  bool can_get_out(Number start, ThreadId thread);
  void judge_all_from(Number start);
  void judge_closed_set(const std::vector<Number>& members);

  Program& program_;
  std::function<void(const HangSearch&)> heed_limits_;
  Cells cells_;

  // A state's key is the number of its nodes, and that of its memory. The nodes are numbered by
  // pairs: the number of those before, and one more.
  std::unordered_map<std::string, Number> memory_numbers_;
  std::vector<const std::string*> memories_;
  states::KeyNumbers node_pairs_;
  states::KeyNumbers keys_;
  std::vector<State> states_;
  std::unordered_map<Number, std::string_view> kinds_;  // of states in closed sets that are hangs
  std::uint32_t walks_ = 0;
  std::size_t unpacked_ = 0;

  // The state unpacked last.
  std::vector<const Node*> threads_;
  Cells::Image memory_;
  Number memory_number_ = 0;
};

}  // namespace lockcheck
