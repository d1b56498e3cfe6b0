#include "sources/c/run/interpreter.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/MathExtras.h>

#include <ranges>

#include "sources/c/run/arithmetic.h"
#include "sources/c/run/builtins.h"

namespace lockcheck::c {
namespace {

constexpr std::uint64_t kMostTurns = 20'000'000;
constexpr std::size_t kDeepestCall = 1000;
constexpr Value kLargestObject = 1U << 30U;

const Image kNoImage;

using Values = llvm::SmallVector<Value, 8>;

}  // namespace

Interpreter::Interpreter(World& world, Owner owner, Environment* environment, bool setting_up)
    : world_(world),
      owner_(owner),
      environment_(environment),
      setting_up_(setting_up),
      memory_(world.linker, world.image, owner > 0 ? world.processes[owner - 1].image : kNoImage) {
  process_.heap = owner > 0 ? world.processes[owner - 1].heap : world.heap;
}

void Interpreter::begin(Address function, std::span<const Value> arguments) {
  pop_stack(0);
  process_.calls.clear();
  process_.registers.clear();
  Symbol* symbol = world_.linker.find(object_of(function));
  if (symbol == nullptr || !symbol->is_function) refuse("what it is to run is not a function");
  try {
    enter(world_.linker.code_of(instead_of(*symbol, true)), arguments);
  } catch (const Undefined& problem) {
    refuse(problem.what());
  }
}

Stop Interpreter::run() {
  effect_ = {};
  turns_ = 0;
  stop_ = Stop::before_operation;
  try {
    while (!process_.calls.empty()) {
      if (!execute(process_.calls.back().instruction())) return stop_;
    }
    return Stop::done;
  } catch (const Failed&) {
    return Stop::failed;
  } catch (const Undefined& problem) {
    refuse(problem.what());
  } catch (const Unsupported& what) {
    refuse(fmt::format("lockcheck cannot run {}. Write LC_STAND_IN({})", what.what(),
                       process_.calls.back().function->name));
  }
}

bool Interpreter::execute(const Instruction& at) {
  Call& top = process_.calls.back();
  const Value a = value_of(at.a);
  switch (at.opcode) {
    case Opcode::binary:
      if (const auto result = calculate(Arithmetic{at.detail}, at.bits, a, value_of(at.b))) {
        finish(at, *result);
        return true;
      }
      fail(kUndefinedBehaviour, "a division is by zero, or overflows");
    case Opcode::compare:
      finish(at, compare(at.detail, at.bits, a, value_of(at.b)) ? 1 : 0);
      return true;
    case Opcode::convert:
      finish(at, convert(Conversion{at.detail}, at.bits, at.result_bits, a));
      return true;
    case Opcode::select:
      finish(at, value_of(a != 0 ? at.b : at.c));
      return true;
    case Opcode::index: {
      // So large a step could land in another object.
      std::int64_t step = 0;
      const bool too_far = __builtin_mul_overflow(llvm::SignExtend64(value_of(at.b), at.bits),
                                                  value_of(at.c), &step) ||
                           !llvm::isInt<32>(step);
      finish(at, too_far && object_of(a) != 0 ? kWildAddress : a + step);
      return true;
    }
    case Opcode::copy: {
      Values values;
      for (std::size_t each = 1; each < at.list.size(); each += 2)
        values.push_back(value_of(at.list[each]));
      for (std::size_t each = 0; each < values.size(); ++each)
        process_.registers[top.registers + at.list[2 * each]] = values[each];
      ++top.at;
      return true;
    }
    case Opcode::jump:
      effect_.repeats |= at.turns;
      if (at.turns && ++turns_ > kMostTurns)
        refuse(environment_ != nullptr ? "this loop never reaches shared memory"
                                       : "this loop never ends");
      top.at = at.list[0];
      return true;
    case Opcode::branch:
      top.at = at.list[a != 0 ? 0 : 1];
      return true;
    case Opcode::jump_by_value:
      top.at = at.list[0];
      for (std::size_t each = 1; each < at.list.size(); each += 2) {
        if (value_of(at.list[each]) == a) top.at = at.list[each + 1];
      }
      return true;
    case Opcode::allocate:
      if (llvm::SaturatingMultiply(a, value_of(at.b)) > kLargestObject ||
          process_.stack.size() + 1 == kHeapBit)
        fail(kInvalidAccess, "the stack overflows");
      process_.stack.push_back(a * value_of(at.b));
      finish(at, private_address(owner_, false, process_.stack.size() - 1));
      return true;
    case Opcode::call:
      ++turns_;  // so that a loop with a long body is stopped as soon
      return call(at);
    case Opcode::leave: {
      Values results;
      for (const Operand each : at.list) results.push_back(value_of(each));
      leave(results);
      return true;
    }
    case Opcode::mark: {
      MarksMet& met = world_.marks_met[top.function];
      met.resize(top.function->marks.size());
      MarkMet& mark = met[value_of(at.b)];
      (environment_ != nullptr ? mark.beside_others : mark.alone) = true;
      mark.in_shared_memory |= is_shared(object_of(a));
      ++top.at;
      return true;
    }
    case Opcode::unreachable:
      fail(kUndefinedBehaviour, "it comes to a place that is marked as unreachable");
    case Opcode::unsupported:
      throw Unsupported(at.text);
    default:
      return access(at);
  }
}

void Interpreter::finish(const Instruction& at, Value result) {
  Call& top = process_.calls.back();
  if (at.results > 0) process_.registers[top.registers + at.result] = result;
  ++top.at;
}

bool Interpreter::call(const Instruction& at) {
  Values arguments;
  for (const Operand each : at.list) arguments.push_back(value_of(each));
  Symbol& target = target_of(value_of(at.a), at);
  if (!target.code) {
    if (const Builtins::Handler handler = Builtins::find(target.name))
      return Builtins(*this, at, arguments).call(handler);
  }
  if (process_.calls.size() == kDeepestCall) fail(kInvalidAccess, "the stack overflows");
  enter(world_.linker.code_of(target), arguments);
  return true;
}

// An address with offset 1 is from LC_INNER, and goes past what is around the function.
Symbol& Interpreter::target_of(Address address, const Instruction& at) {
  Symbol* called = is_symbol(object_of(address)) ? world_.linker.find(object_of(address)) : nullptr;
  if (called == nullptr || !called->is_function || offset_of(address) > 1)
    fail(kInvalidAccess, "it calls through a pointer that leads to no function");
  Symbol& target = instead_of(*called, offset_of(address) == 0);
  if (&target == called) return target;
  const Function& code = world_.linker.code_of(target);
  const bool returns_alike =
      code.returns.empty() || at.returns.empty() || code.returns == at.returns;
  if (!at.text.starts_with(code.signature) || !returns_alike) {
    refuse(
        fmt::format("{} no longer takes the parameters that the harness expects, or returns "
                    "another type. Change {} to fit it",
                    called->name, code.is_around ? "its LC_AROUND" : "its stand-in"));
  }
  return target;
}

Symbol& Interpreter::instead_of(Symbol& function, bool from_outside) {
  if (from_outside && function.around != nullptr) {
    world_.arounds_run.insert(function.name);
    return *function.around;
  }
  if (function.stand_in == nullptr || world_.real.contains(function.name)) return function;
  world_.stand_ins_run.insert(&function);
  return *function.stand_in;
}

void Interpreter::enter(const Function& function, std::span<const Value> arguments) {
  const auto first = static_cast<std::uint32_t>(process_.registers.size());
  process_.calls.push_back(
      {&function, 0, first, static_cast<std::uint32_t>(process_.stack.size()), ++calls_made_});
  process_.registers.resize(first + function.registers);
  std::ranges::copy(arguments | std::views::take(function.signature.size()),
                    process_.registers.begin() + first);
}

// A stand-in that returns nothing gives zeros.
void Interpreter::leave(std::span<const Value> results) {
  pop_stack(process_.calls.back().stack);
  process_.registers.resize(process_.calls.back().registers);
  process_.calls.pop_back();
  if (process_.calls.empty()) return;
  Call& caller = process_.calls.back();
  const Instruction& at = caller.instruction();
  for (std::size_t each = 0; each < at.results; ++each) {
    process_.registers[caller.registers + at.result + each] =
        each < results.size() ? results[each] & llvm::maskTrailingOnes<Value>(at.result_bits) : 0;
  }
  ++caller.at;
}

void Interpreter::pop_stack(std::size_t size) {
  for (; process_.stack.size() > size; process_.stack.pop_back())
    memory_.clear(private_address(owner_, false, process_.stack.size() - 1), process_.stack.back());
}

Position Interpreter::position() const {
  for (const Call& each : process_.calls | std::views::reverse) {
    if (!each.function->is_wrapper) return each.instruction().position;
  }
  return process_.calls.empty() ? Position{} : process_.calls.back().instruction().position;
}

void Interpreter::fail(std::string kind, std::string message) {
  failure_ = {std::move(kind), std::move(message), position()};
  throw Failed();
}

void Interpreter::refuse(const std::string& problem) const {
  std::string text = owner_ > 0 ? world_.processes[owner_ - 1].name
                                : std::string(setting_up_ ? "the set-up" : "a check");
  if (!process_.calls.empty()) {
    const Position at = process_.calls.back().instruction().position;
    text += fmt::format(", at {}:{}", at.file, at.line);
  }
  text += ": " + problem;
  const char* joint = ". It is in ";
  for (const Call& each : process_.calls | std::views::reverse | std::views::take(12))
    text += std::exchange(joint, ", from ") + each.function->name;
  throw ModelError(text);
}

}  // namespace lockcheck::c
