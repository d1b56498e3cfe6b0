// A program on a memory model: the successors of a state, and the facts that judge it.
#pragma once

#include <memory>

#include "engines/states/state_list.h"
#include "engines/states/symmetry.h"
#include "memory/memory.h"
#include "program/counterexample.h"
#include "program/program.h"

namespace lockcheck::states {

class Renumberings;

struct MachineOptions {
  MemoryModel model = MemoryModel::sc;
  MemoryOptions memory;
  bool fuse = false;  // run on, with no thread switch, through operations that commute
  const Symmetry* symmetry = nullptr;  // give each state as the least of its renamings
  bool record_moves = false;
  bool ghosts_race = false;                    // see Attempt
  bool drops_covered = false;                  // the search does: see store/uncovered_states.h
  const Renumberings* renumberings = nullptr;  // for a search of products

  // The same states, one operation at a time and as they really are.
  [[nodiscard]] MachineOptions stepwise() const {
    return {model, {memory.reduce, memory.approximate, false}, false, nullptr, true};
  }
};

// One for each OS thread.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual void initial(StateList& out) = 0;

  // The rest are about the state loaded last.
  virtual void load(StateRef state) = 0;

  // These append, in an order that depends only on the state's content.
  virtual void expand(StateList& out) = 0;
  virtual void expand(ThreadId thread, StateList& out) = 0;
  virtual void copy(StateList& out) = 0;

  // Appends the other renamings of a state that the search gave, whose nodes are the same. It may
  // load the state.
  virtual void mirrors(StateRef state, StateList& out) = 0;

  [[nodiscard]] virtual Value newest(LocationId location) const = 0;
  [[nodiscard]] virtual bool buffered(ThreadId thread) const = 0;
  [[nodiscard]] virtual Mover mover(ThreadId thread) const = 0;

  // Whether the thread refuses the newest value that it can see.
  [[nodiscard]] virtual bool blocked(ThreadId thread) = 0;

  // With record_moves: each location that expanding has read, written or waited on, in order.
  [[nodiscard]] virtual std::span<const LocationId> looked_at() const = 0;

  // Whether the step that led here raced.
  [[nodiscard]] virtual bool raced() const = 0;

  // Whether a step from this node has ever begun another turn of a loop, with no progress.
  [[nodiscard]] virtual bool has_repeated(NodeId node) const = 0;

  // Whether a successor was ever left out for its size.
  [[nodiscard]] virtual bool overflowed() const = 0;
};

std::unique_ptr<Machine> make_machine(Program& program, const MachineOptions& options);

}  // namespace lockcheck::states
