#include "sources/c/source/inspected_tree.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "sources/c/code/linker.h"
#include "sources/c/code/marks.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/names.h"

namespace lockcheck::c {
namespace {

namespace fs = std::filesystem;

bool is_file(llvm::StringRef path, const std::string& file) {
  return fs::path(path.str()).lexically_normal() == file;
}

std::set<std::string> types_in(const llvm::Function& function) {
  std::set<std::string> types;
  const auto add = [&](const llvm::Value* value) {
    if (const auto* field = llvm::dyn_cast<llvm::GEPOperator>(value))
      types.insert(name_of_type(*field->getSourceElementType()));
  };
  for (const llvm::Instruction& each : llvm::instructions(function)) {
    add(&each);
    for (const llvm::Value* operand : each.operand_values()) add(operand);
  }
  types.erase("");
  return types;
}

bool has_atomic_or_assembly(const llvm::Function& function) {
  return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& each) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
    return each.isAtomic() || (call != nullptr && call->isInlineAsm());
  });
}

}  // namespace

bool InspectedTree::synchronises(const std::string& name) const {
  return matches_any(facts().synchronising, name) && !matches_any(facts().not_synchronising, name);
}

std::vector<FunctionUses> InspectedTree::functions_in(const std::string& file) {
  // A header needs another before it, and its inline functions are wanted even if it calls none.
  std::vector<std::string> flags;
  if (file.ends_with(".h"))
    flags = {"-include", tree_.first_header(), "-femit-all-decls", "-x", "c"};
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> unit =
      read_bitcode(Clang(cache_, Processor::aarch64, tree_, flags).compile(file), context);
  if (llvm::Error error = unit->materializeAll())
    throw InputError("cannot read compiled code: " + llvm::toString(std::move(error)));

  std::vector<const llvm::Function*> pending;
  for (const llvm::Function& each : *unit) {
    if (synchronises(each.getName().str()) || has_atomic_or_assembly(each))
      pending.push_back(&each);
  }
  std::set<const llvm::Function*> synchronising;
  while (!pending.empty()) {
    const llvm::Function* function = pending.back();
    pending.pop_back();
    if (!synchronising.insert(function).second ||
        matches_any(facts().not_synchronising, function->getName().str()))
      continue;
    for (const llvm::User* user : function->users()) {
      if (const auto* call = llvm::dyn_cast<llvm::Instruction>(user))
        pending.push_back(call->getFunction());
    }
  }

  std::vector<FunctionUses> all;
  for (const llvm::Function& each : *unit) {
    const llvm::DISubprogram* place = each.getSubprogram();
    if (each.isDeclaration() || place == nullptr || !is_file(place->getFilename(), file)) continue;
    all.push_back({place->getLine(), synchronising.contains(&each), types_in(each)});
  }
  return all;
}

std::set<std::uint32_t> InspectedTree::lines_compiled(const std::string& file,
                                                      const std::string& unit,
                                                      MemoryModel memory_model) {
  const std::string text =
      bytes_of_file(Clang(cache_, processor_for(memory_model), tree_).preprocess(unit));
  std::set<std::uint32_t> lines;
  std::uint32_t number = 0;
  bool is_inside = false;
  for (llvm::StringRef line, rest = text; !rest.empty();) {
    std::tie(line, rest) = rest.split('\n');
    // # 12 "src/include/c.h" 2
    if (line.consume_front("# ") && !line.consumeInteger(10, number)) {
      is_inside = is_file(line.drop_front(2).rsplit('"').first, file);
      continue;
    }
    if (is_inside && !line.trim().empty()) lines.insert(number);
    ++number;
  }
  return lines;
}

}  // namespace lockcheck::c
