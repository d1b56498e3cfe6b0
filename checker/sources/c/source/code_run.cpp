// From the marks that a harness's runs have met, to lines.
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/GlobalVariable.h>

#include <algorithm>

#include "sources/c/source/harness_source.h"

namespace lockcheck::c {
namespace {

// What only leads to a failure is a part of a line only if the line has nothing else. So an Assert
// has run once its test has.
void add_lines(const Function& function, const MarksMet& met, CodeRun& run) {
  std::map<Position, std::vector<std::size_t>> marks_by_line;
  for (std::size_t number = 0; number < function.marks.size(); ++number) {
    for (const Position& line : function.marks[number].lines) marks_by_line[line].push_back(number);
  }
  const auto only_fails = [&](std::size_t number) { return function.marks[number].only_fails; };
  for (auto& [line, marks] : marks_by_line) {
    if (!std::ranges::all_of(marks, only_fails)) std::erase_if(marks, only_fails);
    const auto count = std::min<std::uint32_t>(marks.size(), CodeRun::kMostParts);
    const std::uint64_t all = (std::uint64_t{1} << count) - 1;
    CodeRun::Parts missed;
    for (std::uint32_t part = 0; part < marks.size(); ++part) {
      const std::uint64_t bit = std::uint64_t{1} << std::min(part, count - 1);
      if (!met[marks[part]].beside_others) missed.beside_others |= bit;
      if (!met[marks[part]].alone) missed.alone |= bit;
    }
    CodeRun::Parts& parts = run.lines[std::string(line.file)][{line.line, count}];
    parts.beside_others |= all & ~missed.beside_others;
    parts.alone |= all & ~missed.alone;
  }
}

// A harness's own static is left out, since other code may have a local of that name.
void add_pointers(const Image& image, const Linker& linker, CodeRun& run) {
  for (const auto& [address, value] : image) {
    if (!is_symbol(object_of(address)) || offset_of(address) != 0 || !is_shared(object_of(value)))
      continue;
    const Symbol& symbol = *linker.find(object_of(address));
    const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(symbol.definition);
    if (variable == nullptr) continue;
    llvm::SmallVector<llvm::DIGlobalVariableExpression*, 1> found;
    variable->getDebugInfo(found);
    if (!found.empty() && (!variable->hasLocalLinkage() ||
                           !found.front()->getVariable()->getFilename().startswith("/")))
      run.shared_names.insert(symbol.name);
  }
}

}  // namespace

CodeRun HarnessSource::code_run() const {
  CodeRun run;
  run.units = world_->linker.units();
  run.inputs = world_->linker.inputs();
  add_pointers(world_->image, world_->linker, run);
  for (const ProcessImage& each : world_->processes) add_pointers(each.image, world_->linker, run);
  for (const Symbol* symbol : world_->stand_ins_run) run.replaced.insert(symbol->name);
  for (const auto& [function, met] : world_->marks_met) {
    add_lines(*function, met, run);
    for (std::size_t number = 0; number < met.size(); ++number) {
      const std::string& type = function->marks[number].type;
      if (type.empty() || !(met[number].beside_others || met[number].alone)) continue;
      run.types.insert(type);
      if (met[number].in_shared_memory) run.shared_names.insert(type);
    }
  }
  return run;
}

}  // namespace lockcheck::c
