// The front end for harnesses in C. Clang compiles a harness and the files of a source tree that it
// reaches, and an interpreter runs them.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "sources/common/model.h"
#include "sources/common/source_tree.h"

namespace lockcheck::c {

// The tree for each harness that is loaded from now on.
void use_tree(const std::filesystem::path& root);
const std::filesystem::path& tree_in_use();

// Throws InputError.
std::unique_ptr<SourceTree> inspect_tree(const std::filesystem::path& root);

// A file is loaded once. Throws InputError or ModelError.
ModelRef load(const std::filesystem::path& file);

// Or has tried to.
bool has_loaded();

// The name of each harness that has been loaded, and a hash of it and of its tree.
std::set<std::string> loaded_fingerprints();

}  // namespace lockcheck::c
