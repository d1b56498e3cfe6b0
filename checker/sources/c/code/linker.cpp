#include "sources/c/code/linker.h"

#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/MemoryBuffer.h>
#include <xxhash.h>

#include <cstring>

#include "sources/c/code/lower.h"
#include "support/embedded.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/installation.h"

namespace lockcheck::c {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestSource = 16 << 20;

}  // namespace

std::unique_ptr<llvm::Module> read_bitcode(const fs::path& file, llvm::LLVMContext& context) {
  auto bytes = llvm::MemoryBuffer::getFile(file.string());
  if (!bytes) throw InputError(file, {}, "cannot read: " + bytes.getError().message());
  auto unit = llvm::getOwningLazyBitcodeModule(std::move(*bytes), context);
  if (!unit) throw InputError(file, {}, "cannot read: " + llvm::toString(unit.takeError()));
  return std::move(*unit);
}

Linker::Linker(const fs::path& harness, Processor processor, Tree& tree, const Cache& cache,
               bool has_marks)
    : processor_(processor),
      tree_(tree),
      has_marks_(has_marks),
      clang_(cache, processor, tree),
      context_(std::make_unique<llvm::LLVMContext>()) {
  const Installation installation = find_installation();
  const fs::path include = fs::canonical(installation.include);
  folders_ = {{fs::weakly_canonical(installation.harnesses()), "harnesses"},
              {include, ""},
              {tree.root(), ""},
              {harness.parent_path(), ""}};
  add_unit(harness);
  add_unit(include / "lockcheck/detail/libc.c");
  for (llvm::Function& each : *units_.front()) {
    llvm::StringRef name = each.getName();
    if (!name.consume_front("lc_around_")) continue;
    llvm::cantFail(each.materialize());
    if (each.getSubprogram() != nullptr && !is_wrapper(name_of(*each.getSubprogram()->getFile())))
      own_arounds_.push_back(name.str());
  }
}

Linker::~Linker() = default;

fs::path Linker::compiled_harness() { return clang_.compile(units_.front()->getSourceFileName()); }

void Linker::add_unit(const fs::path& file) {
  const auto is_it = [&](const auto& unit) { return unit->getSourceFileName() == file; };
  if (std::ranges::any_of(units_, is_it)) return;
  std::unique_ptr<llvm::Module> unit = read_bitcode(clang_.compile(file), *context_);
  if (unit->getNamedValue("llvm.global_ctors") != nullptr)
    throw ModelError(fmt::format(
        "{} has a constructor, which lockcheck cannot run. Call it from lc_setup", file.string()));
  units_.push_back(std::move(unit));
}

std::set<std::string> Linker::units() const {
  std::set<std::string> files;
  for (const auto& unit : units_) files.insert(unit->getSourceFileName());
  return files;
}

// A weak definition is refused: any file could override it, also one that no scenario compiles, so
// that a review would take a change to that file to affect nothing.
llvm::GlobalValue* Linker::exported(const std::string& name) const {
  for (const auto& unit : units_) {
    llvm::GlobalValue* value = unit->getNamedValue(name);
    if (value == nullptr || value->isDeclaration() || value->hasLocalLinkage()) continue;
    if (value->hasWeakAnyLinkage())
      throw Undefined(fmt::format(
          "{} is a weak symbol, which another file could override. {}", name,
          value->getValueType()->isFunctionTy() ? fmt::format("Write LC_STAND_IN({})", name)
                                                : "Define it in the harness, and not as weak"));
    return value;
  }
  return nullptr;
}

