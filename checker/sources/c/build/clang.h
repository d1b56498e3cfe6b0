// Compiles C files to LLVM bitcode, with their accesses in the order written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "sources/common/cache.h"

namespace lockcheck::c {

enum class Processor : std::uint8_t { aarch64, x86_64, powerpc64le };

class Clang {
 public:
  // Both throw InputError. The second has the compiler's own words.
  Clang(const Cache& cache, Processor processor, const std::vector<std::string>& flags);
  std::filesystem::path compile(const std::filesystem::path& file);

 private:
  void run(const std::filesystem::path& file, const std::vector<std::string>& more) const;
  const std::string& namesakes_of(const std::string& input, const std::string& folder);
  const std::string& hash_of(const std::string& file);

  const Cache& cache_;
  std::vector<std::string> words_;
  std::vector<std::string> include_path_;
  std::map<std::pair<std::string, std::string>, std::string> namesakes_;
  CacheKey key_;
  std::map<std::string, std::string> hashes_;  // by file
};

}  // namespace lockcheck::c
