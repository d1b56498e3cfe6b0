// What the program and the front end's shared object agree on.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "sources/common/model.h"

namespace lockcheck::c {

struct Loaded {
  Model model;
  std::function<std::string()> fingerprint;  // of the harness and of the tree. It is slow
};

// `tree` may be empty. Throws InputError or ModelError.
extern "C" void lockcheck_load_harness(const std::filesystem::path& file,
                                       const std::filesystem::path& tree, Loaded& loaded);

}  // namespace lockcheck::c
