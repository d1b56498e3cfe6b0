// Compiles C files to LLVM bitcode, with their accesses in the order written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "program/counterexample.h"
#include "sources/common/cache.h"

namespace lockcheck::c {

class Tree;

enum class Processor : std::uint8_t { aarch64, x86_64, powerpc64le };

Processor processor_for(MemoryModel memory_model);

// A relative path is below the tree's root. Each function throws InputError, with the compiler's
// own words if it has any.
class Clang {
 public:
  Clang(const Cache& cache, Processor processor, const Tree& tree,
        const std::vector<std::string>& more_flags = {});

  // It changes when the compiler does.
  static std::string identity();

  std::filesystem::path compile(const std::filesystem::path& file);
  // With its line markers, and with each #define that counts.
  std::filesystem::path preprocess(const std::filesystem::path& file);

  // All that those two have read.
  [[nodiscard]] const std::set<std::string>& inputs() const { return inputs_; }

 private:
  std::filesystem::path make(const std::filesystem::path& file, std::string_view extension,
                             std::vector<std::string> flags);
  void run(const std::filesystem::path& file, const std::vector<std::string>& more) const;
  std::set<std::string> headers_tested_in(const std::string& input);
  const std::string& namesakes_of(const std::string& input, const std::string& folder);
  const std::string& hash_of(const std::string& file);

  const Cache& cache_;
  std::filesystem::path root_;
  std::vector<std::string> words_;
  std::vector<std::string> include_path_;
  std::map<std::pair<std::string, std::string>, std::string> namesakes_;
  CacheKey key_;
  std::map<std::string, std::string> hashes_;  // by file
  std::map<std::string, std::set<std::string>> tested_;
  std::set<std::string> inputs_;
};

}  // namespace lockcheck::c
