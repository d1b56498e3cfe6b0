// The tree before a change and after it. One may be the user's own, which is only read. The other
// is a view: a private copy of the parts that checking can read.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sources/common/source_tree.h"

namespace lockcheck::review {

struct Side {
  std::filesystem::path root;
  std::shared_ptr<SourceTree> tree;
  std::set<std::string> files;  // those in the parts
};

struct TreePair {
  Side before;
  Side after;
  std::set<std::string> changed_files;
  std::vector<std::string> patches;  // their names
  std::string base;                  // the commit of `before`, if one was asked for
};

// With a `base`, `before` is where the tree's branch left it. Throws InputError.
TreePair make_trees(const std::filesystem::path& tree, const std::vector<std::string>& patch_files,
                    const std::string& base, const std::filesystem::path& scratch);

}  // namespace lockcheck::review