// A number comes from the name, so that no address depends on the order in which code is reached.
Symbol& Linker::add_symbol(const std::string& key, const std::string& name, bool is_function) {
  const auto [entry, is_new] = symbols_.try_emplace(key);
  Symbol& symbol = entry->second;
  if (!is_new) return symbol;
  symbol.name = name;
  symbol.is_function = is_function;
  for (XXH64_hash_t seed = 0; symbol.id == 0 || by_id_.count(symbol.id) > 0; ++seed) {
    symbol.id = kSymbolBit | XXH3_64bits_withSeed(key.data(), key.size(), seed) % kSymbolBit;
  }
  by_id_[symbol.id] = &symbol;

  const auto in_harness = [&](const char* prefix) -> Symbol* {
    llvm::Function* found = units_.front()->getFunction(prefix + name);
    return is_function && found != nullptr && !found->isDeclaration() ? &symbol_of(*found)
                                                                      : nullptr;
  };
  symbol.around = in_harness("lc_around_");
  symbol.stand_in = in_harness("lc_stand_in_");
  if (symbol.stand_in == nullptr) symbol.stand_in = in_harness("lc_default_");
  return symbol;
}

Symbol& Linker::named(const std::string& name, bool is_function) {
  return add_symbol(name, name, is_function);
}

Symbol& Linker::symbol_of(llvm::GlobalValue& value) {
  const std::string name = value.getName().str();
  const bool is_function = value.getValueType()->isFunctionTy();
  if (!value.hasLocalLinkage()) return named(name, is_function);
  const fs::path file = value.getParent()->getSourceFileName();
  // The harness and the C library may be anywhere.
  const fs::path unit = file.is_absolute() ? file.filename() : file;
  Symbol& symbol = add_symbol(fmt::format("{}:{}", unit.string(), name), name, is_function);
  symbol.definition = &value;
  return symbol;
}

std::vector<Symbol*> Linker::numbered(const std::string& prefix) {
  std::map<unsigned, Symbol*> found;
  for (llvm::GlobalVariable& variable : units_.front()->globals()) {
    llvm::StringRef name = variable.getName();
    unsigned number = 0;
    if (name.consume_front(prefix) && !name.getAsInteger(10, number))
      found[number] = &symbol_of(variable);
  }
  std::vector<Symbol*> symbols;
  for (const auto& [number, symbol] : found) symbols.push_back(symbol);
  return symbols;
}

llvm::GlobalValue& Linker::definition_of(Symbol& symbol) {
  if (symbol.definition == nullptr) symbol.definition = exported(symbol.name);
  if (symbol.definition != nullptr) return *symbol.definition;
  for (const fs::path& file : tree_.files_that_may_define(symbol.name)) {
    add_unit(file);
    symbol.definition = exported(symbol.name);
    if (symbol.definition != nullptr) return *symbol.definition;
  }
  throw Undefined(fmt::format(
      "{} is not defined in the harness{}. {}", symbol.name,
      tree_.root().empty() ? "" : " or in the tree",
      symbol.is_function ? fmt::format("Write LC_STAND_IN({0}), or LC_IGNORE({0})", symbol.name)
                         : "Define it in the harness"));
}

const Function& Linker::code_of(Symbol& function) {
  if (function.code) return *function.code;
  auto* body = llvm::dyn_cast_or_null<llvm::Function>(definition_of(function).getAliaseeObject());
  if (body == nullptr) throw Undefined(function.name + " is called, but is a variable");
  if (llvm::Error error = body->materialize())
    throw InputError("cannot read compiled code: " + llvm::toString(std::move(error)));
  function.code = lower(*body, *this);
  function.code->id = function.id;
  return *function.code;
}

const Symbol& Linker::loaded(Symbol& variable) {
  if (variable.is_loaded || variable.is_function) return variable;
  auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&definition_of(variable));
  if (global == nullptr) throw Undefined(variable.name + " is used as a variable, but is none");
  variable.size = global->getParent()->getDataLayout().getTypeAllocSize(global->getValueType());
  variable.is_constant = global->isConstant();
  variable.bytes.resize(llvm::alignTo(variable.size, sizeof(Value)));
  write(*global->getInitializer(), variable.bytes.data());
  variable.is_loaded = true;
  return variable;
}

