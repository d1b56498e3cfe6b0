// Calls of functions, and of LLVM's intrinsics.
#include <fmt/core.h>
#include <llvm/IR/IntrinsicInst.h>

#include "sources/c/code/lowering.h"
#include "sources/c/code/marks.h"

namespace lockcheck::c {
namespace {

namespace intrinsic = llvm::Intrinsic;

const std::map<intrinsic::ID, Conversion> kOfOne = {{intrinsic::ctpop, Conversion::count_ones},
                                                    {intrinsic::ctlz, Conversion::leading_zeros},
                                                    {intrinsic::cttz, Conversion::trailing_zeros},
                                                    {intrinsic::bswap, Conversion::swap_bytes}};

// The result, and whether it overflows.
const std::map<intrinsic::ID, std::pair<Arithmetic, Arithmetic>> kChecked = {
    {intrinsic::uadd_with_overflow, {Arithmetic::add, Arithmetic::add_overflows}},
    {intrinsic::sadd_with_overflow, {Arithmetic::add, Arithmetic::add_overflows_signed}},
    {intrinsic::usub_with_overflow, {Arithmetic::subtract, Arithmetic::subtract_overflows}},
    {intrinsic::ssub_with_overflow, {Arithmetic::subtract, Arithmetic::subtract_overflows_signed}},
    {intrinsic::umul_with_overflow, {Arithmetic::multiply, Arithmetic::multiply_overflows}},
    {intrinsic::smul_with_overflow, {Arithmetic::multiply, Arithmetic::multiply_overflows_signed}}};

}  // namespace

void Lowering::add_call(llvm::CallInst& call) {
  if (call.isInlineAsm()) return add_assembly(call);
  if (call.getIntrinsicID() != intrinsic::not_intrinsic) return add_intrinsic(call);
  if (call.getCalledOperand()->getName().equals(kMarkFunction)) {
    emit({.opcode = Opcode::mark, .b = one(call.getArgOperand(0))});
    return;
  }
  Instruction made{.opcode = Opcode::call, .a = one(call.getCalledOperand())};
  for (llvm::Value* argument : call.args()) {
    std::ranges::copy(parts_of(*argument), std::back_inserter(made.list));
    made.text += signature_of(*argument->getType());
  }
  const std::vector<Scalar> scalars = scalars_of(*call.getType());
  made.returns = result_signature_of(*call.getType());
  made.result = function_.registers;
  made.results = scalars.size();
  if (scalars.size() == 1) made.result_bits = scalars.front().bits;
  values_[&call] = fresh(scalars.size());
  calls_.emplace_back(function_.code.size(), &call);
  emit(std::move(made));
}

Instruction& Lowering::call_named(const char* name, std::vector<Operand> arguments) {
  return emit({.opcode = Opcode::call,
               .a = constant(start_of(linker_.named(name, true).id)),
               .list = std::move(arguments)});
}

void Lowering::add_intrinsic(llvm::CallInst& call) {
  const intrinsic::ID id = call.getIntrinsicID();
  const auto argument = [&](unsigned place) { return one(call.getArgOperand(place)); };
  const auto bits = [&] { return bits_of(*call.getArgOperand(0)->getType()); };
  const auto is = [&](Parts parts) { values_[&call] = std::move(parts); };
  if (const auto how = kOfOne.find(id); how != kOfOne.end())
    return is({convert(how->second, bits(), bits(), argument(0))});
  if (const auto how = kChecked.find(id); how != kChecked.end()) {
    return is({binary(how->second.first, bits(), argument(0), argument(1)),
               binary(how->second.second, bits(), argument(0), argument(1))});
  }
  switch (id) {
    case intrinsic::memcpy:
    case intrinsic::memmove:
    case intrinsic::memset:
      call_named(id == intrinsic::memset ? "memset" : "memmove",
                 {argument(0), argument(1), argument(2)});
      return;
    case intrinsic::expect:
    case intrinsic::threadlocal_address:
      return is({argument(0)});
    case intrinsic::is_constant:
      return is({constant(0)});
    case intrinsic::fabs:
      return is({binary(Arithmetic::bit_and, bits(), argument(0),
                        constant(llvm::maskTrailingOnes<Value>(bits() - 1)))});
    case intrinsic::fmuladd:
      return is({binary(Arithmetic::add_real, bits(),
                        binary(Arithmetic::multiply_real, bits(), argument(0), argument(1)),
                        argument(2))});
    case intrinsic::trap:
      emit({.opcode = Opcode::unreachable});
      return;
    case intrinsic::assume:
    case intrinsic::dbg_declare:
    case intrinsic::dbg_label:
    case intrinsic::dbg_value:
    case intrinsic::lifetime_end:
    case intrinsic::lifetime_start:
    case intrinsic::prefetch:
      return;
    case intrinsic::vastart:
      throw Unsupported("va_start");
    default:
      throw Unsupported(fmt::format("`{}`", call.getCalledFunction()->getName().str()));
  }
}

}  // namespace lockcheck::c
