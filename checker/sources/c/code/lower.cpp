#include "sources/c/code/lower.h"

#include <fmt/core.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Pass.h>
#include <llvm/Transforms/Scalar.h>

#include "sources/c/code/lowering.h"
#include "sources/c/code/marks.h"

namespace lockcheck::c {
namespace {

using Llvm = llvm::Instruction;

Order order_of(llvm::AtomicOrdering ordering, bool is_volatile = false) {
  switch (ordering) {
    case llvm::AtomicOrdering::NotAtomic:
      return is_volatile ? Order::relaxed : Order::plain;
    case llvm::AtomicOrdering::Acquire:
      return Order::acquire;
    case llvm::AtomicOrdering::Release:
      return Order::release;
    case llvm::AtomicOrdering::AcquireRelease:
      return Order::acq_rel;
    case llvm::AtomicOrdering::SequentiallyConsistent:
      return Order::seq_cst;
    default:
      return Order::relaxed;
  }
}

const std::map<unsigned, Arithmetic> kBinaries = {{Llvm::Add, Arithmetic::add},
                                                  {Llvm::Sub, Arithmetic::subtract},
                                                  {Llvm::Mul, Arithmetic::multiply},
                                                  {Llvm::UDiv, Arithmetic::divide},
                                                  {Llvm::SDiv, Arithmetic::divide_signed},
                                                  {Llvm::URem, Arithmetic::remainder},
                                                  {Llvm::SRem, Arithmetic::remainder_signed},
                                                  {Llvm::Shl, Arithmetic::shift_left},
                                                  {Llvm::LShr, Arithmetic::shift_right},
                                                  {Llvm::AShr, Arithmetic::shift_right_signed},
                                                  {Llvm::And, Arithmetic::bit_and},
                                                  {Llvm::Or, Arithmetic::bit_or},
                                                  {Llvm::Xor, Arithmetic::bit_xor},
                                                  {Llvm::FAdd, Arithmetic::add_real},
                                                  {Llvm::FSub, Arithmetic::subtract_real},
                                                  {Llvm::FMul, Arithmetic::multiply_real},
                                                  {Llvm::FDiv, Arithmetic::divide_real}};

const std::map<unsigned, Arithmetic> kUpdates = {
    {llvm::AtomicRMWInst::Xchg, Arithmetic::replace},
    {llvm::AtomicRMWInst::Add, Arithmetic::add},
    {llvm::AtomicRMWInst::Sub, Arithmetic::subtract},
    {llvm::AtomicRMWInst::And, Arithmetic::bit_and},
    {llvm::AtomicRMWInst::Nand, Arithmetic::bit_nand},
    {llvm::AtomicRMWInst::Or, Arithmetic::bit_or},
    {llvm::AtomicRMWInst::Xor, Arithmetic::bit_xor},
    {llvm::AtomicRMWInst::Max, Arithmetic::greater_signed},
    {llvm::AtomicRMWInst::Min, Arithmetic::lesser_signed},
    {llvm::AtomicRMWInst::UMax, Arithmetic::greater},
    {llvm::AtomicRMWInst::UMin, Arithmetic::lesser}};

const std::map<unsigned, Conversion> kCasts = {
    {Llvm::Trunc, Conversion::truncate},         {Llvm::PtrToInt, Conversion::truncate},
    {Llvm::SExt, Conversion::extend_sign},       {Llvm::FPExt, Conversion::real_to_real},
    {Llvm::FPTrunc, Conversion::real_to_real},   {Llvm::FPToSI, Conversion::real_to_integer},
    {Llvm::FPToUI, Conversion::real_to_integer}, {Llvm::SIToFP, Conversion::signed_to_real},
    {Llvm::UIToFP, Conversion::unsigned_to_real}};

// Whether these three are `*p += y`, with the old and the new value used for nothing else.
bool only_counts(const llvm::Instruction* first) {
  const auto* load = llvm::dyn_cast_or_null<llvm::LoadInst>(first);
  if (load == nullptr || !load->isSimple() || !load->hasOneUse()) return false;
  const Llvm* sum = load->getNextNonDebugInstruction();
  if (sum != load->user_back() || !sum->hasOneUse() ||
      (sum->getOpcode() != Llvm::Add && sum->getOpcode() != Llvm::Sub))
    return false;
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(sum->getNextNonDebugInstruction());
  return store != nullptr && store->isSimple() && store->getValueOperand() == sum &&
         store->getPointerOperand() == load->getPointerOperand();
}

}  // namespace

unsigned bits_of(const llvm::Type& type) {
  if (type.isPointerTy() || type.isDoubleTy()) return 64;
  if (type.isFloatTy()) return 32;
  if (type.isIntegerTy() && type.getIntegerBitWidth() <= 64) return type.getIntegerBitWidth();
  throw Unsupported(type.isVectorTy() ? "a vector" : "a number of more than 64 bits");
}

// The one pass turns variables whose address is not taken into registers. It moves no access to any
// other memory.
std::unique_ptr<Function> lower(llvm::Function& body, Linker& linker) {
  auto function = std::make_unique<Function>();
  if (linker.has_marks()) function->marks = add_marks(body, linker);

  // It would give a variable that is not set whichever value suits it, so each is cleared first.
  std::vector<llvm::WeakVH> clearings;
  llvm::BasicBlock& entry = body.getEntryBlock();
  llvm::IRBuilder<> builder(&*entry.getFirstNonPHIOrDbgOrAlloca());
  for (Llvm& each : entry) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&each);
    if (variable == nullptr) break;
    if (const auto size = variable->getAllocationSize(body.getParent()->getDataLayout()))
      clearings.emplace_back(
          builder.CreateMemSet(variable, builder.getInt8(0), *size, variable->getAlign()));
  }
  llvm::legacy::FunctionPassManager passes(body.getParent());
  passes.add(llvm::createSROAPass());
  passes.doInitialization();
  passes.run(body);
  for (const llvm::WeakVH& each : clearings) {
    if (each != nullptr) llvm::cast<Llvm>(each)->eraseFromParent();  // memory is zero already
  }

  llvm::StringRef name = body.getName();
  function->is_around = name.starts_with("lc_around_");
  for (const char* prefix : {"lc_stand_in_", "lc_default_", "lc_around_"})
    name.consume_front(prefix);
  function->name = name;
  function->debug_info = body.getSubprogram();
  Lowering(body, linker, *function).run();
  return function;
}