void Linker::write(llvm::Constant& constant, std::byte* to) {
  const llvm::DataLayout& layout = units_.front()->getDataLayout();
  llvm::Type* type = constant.getType();
  if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) return;
  if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&constant)) {
    std::memcpy(to, data->getRawDataValues().data(), data->getRawDataValues().size());
  } else if (type->isAggregateType()) {
    auto* record = llvm::dyn_cast<llvm::StructType>(type);
    for (unsigned at = 0; at < constant.getNumOperands(); ++at) {
      llvm::Constant& element = *constant.getAggregateElement(at);
      write(element, to + (record != nullptr ? layout.getStructLayout(record)->getElementOffset(at)
                                             : at * layout.getTypeAllocSize(element.getType())));
    }
  } else {
    const Value value = value_of(constant);
    std::memcpy(to, &value, layout.getTypeStoreSize(type));
  }
}

Value Linker::value_of(llvm::Constant& constant) {
  const unsigned bits = bits_of(*constant.getType());
  if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) return 0;
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(&constant))
    return number->getZExtValue();
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant))
    return real->getValueAPF().bitcastToAPInt().getZExtValue();
  if (auto* global = llvm::dyn_cast<llvm::GlobalValue>(&constant)) {
    // It is null if no file of the server defines it.
    if (global->hasExternalWeakLinkage()) throw Unsupported("the address of a weak symbol");
    return start_of(symbol_of(*global).id);
  }

  auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant);
  if (expression == nullptr) throw Unsupported("the address of a label");
  const Value first = value_of(*expression->getOperand(0));
  const Value mask = llvm::maskTrailingOnes<Value>(bits);
  switch (expression->getOpcode()) {
    case llvm::Instruction::GetElementPtr:
      if (llvm::APInt offset(64, 0);
          llvm::cast<llvm::GEPOperator>(expression)
              ->accumulateConstantOffset(units_.front()->getDataLayout(), offset))
        return first + offset.getZExtValue();
      break;
    case llvm::Instruction::BitCast:
    case llvm::Instruction::PtrToInt:
    case llvm::Instruction::IntToPtr:
    case llvm::Instruction::Trunc:
    case llvm::Instruction::ZExt:
      return first & mask;
    case llvm::Instruction::Add:
      return (first + value_of(*expression->getOperand(1))) & mask;
    case llvm::Instruction::Sub:
      return (first - value_of(*expression->getOperand(1))) & mask;
    case llvm::Instruction::And:
      return first & value_of(*expression->getOperand(1));
    case llvm::Instruction::ICmp:
      if (const auto test = static_cast<llvm::CmpInst::Predicate>(expression->getPredicate());
          llvm::CmpInst::isEquality(test))
        return (first == value_of(*expression->getOperand(1))) == (test == llvm::CmpInst::ICMP_EQ);
      break;
    default:
      break;
  }
  throw Unsupported(fmt::format("a constant made by `{}`", expression->getOpcodeName()));
}

std::string_view Linker::name_of(const llvm::DIFile& file) {
  const fs::path path = "/" / tree_.root() / file.getDirectory().str() / file.getFilename().str();
  const auto [entry, is_new] = file_names_.try_emplace(path);
  std::string& name = entry->second;
  if (!is_new) return name;
  const fs::path real = fs::weakly_canonical(path);
  name = real;
  for (const auto& [folder, shown] : folders_) {
    const fs::path below = real.lexically_relative(folder);
    if (below.empty() || *below.begin() == "..") continue;
    name = fs::path(shown) / below;
    break;
  }
  // A #line may name a file that is not there.
  if (fs::is_regular_file(real)) remember_source_text(name, read_text_file(real, kLargestSource));
  return name;
}

bool Linker::is_wrapper(std::string_view file) const {
  return file.starts_with("lockcheck/") || tree_.is_wrapper(std::string(file));
}

}  // namespace lockcheck::c
