// The functions that the interpreter itself provides: those of lockcheck/harness.h, and a few of
// the C library's.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "sources/c/run/interpreter.h"
#include "sources/common/lock_word.h"

namespace lockcheck::c {

// One call of one.
class Builtins {
 public:
  // The result, or nothing if the process must stop.
  using Result = std::optional<Value>;
  using Handler = Result (Builtins::*)();

  // Null if there is none of that name.
  static Handler find(const std::string& name);

  Builtins(Interpreter& interpreter, const Instruction& at, std::span<const Value> arguments)
      : in_(interpreter),
        world_(interpreter.world_),
        process_(interpreter.process_),
        at_(at),
        arguments_(arguments) {}

  bool call(Handler handler);

 private:
  // builtins.cpp
  Result copy_memory();
  Result set_memory();
  Result compare_memory();
  Result set_jump();
  Result long_jump();
  Result allocate();
  Result free();
  Result size_of();
  Result inner();
  Result fail();
  Result exit();
  Result choose();
  Result remark();
  Result reached();
  Result measure();
  Result idle();
  Result progress();
  Result resting();

  // builtins_setup.cpp
  Result shared();
  Result ghost();
  Result processes();
  Result when_idle();
  Result at_end();
  Result use_real();
  Result racy();
  Result statistic();
  Result assume();
  Result refuse();
  Result show_bits();
  Result name();

  // builtins_locks.cpp
  Result lock();
  Result try_lock();
  Result spin_lock();
  Result unlock();
  Result held();
  Result held_lock();
  Result note_waiting();
  Result note_acquired();
  Result note_released();
  Result semaphore_wait();
  Result semaphore_post();
  Result wait_while();
  Result acquire(Hold hold, bool waits);
  Hold hold_for(Value mode, bool built_in, LockUse use);
  std::vector<Hold>::iterator find_held();

  [[nodiscard]] Value argument(std::size_t place) const;
  [[nodiscard]] int integer(std::size_t place) const { return static_cast<int>(argument(place)); }
  std::string formatted(std::size_t place);
  World& setting_up();
  Address shared_range(std::size_t size);
  Environment& environment();
  void expect_no_check() const;

  Interpreter& in_;
  World& world_;
  Process& process_;
  const Instruction& at_;
  std::span<const Value> arguments_;
  bool jumped_ = false;
};

}  // namespace lockcheck::c