void Lowering::run() {
  if (const llvm::DISubprogram* place = function_.debug_info) {
    position_ = {linker_.name_of(*place->getFile()), place->getLine()};
    function_.is_wrapper = linker_.is_wrapper(position_.file);
  }
  try {
    add_parameters();
  } catch (const Unsupported& what) {
    emit({.opcode = Opcode::unsupported, .text = what.what()});
  }
  // In this order each value is met before its uses, but for those of a phi.
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&body_)) {
    starts_[block] = function_.code.size();
    for (Llvm& source : *block) {
      if (const llvm::DILocation* at = source.getDebugLoc(); at != nullptr && at->getLine() != 0)
        position_ = {linker_.name_of(*at->getFile()), at->getLine(), at->getColumn()};
      try {
        add(source);
      } catch (const Unsupported& what) {
        emit({.opcode = Opcode::unsupported, .text = what.what()});
      }
    }
  }
  for (const auto& [jump, block] : jumps_) function_.code[jump].list = {starts_[block]};
  find_jump_sources();
  find_live_registers(function_);
}

void Lowering::add_parameters() {
  function_.returns = result_signature_of(*body_.getReturnType());
  for (llvm::Argument& parameter : body_.args()) {
    function_.signature += signature_of(*parameter.getType());
    parts_of(parameter);
  }
  for (llvm::Argument& parameter : body_.args()) {
    if (!parameter.hasByValAttr()) continue;
    const Operand size = constant(data_.getTypeAllocSize(parameter.getParamByValType()));
    const Operand copy = compute({.opcode = Opcode::allocate, .a = size, .b = constant(1)});
    call_named("memcpy", {copy, one(&parameter), size});
    values_[&parameter] = {copy};
  }
}

