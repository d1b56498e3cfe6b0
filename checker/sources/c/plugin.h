// What the program and the front end's shared object agree on.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "sources/common/model.h"
#include "sources/common/source_tree.h"

namespace lockcheck::c {

struct Loaded {
  Model model;
  std::function<std::string()> fingerprint;  // of the harness and of the tree. It is slow
};

// `tree` may be empty. Throws InputError or ModelError.
extern "C" void lockcheck_load_harness(const std::filesystem::path& file,
                                       const std::filesystem::path& tree, Loaded& loaded);

// Throws InputError.
extern "C" void lockcheck_inspect_tree(const std::filesystem::path& root,
                                       std::unique_ptr<SourceTree>& tree);

}  // namespace lockcheck::c
