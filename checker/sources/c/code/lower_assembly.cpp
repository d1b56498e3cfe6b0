// The inline assembly that atomics and spinlocks are made of. Only whole strings are known, so no
// instruction in one can be passed over.
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

#include "sources/c/code/lowering.h"

namespace lockcheck::c {
namespace {

constexpr Value kEqualBit = 1U << 29U;  // of POWER's condition register

// What each $N stands for.
struct AssemblyOperand {
  llvm::Value* input = nullptr;  // a register's value, or the address of memory
  llvm::Type* in_memory = nullptr;
  std::optional<unsigned> output{};  // its place among the results
  std::string constraint;
};

std::vector<AssemblyOperand> operands_of(llvm::CallInst& call, const llvm::InlineAsm& assembly) {
  std::vector<AssemblyOperand> operands;
  unsigned arguments = 0;
  unsigned outputs = 0;
  for (const llvm::InlineAsm::ConstraintInfo& each : assembly.ParseConstraints()) {
    if (each.Type == llvm::InlineAsm::isClobber) continue;
    AssemblyOperand operand{.constraint = each.Codes.front()};
    if (each.hasArg()) {
      if (each.isIndirect) operand.in_memory = call.getParamElementType(arguments);
      operand.input = call.getArgOperand(arguments++);
    } else {
      operand.output = outputs++;
    }
    // An input that shares an output's register.
    for (std::size_t at = 0; !each.isIndirect && each.hasArg() && at < operands.size(); ++at) {
      const bool is_named = operand.constraint.front() == '{';
      if (operands[at].output && (operand.constraint == std::to_string(at) ||
                                  (is_named && operand.constraint == operands[at].constraint)))
        operands[at].input = operand.input;
    }
    operands.push_back(std::move(operand));
  }
  return operands;
}

bool is_output_taken(const llvm::CallInst& call, unsigned output) {
  return llvm::any_of(call.users(), [&](const llvm::User* user) {
    const auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(user);
    return part == nullptr || (part->getIndices().front() == output && !part->use_empty());
  });
}

}  // namespace

void Lowering::add_assembly(llvm::CallInst& call) {
  const auto& assembly = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(assembly.getAsmString(), words, " \t\n;,");
  const std::string text = llvm::join(words, " ");
  const std::string unknown = fmt::format("the assembly \"{}\"", text);

  llvm::SmallVector<llvm::StringRef> groups;
  const auto is = [&](const char* pattern) {
    return llvm::Regex(fmt::format("^({})$", pattern)).match(text, &groups);
  };
  const std::vector<AssemblyOperand> operands = operands_of(call, assembly);
  const auto operand = [&](std::size_t group) -> const AssemblyOperand& {
    return operands.at(std::stoul(groups[group].str()));
  };
  const auto fence = [&](Order order) { emit({.opcode = Opcode::fence, .order = order}); };
  const auto input = [&](std::size_t at) {
    if (at >= operands.size() || operands[at].input == nullptr) throw Unsupported(unknown);
    return one(operands[at].input);
  };
  const auto bits_in_memory = [&](std::size_t at) {
    if (at >= operands.size() || operands[at].in_memory == nullptr) throw Unsupported(unknown);
    return static_cast<std::uint8_t>(bits_of(*operands[at].in_memory));
  };
  const auto choose = [&](Operand condition, Value yes, Value no) {
    return compute(
        {.opcode = Opcode::select, .a = condition, .b = constant(yes), .c = constant(no)});
  };
  constexpr Operand kUnset = ~Operand{0};
  Parts results(scalars_of(*call.getType()).size(), kUnset);
  const auto output = [&](std::size_t at) -> Operand& {
    if (at >= results.size()) throw Unsupported(unknown);
    return results[at];
  };

  if (text.empty() || is("rep nop|pause|isb|yield")) {
    // These only keep the compiler from moving accesses, or let a spin take longer.
  } else if (is("lwsync")) {
    fence(Order::acq_rel);
  } else if (is(R"(sync l[wd]arx \$0 0 \$5( 1)? cmp[wd] \$0 \$3 bne \$\$\+12 st[wd]cx\. \$4 0 \$5 )"
                R"(bne \$\$-16 (i|lw)sync mfcr \$1)")) {
    const Operand expected = input(3);
    const Operand old = compute({.opcode = Opcode::compare_exchange,
                                 .bits = bits_in_memory(2),
                                 .order = Order::seq_cst,
                                 .failure_order = Order::seq_cst,
                                 .a = input(5),
                                 .b = expected,
                                 .c = input(4)});
    if (groups[3] == "lw") fence(Order::acq_rel);
    output(0) = old;
    output(1) =
        choose(compare(llvm::CmpInst::ICMP_EQ, bits_in_memory(2), old, expected), kEqualBit, 0);
  } else if (
      is(R"(sync l[wd]arx \$1 0 \$4( 1)? add \$0 \$1 \$3 st[wd]cx\. \$0 0 \$4 bne \$\$-12 (i|lw)sync)")) {
    const Instruction add{.opcode = Opcode::update,
                          .detail = static_cast<std::uint8_t>(Arithmetic::add),
                          .bits = bits_in_memory(2),
                          .order = Order::seq_cst,
                          .a = input(4),
                          .b = input(3)};
    output(1) = compute(add);
    if (groups[3] == "lw") fence(Order::acq_rel);
    // A sum that nobody takes must not count as a use of the result.
    const Instruction sum{.opcode = Opcode::binary,
                          .detail = add.detail,
                          .bits = add.bits,
                          .a = results[1],
                          .b = add.b};
    output(0) = is_output_taken(call, 0) ? compute(sum) : constant(0);
  } else if (
      is(R"(lwarx \$0 0 \$3( 1)? cmpwi \$0 0 bne [^ ]+ addi \$0 \$0 1 stwcx\. \$0 0 \$3 beq [^ ]+ )"
         R"(([^ ]+: )?li \$1 1 b [^ ]+ ([^ ]+: )?(i|lw)sync li \$1 0( [^ ]+:)?)")) {
    output(0) = compute({.opcode = Opcode::compare_exchange,
                         .bits = bits_in_memory(2),
                         .order = Order::acquire,
                         .a = input(3),
                         .b = constant(0),
                         .c = constant(1)});
    output(1) = compare(llvm::CmpInst::ICMP_NE, bits_in_memory(2), results[0], constant(0));
    if (groups[5] == "lw")
      emit({.opcode = Opcode::fence, .order = Order::acq_rel, .a = results[1]});
  } else if (is(R"(sync|mfence|dmb (ish|sy)|lock addl \$\$0 0\(%rsp\))")) {
    fence(Order::seq_cst);
  } else if (is("dmb ishld")) {
    fence(Order::acquire);
  } else if (is(R"((lock xchg|xchg|lock xadd)[bwlq] \$([0-9]) \$([0-9]))")) {
    const AssemblyOperand& value = operand(3);
    if (value.input == nullptr || !value.output || operand(4).in_memory == nullptr)
      throw Unsupported(unknown);
    results[*value.output] =
        compute({.opcode = Opcode::update,
                 .detail = static_cast<std::uint8_t>(
                     groups[2].ends_with("xadd") ? Arithmetic::add : Arithmetic::replace),
                 .bits = static_cast<std::uint8_t>(bits_of(*operand(4).in_memory)),
                 .order = Order::seq_cst,
                 .a = one(operand(4).input),
                 .b = one(value.input)});
  } else if (is(R"(lock cmpxchg[bwlq] \$([0-9]) \$([0-9]) setz \$([0-9]))")) {
    const auto accumulator = std::ranges::find(operands, "{ax}", &AssemblyOperand::constraint);
    if (accumulator == operands.end() || accumulator->input == nullptr || !accumulator->output ||
        operand(2).input == nullptr || operand(3).in_memory == nullptr || !operand(4).output)
      throw Unsupported(unknown);
    const unsigned bits = bits_of(*operand(3).in_memory);
    const Operand expected = one(accumulator->input);
    const Operand old = compute({.opcode = Opcode::compare_exchange,
                                 .bits = static_cast<std::uint8_t>(bits),
                                 .order = Order::seq_cst,
                                 .failure_order = Order::seq_cst,
                                 .a = one(operand(3).input),
                                 .b = expected,
                                 .c = one(operand(2).input)});
    results[*accumulator->output] = old;
    results[*operand(4).output] = compare(llvm::CmpInst::ICMP_EQ, bits, old, expected);
  } else {
    throw Unsupported(unknown);
  }
  if (std::ranges::count(results, kUnset) > 0) throw Unsupported(unknown);
  values_[&call] = results;
}

}  // namespace lockcheck::c