void Lowering::add(Llvm& source) {
  const auto operand = [&](unsigned place) { return one(source.getOperand(place)); };
  const auto is = [&](Parts parts) { values_[&source] = std::move(parts); };
  if (const auto how = kBinaries.find(source.getOpcode()); how != kBinaries.end())
    return is({binary(how->second, bits_of(*source.getType()), operand(0), operand(1))});
  if (auto* cast = llvm::dyn_cast<llvm::CastInst>(&source)) return add_cast(*cast);
  switch (source.getOpcode()) {
    case Llvm::PHI:
      return is(parts_of(source));
    case Llvm::Freeze:
      return is(parts_of(*source.getOperand(0)));
    case Llvm::FNeg: {
      const unsigned bits = bits_of(*source.getType());
      return is({binary(Arithmetic::bit_xor, bits, operand(0), constant(Value{1} << (bits - 1)))});
    }
    case Llvm::ICmp:
    case Llvm::FCmp:
      return is({compare(llvm::cast<llvm::CmpInst>(source).getPredicate(),
                         bits_of(*source.getOperand(0)->getType()), operand(0), operand(1))});
    case Llvm::Select: {
      Parts chosen = parts_of(*source.getOperand(1));
      const Parts other = parts_of(*source.getOperand(2));
      for (std::size_t at = 0; at < chosen.size(); ++at)
        chosen[at] =
            compute({.opcode = Opcode::select, .a = operand(0), .b = chosen[at], .c = other[at]});
      return is(chosen);
    }
    case Llvm::Alloca: {
      llvm::Type* type = llvm::cast<llvm::AllocaInst>(source).getAllocatedType();
      return is({compute({.opcode = Opcode::allocate,
                          .a = constant(data_.getTypeAllocSize(type)),
                          .b = operand(0)})});
    }
    case Llvm::GetElementPtr:
      return add_address(llvm::cast<llvm::GetElementPtrInst>(source));
    case Llvm::ExtractValue:
      return add_part(source, llvm::cast<llvm::ExtractValueInst>(source).getIndices());
    case Llvm::InsertValue:
      return add_part(source, llvm::cast<llvm::InsertValueInst>(source).getIndices());
    case Llvm::Load:
    case Llvm::Store:
    case Llvm::AtomicRMW:
    case Llvm::AtomicCmpXchg:
    case Llvm::Fence:
      return add_access(source);
    case Llvm::Call:
      return add_call(llvm::cast<llvm::CallInst>(source));
    case Llvm::Br:
    case Llvm::Switch:
      return add_jump(source);
    case Llvm::Ret: {
      const Parts parts = source.getNumOperands() > 0 ? parts_of(*source.getOperand(0)) : Parts();
      emit({.opcode = Opcode::leave, .list = {parts.begin(), parts.end()}});
      return;
    }
    case Llvm::Unreachable:
      emit({.opcode = Opcode::unreachable});
      return;
    default:
      throw Unsupported(fmt::format("the instruction `{}`", source.getOpcodeName()));
  }
}

void Lowering::add_cast(llvm::CastInst& cast) {
  const unsigned from = bits_of(*cast.getSrcTy());
  const unsigned to = bits_of(*cast.getDestTy());
  Operand value = one(cast.getOperand(0));
  if (const auto how = kCasts.find(cast.getOpcode()); how != kCasts.end())
    value = convert(how->second, from, to, value);
  values_[&cast] = {value};
}

void Lowering::add_address(llvm::GetElementPtrInst& source) {
  Operand address = one(source.getPointerOperand());
  if (std::string type = linker_.has_marks() ? name_of_type(*source.getSourceElementType()) : "";
      !type.empty()) {
    emit({.opcode = Opcode::mark, .a = address, .b = constant(function_.marks.size())});
    function_.marks.push_back({.type = std::move(type)});
  }
  std::uint64_t offset = 0;
  for (auto step = llvm::gep_type_begin(source); step != llvm::gep_type_end(source); ++step) {
    const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(step.getOperand());
    if (llvm::StructType* record = step.getStructTypeOrNull()) {
      offset += data_.getStructLayout(record)->getElementOffset(fixed->getZExtValue());
    } else if (fixed != nullptr) {
      offset += fixed->getSExtValue() * data_.getTypeAllocSize(step.getIndexedType());
    } else {
      address = compute({.opcode = Opcode::index,
                         .bits = static_cast<std::uint8_t>(bits_of(*step.getOperand()->getType())),
                         .a = address,
                         .b = one(step.getOperand()),
                         .c = constant(data_.getTypeAllocSize(step.getIndexedType()))});
    }
  }
  const Operand result = plus(address, offset);
  values_[&source] = {result};
}

void Lowering::add_part(Llvm& source, llvm::ArrayRef<unsigned> indices) {
  Parts parts = parts_of(*source.getOperand(0));
  llvm::Type* type = source.getOperand(0)->getType();
  std::size_t first = 0;
  for (const unsigned index : indices) {
    const auto element = [&](unsigned at) {
      return type->getContainedType(type->isArrayTy() ? 0 : at);
    };
    for (unsigned before = 0; before < index; ++before)
      first += scalars_of(*element(before)).size();
    type = element(index);
  }
  if (source.getOpcode() == Llvm::InsertValue) {
    std::ranges::copy(parts_of(*source.getOperand(1)), parts.begin() + first);
  } else {
    parts = Parts(parts.begin() + first, parts.begin() + first + scalars_of(*type).size());
  }
  values_[&source] = parts;
}

