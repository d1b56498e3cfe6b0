// Runs one process from one operation on shared memory to the next.
//
// It stops *in front of* an operation, and begins that instruction again when it goes on. So an
// instruction may change nothing before its last operation, but for Process::read and `written`.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <span>
#include <string>

#include "sources/c/run/memory.h"
#include "sources/c/run/process.h"
#include "sources/c/run/world.h"

namespace lockcheck::c {

enum class Stop : std::uint8_t {
  before_operation,
  blocked,  // it refused the operation's result, and nothing has changed
  failed,
  done,
};

class Interpreter {
 public:
  // With no environment it is alone, as in set-up or a check, and treats shared memory as its own.
  // With `setting_up` it may add to the world.
  Interpreter(World& world, Owner owner, Environment* environment, bool setting_up = false);

  // Makes this the only call.
  void begin(Address function, std::span<const Value> arguments = {});

  // Throws ModelError, and whatever the linker or the environment throws.
  Stop run();

  Process& process() { return process_; }
  Memory& memory() { return memory_; }

  // Of the last run().
  [[nodiscard]] const Effect& effect() const { return effect_; }
  [[nodiscard]] const Failure& failure() const { return failure_; }

  // The innermost line that is in no wrapper.
  [[nodiscard]] Position position() const;

  std::string text_at(Address address);

  // If set, what the process says with lc_remark is added to it.
  std::optional<std::vector<std::string>> remarks;

 private:
  friend class Builtins;
  struct Failed {};

  // interpreter.cpp. Those that return a bool give false if the process must stop.
  bool execute(const Instruction& at);
  bool call(const Instruction& at);
  Symbol& target_of(Address address, const Instruction& at);
  Symbol& instead_of(Symbol& function, bool from_outside);
  void enter(const Function& function, std::span<const Value> arguments);
  void leave(std::span<const Value> results);
  void pop_stack(std::size_t size);
  void finish(const Instruction& at, Value result);
  [[nodiscard]] Value value_of(Operand operand) const {
    const Call& top = process_.calls.back();
    return (operand & kConstant) != 0 ? top.function->constants[operand ^ kConstant]
                                      : process_.registers[top.registers + operand];
  }
  [[noreturn]] void fail(std::string kind, std::string message);
  [[noreturn]] void refuse(const std::string& problem) const;

  // accesses.cpp
  bool access(const Instruction& at);
  std::optional<Value> update(Address address, unsigned size, Request request,
                              llvm::function_ref<std::optional<Value>(Value)> change);
  bool read(Address address, std::size_t size, Order order, std::size_t read_before = 0);
  bool write(Address address, std::span<const std::byte> bytes, Order order);
  std::uint32_t size_of(ObjectId object);
  void expect_valid(Address address, std::size_t size, bool writes);
  [[nodiscard]] bool is_seen_by_others(Address address) const {
    return environment_ != nullptr && is_shared(object_of(address));
  }
  [[nodiscard]] bool is_statistic(Address address, std::size_t size) const;

  World& world_;
  Owner owner_;
  Environment* environment_;
  bool setting_up_;
  Memory memory_;
  Process process_;
  std::uint64_t calls_made_ = 0;

  Stop stop_ = Stop::done;
  Effect effect_;
  Failure failure_;
  std::uint64_t turns_ = 0;  // of loops, and calls, in this run()
};

}  // namespace lockcheck::c
