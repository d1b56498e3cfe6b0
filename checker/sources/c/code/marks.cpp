#include "sources/c/code/marks.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>
#include <optional>

#include "sources/c/code/linker.h"

namespace lockcheck::c {

namespace {

bool is_call(const llvm::Instruction& each) {
  return llvm::isa<llvm::CallInst>(each) && !llvm::isa<llvm::IntrinsicInst>(each);
}

bool only_fails(const llvm::BasicBlock& block) {
  return llvm::isa<llvm::UnreachableInst>(block.getTerminator()) &&
         llvm::count_if(block,
                        [](const llvm::Instruction& each) { return each.mayWriteToMemory(); }) <= 1;
}

}  // namespace

std::vector<Mark> add_marks(llvm::Function& body, Linker& linker) {
  std::vector<Mark> marks;
  llvm::IRBuilder<> builder(body.getContext());
  const llvm::FunctionCallee note = body.getParent()->getOrInsertFunction(
      kMarkFunction, builder.getVoidTy(), builder.getInt32Ty());
  const auto add = [&](Mark mark) {
    marks.push_back(std::move(mark));
    return builder.getInt32(marks.size() - 1);
  };
  for (llvm::BasicBlock* block : llvm::depth_first(&body)) {
    const bool fails = only_fails(*block);
    std::optional<std::size_t> stretch;
    for (llvm::Instruction& each :
         llvm::make_range(block->getFirstNonPHIOrDbgOrAlloca(), block->end())) {
      if (llvm::isa<llvm::DbgInfoIntrinsic, llvm::UnreachableInst>(each)) continue;
      builder.SetInsertPoint(&each);
      if (!stretch) {
        stretch = marks.size();
        builder.CreateCall(note, {add({.only_fails = fails})});
      }
      const std::size_t own = *stretch;
      if (is_call(each)) stretch.reset();
      const llvm::DILocation* at = each.getDebugLoc();
      if (at == nullptr || at->getLine() == 0) continue;
      const Position line{linker.name_of(*at->getFile()), at->getLine()};
      if (std::ranges::count(marks[own].lines, line) == 0) marks[own].lines.push_back(line);
      // A ?: between constants has no branch.
      if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(&each)) {
        llvm::Value* first = add({.lines = {line}});
        builder.CreateCall(
            note, {builder.CreateSelect(choice->getCondition(), first, add({.lines = {line}}))});
      }
    }
  }
  return marks;
}

// LLVM calls it "struct.PGPROC", or "struct.PGPROC.12" if it has met that name in another file.
std::string name_of_type(const llvm::Type& type) {
  const auto* record = llvm::dyn_cast<llvm::StructType>(&type);
  if (record == nullptr || !record->hasName()) return {};
  const llvm::StringRef name = record->getName().split('.').second.split('.').first;
  return name == "anon" ? std::string() : name.str();
}

}  // namespace lockcheck::c