void Lowering::add_access(Llvm& source) {
  const auto narrow = [](unsigned bits) { return static_cast<std::uint8_t>(bits); };
  Parts results;
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&source)) {
    for (const auto [bits, offset] : scalars_of(*load->getType())) {
      results.push_back(compute({.opcode = Opcode::load,
                                 .bits = narrow(bits),
                                 .order = order_of(load->getOrdering(), load->isVolatile()),
                                 .counts = only_counts(load),
                                 .a = plus(one(load->getPointerOperand()), offset)}));
    }
  } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&source)) {
    const Llvm* sum = store->getPrevNonDebugInstruction();
    const Parts values = parts_of(*store->getValueOperand());
    const Operand* value = values.begin();
    for (const auto [bits, offset] : scalars_of(*store->getValueOperand()->getType())) {
      emit({.opcode = Opcode::store,
            .bits = narrow(bits),
            .order = order_of(store->getOrdering(), store->isVolatile()),
            .counts = sum != nullptr && only_counts(sum->getPrevNonDebugInstruction()),
            .a = plus(one(store->getPointerOperand()), offset),
            .b = *value++});
    }
  } else if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&source)) {
    const auto how = kUpdates.find(update->getOperation());
    if (how == kUpdates.end()) throw Unsupported("this kind of atomic update");
    results = {compute({.opcode = Opcode::update,
                        .detail = static_cast<std::uint8_t>(how->second),
                        .bits = narrow(bits_of(*update->getType())),
                        .order = order_of(update->getOrdering()),
                        .a = one(update->getPointerOperand()),
                        .b = one(update->getValOperand())})};
  } else if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&source)) {
    if (swap->isWeak()) throw Unsupported("a weak compare-exchange");
    const unsigned bits = bits_of(*swap->getCompareOperand()->getType());
    const Operand expected = one(swap->getCompareOperand());
    const Operand old = compute({.opcode = Opcode::compare_exchange,
                                 .bits = narrow(bits),
                                 .order = order_of(swap->getSuccessOrdering()),
                                 .failure_order = order_of(swap->getFailureOrdering()),
                                 .a = one(swap->getPointerOperand()),
                                 .b = expected,
                                 .c = one(swap->getNewValOperand())});
    results = {old, compare(llvm::CmpInst::ICMP_EQ, bits, old, expected)};
  } else if (const auto& fence = llvm::cast<llvm::FenceInst>(source);
             fence.getSyncScopeID() != llvm::SyncScope::SingleThread) {
    emit({.opcode = Opcode::fence, .order = order_of(fence.getOrdering())});
  }
  values_[&source] = results;
}

void Lowering::add_jump(Llvm& source) {
  llvm::BasicBlock& from = *source.getParent();
  if (source.getNumSuccessors() == 1) {
    add_edge(from, *source.getSuccessor(0));
    return;
  }
  auto* table = llvm::dyn_cast<llvm::SwitchInst>(&source);
  const std::size_t place = function_.code.size();
  emit({.opcode = table != nullptr ? Opcode::jump_by_value : Opcode::branch,
        .a = one(source.getOperand(0))});
  std::vector<std::uint32_t> list = {add_edge(from, *source.getSuccessor(0))};
  if (table == nullptr) list.push_back(add_edge(from, *source.getSuccessor(1)));
  for (unsigned each = 0; table != nullptr && each < table->getNumCases(); ++each) {
    const auto choice = *(table->case_begin() + each);
    list.push_back(one(choice.getCaseValue()));
    list.push_back(add_edge(from, *choice.getCaseSuccessor()));
  }
  function_.code[place].list = std::move(list);
}

std::uint32_t Lowering::add_edge(llvm::BasicBlock& from, llvm::BasicBlock& to) {
  const auto start = static_cast<std::uint32_t>(function_.code.size());
  try {
    Instruction copy{.opcode = Opcode::copy};
    for (llvm::PHINode& phi : to.phis()) {
      const Parts registers = parts_of(phi);
      const Parts values = parts_of(*phi.getIncomingValueForBlock(&from));
      for (std::size_t at = 0; at < registers.size(); ++at)
        copy.list.insert(copy.list.end(), {registers[at], values[at]});
    }
    if (!copy.list.empty()) emit(std::move(copy));
  } catch (const Unsupported& what) {
    emit({.opcode = Opcode::unsupported, .text = what.what()});
  }
  jumps_.emplace_back(function_.code.size(), &to);
  emit({.opcode = Opcode::jump, .turns = starts_.count(&to) > 0});
  return start;
}

