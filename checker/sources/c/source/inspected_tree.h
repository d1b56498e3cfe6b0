// A tree, for one who asks about its code and runs none.
#pragma once

#include <filesystem>

#include "sources/c/build/tree.h"
#include "sources/common/source_tree.h"

namespace lockcheck::c {

class InspectedTree final : public SourceTree {
 public:
  InspectedTree(const std::filesystem::path& root, const std::filesystem::path& script)
      : tree_(root, script, cache_) {}

  [[nodiscard]] const TreeFacts& facts() const override { return tree_.facts(); }
  [[nodiscard]] bool synchronises(const std::string& name) const override;
  [[nodiscard]] bool is_unit(const std::string& file) const override { return tree_.is_unit(file); }
  std::vector<FunctionUses> functions_in(const std::string& file) override;
  std::set<std::uint32_t> lines_compiled(const std::string& file, const std::string& unit,
                                         MemoryModel memory_model) override;

 private:
  Cache cache_;
  Tree tree_;
};

}  // namespace lockcheck::c
