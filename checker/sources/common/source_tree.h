// A tree of C, as a review needs to know it. A script that comes with the harnesses supplies the
// facts, so nothing here knows whose tree it is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "program/counterexample.h"

namespace lockcheck {

struct TreeFacts {
  std::string version;
  std::string toolchain;            // a hash of the compiler and of that script
  std::filesystem::path generated;  // the folder of the headers that a build would make
  std::vector<std::string> parts;   // the files and folders that checking can read

  // Patterns. A function or a macro synchronises if its name fits the first, and not the second.
  std::vector<std::string> synchronising;
  std::vector<std::string> not_synchronising;
  std::vector<std::string> common_types;  // they lie in private memory as often as in shared
};

// What a function's compiled code has, with every macro expanded.
struct FunctionUses {
  std::uint32_t line = 0;     // of its name
  bool synchronises = false;  // itself, or through a function that is compiled with it
  std::set<std::string> types;
};

// Paths are below the tree's root. Each function may throw InputError.
class SourceTree {
 public:
  virtual ~SourceTree() = default;

  [[nodiscard]] virtual const TreeFacts& facts() const = 0;
  [[nodiscard]] virtual bool synchronises(const std::string& name) const = 0;

  // Whether a harness could come to compile this file.
  [[nodiscard]] virtual bool is_unit(const std::string& file) const = 0;

  // Of each function that this C file or header defines. It throws if the file does not compile.
  virtual std::vector<FunctionUses> functions_in(const std::string& file) = 0;

  // The lines of `file` that no #if hides, when `unit` is compiled for that memory model.
  virtual std::set<std::uint32_t> lines_compiled(const std::string& file, const std::string& unit,
                                                 MemoryModel memory_model) = 0;
};

}  // namespace lockcheck