void Lowering::find_jump_sources() {
  for (const auto& [place, target] : calls_) {
    if (!target->canReturnTwice()) continue;
    const llvm::DominatorTree dominators(body_);
    std::vector<std::uint32_t>& sources = function_.jump_sources[place];
    for (const auto& [later, call] : calls_) {
      if (dominators.dominates(target, call)) sources.push_back(later);
    }
  }
}

std::vector<Lowering::Scalar> Lowering::scalars_of(llvm::Type& type, std::uint64_t offset) const {
  if (type.isVoidTy()) return {};
  if (!type.isAggregateType()) return {{bits_of(type), offset}};
  auto* record = llvm::dyn_cast<llvm::StructType>(&type);
  std::vector<Scalar> scalars;
  for (unsigned at = 0;
       at < (record != nullptr ? record->getNumElements() : type.getArrayNumElements()); ++at) {
    llvm::Type& element = *type.getContainedType(record != nullptr ? at : 0);
    const std::uint64_t within = record != nullptr
                                     ? data_.getStructLayout(record)->getElementOffset(at)
                                     : at * data_.getTypeAllocSize(&element);
    std::ranges::copy(scalars_of(element, offset + within), std::back_inserter(scalars));
  }
  return scalars;
}

std::string Lowering::signature_of(llvm::Type& type) const {
  if (type.isPointerTy()) return "p";
  std::string letters;
  for (const Scalar& each : scalars_of(type))
    letters += type.isFloatingPointTy() ? 'f' : static_cast<char>('0' + each.bits / 8);
  return letters;
}

Operand Lowering::constant(Value value) {
  function_.constants.push_back(value);
  return kConstant | static_cast<Operand>(function_.constants.size() - 1);
}

Lowering::Parts Lowering::fresh(std::size_t count) {
  Parts parts(count);
  for (Operand& each : parts) each = function_.registers++;
  return parts;
}

// A value that is not known yet is a parameter or a phi, or follows what cannot be run.
Lowering::Parts Lowering::parts_of(llvm::Value& value) {
  if (const auto known = values_.find(&value); known != values_.end()) return known->second;
  Parts parts;
  auto* fixed = llvm::dyn_cast<llvm::Constant>(&value);
  if (fixed == nullptr) {
    parts = fresh(scalars_of(*value.getType()).size());
  } else if (!value.getType()->isAggregateType()) {
    parts = {constant(linker_.value_of(*fixed))};
  } else {
    for (unsigned at = 0; llvm::Constant* element = fixed->getAggregateElement(at); ++at)
      parts.append(parts_of(*element));
  }
  return values_[&value] = parts;
}

Instruction& Lowering::emit(Instruction instruction) {
  instruction.position = position_;
  return function_.code.emplace_back(std::move(instruction));
}

Operand Lowering::compute(Instruction instruction) {
  instruction.results = 1;
  instruction.result = function_.registers++;
  return emit(std::move(instruction)).result;
}

Operand Lowering::binary(Arithmetic how, unsigned bits, Operand left, Operand right) {
  return compute({.opcode = Opcode::binary,
                  .detail = static_cast<std::uint8_t>(how),
                  .bits = static_cast<std::uint8_t>(bits),
                  .a = left,
                  .b = right});
}

Operand Lowering::convert(Conversion how, unsigned bits, unsigned result_bits, Operand value) {
  return compute({.opcode = Opcode::convert,
                  .detail = static_cast<std::uint8_t>(how),
                  .bits = static_cast<std::uint8_t>(bits),
                  .result_bits = static_cast<std::uint8_t>(result_bits),
                  .a = value});
}

Operand Lowering::compare(llvm::CmpInst::Predicate test, unsigned bits, Operand left,
                          Operand right) {
  return compute({.opcode = Opcode::compare,
                  .detail = static_cast<std::uint8_t>(test),
                  .bits = static_cast<std::uint8_t>(bits),
                  .a = left,
                  .b = right});
}

Operand Lowering::plus(Operand address, std::uint64_t offset) {
  if (offset == 0) return address;
  return compute({.opcode = Opcode::index, .a = address, .b = constant(offset), .c = constant(1)});
}

}  // namespace lockcheck::c
