// A C function as the interpreter runs it: a flat list of instructions over 64-bit registers. A
// narrower value is kept with its upper bits clear.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "program/source.h"
#include "sources/c/code/address.h"

namespace llvm {
class DISubprogram;
}

namespace lockcheck::c {

// A register or, with kConstant, a place in Function::constants.
using Operand = std::uint32_t;
inline constexpr Operand kConstant = 1U << 31U;

// a, b and c are an instruction's operands, and `bits` is their width.
enum class Opcode : std::uint8_t {
  binary,            // `detail` is an Arithmetic
  compare,           // `detail` is LLVM's predicate
  convert,           // `detail` is a Conversion, to `result_bits`
  select,            // a ? b : c
  index,             // a + b * c, where b is signed
  copy,              // the list has pairs of a register and its value. All are read first
  jump,              // to list[0]
  branch,            // to list[0] if a, or else to list[1]
  jump_by_value,     // the list has a default target, and pairs of a constant and a target
  allocate,          // a * b bytes of the stack
  load,              // from a
  store,             // b to a
  update,            // a, with b. `detail` is an Arithmetic
  compare_exchange,  // a, from b to c
  fence,             // unless a
  call,              // a, with the list as its arguments
  leave,             // returns the list
  mark,              // notes that it has come to marks[b], with the address a
  unreachable,
  unsupported,  // `text` says what it is
};

enum class Arithmetic : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  divide_signed,
  remainder,
  remainder_signed,
  shift_left,
  shift_right,
  shift_right_signed,
  bit_and,
  bit_or,
  bit_xor,
  bit_nand,
  replace,
  greater,
  greater_signed,
  lesser,
  lesser_signed,
  add_overflows,
  add_overflows_signed,
  subtract_overflows,
  subtract_overflows_signed,
  multiply_overflows,
  multiply_overflows_signed,
  add_real,
  subtract_real,
  multiply_real,
  divide_real,
};

enum class Conversion : std::uint8_t {
  truncate,
  extend_sign,
  real_to_real,
  real_to_integer,
  signed_to_real,
  unsigned_to_real,
  count_ones,
  leading_zeros,
  trailing_zeros,
  swap_bytes,
};

struct Instruction {
  Opcode opcode = Opcode::unreachable;
  std::uint8_t detail = 0;
  std::uint8_t bits = 64;
  std::uint8_t result_bits = 64;
  Order order = Order::plain;  // a volatile access is relaxed
  Order failure_order = Order::relaxed;
  bool turns = false;   // a jump that begins another turn of a loop
  bool counts = false;  // the load or the store of `x += y`, where nothing else uses what is read
  bool result_is_used = false;
  std::uint8_t results = 0;  // how many registers it sets, from `result` on
  std::uint32_t result = 0;
  Operand a = kConstant;
  Operand b = kConstant;
  Operand c = kConstant;
  std::vector<std::uint32_t> list{};
  std::string text{};  // of a call: its signature
  std::string returns{};
  Position position{};
};

// A stretch of code that has no branch and no call before its end, or else the use of a field.
struct Mark {
  std::vector<Position> lines{};
  bool only_fails = false;  // it ends in a call that never returns, as a failed Assert does
  std::string type{};       // the field's struct
};

struct Function {
  std::string name;
  ObjectId id = 0;
  const llvm::DISubprogram* debug_info = nullptr;
  bool is_around = false;   // it is an LC_AROUND
  bool is_wrapper = false;  // a trace shows its caller's line

  // A letter for the type of each parameter. The parameters are the first registers.
  std::string signature;
  std::string returns;  // the same of its result, where a pointer counts as a number
  std::uint32_t registers = 0;
  std::vector<Value> constants = {0};
  std::vector<Instruction> code;
  std::vector<Mark> marks;

  // By call of setjmp: the calls from within which a longjmp can come back to it.
  std::map<std::uint32_t, std::vector<std::uint32_t>> jump_sources;

  // By instruction that can stop or call: the registers that may be read from there on.
  std::vector<std::vector<std::uint32_t>> live_before;
  std::vector<std::vector<std::uint32_t>> live_across;  // while the function that it called runs
};

// Fills in the last two.
void find_live_registers(Function& function);

}  // namespace lockcheck::c
