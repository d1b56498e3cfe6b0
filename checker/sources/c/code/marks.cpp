#include "sources/c/code/marks.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "sources/c/code/linker.h"

namespace lockcheck::c {

std::vector<Mark> add_marks(llvm::Function& body, Linker& linker) {
  std::vector<Mark> marks;
  std::vector<llvm::Instruction*> starts;
  for (llvm::BasicBlock* block : llvm::depth_first(&body)) {
    const bool only_fails = llvm::isa<llvm::UnreachableInst>(block->getTerminator());
    bool is_start = true;
    for (llvm::Instruction& each :
         llvm::make_range(block->getFirstNonPHIOrDbgOrAlloca(), block->end())) {
      if (llvm::isa<llvm::DbgInfoIntrinsic, llvm::UnreachableInst>(each)) continue;
      if (is_start) {
        marks.push_back({.only_fails = only_fails});
        starts.push_back(&each);
      }
      is_start = llvm::isa<llvm::CallInst>(each) && !llvm::isa<llvm::IntrinsicInst>(each);
      const llvm::DILocation* at = each.getDebugLoc();
      if (at == nullptr || at->getLine() == 0) continue;
      const Position line{linker.name_of(*at->getFile()), at->getLine()};
      if (std::ranges::count(marks.back().lines, line) == 0) marks.back().lines.push_back(line);
    }
  }
  llvm::IRBuilder<> builder(body.getContext());
  const llvm::FunctionCallee mark = body.getParent()->getOrInsertFunction(
      kMarkFunction, builder.getVoidTy(), builder.getInt32Ty());
  for (std::uint32_t number = 0; number < starts.size(); ++number)
    llvm::CallInst::Create(mark, {builder.getInt32(number)}, "", starts[number]);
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
