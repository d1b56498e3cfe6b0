// Does jobs on one tree, each in a process of its own, and keeps what they find in the cache.
//
// Claim: findings from the cache are those that the job would give now. Why: a search is
// deterministic, and its key covers this program, the compiler, the scenario, and the bytes of each
// file that was compiled or included. It also covers which other files of the tree have the name of
// one of those, since such a file could be included in its place. A search that was cut is never
// kept. `--no-cache` turns this off. Guarded by tests/review.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "questions/review/findings.h"
#include "questions/review/tree_pair.h"
#include "sources/common/cache.h"

namespace lockcheck::review {

struct JobLimits {
  unsigned threads = 1;
  double seconds = 0;  // for each search
  std::optional<std::uint64_t> bytes;
};

// Several OS threads may use one at the same time.
class JobRunner {
 public:
  JobRunner(const Side& side, const Cache& cache, bool reads_cache);

  std::optional<Findings> recall(const Job& job, bool all_kinds = false);
  Findings run(const Job& job, const JobLimits& limits, bool all_kinds = false);

  // Of one of a job's inputs.
  std::string hash_of(const std::string& input);
  [[nodiscard]] std::string namesakes_of(const std::string& input) const;

 private:
  [[nodiscard]] std::filesystem::path path_of(const std::string& input) const;
  [[nodiscard]] CacheKey first_key(const Job& job, bool all_kinds) const;
  CacheKey with_inputs(CacheKey key, const std::string& list);
  void keep(CacheKey key, const Findings& findings, const std::string& report);

  const Side& side_;
  const Cache& cache_;
  bool reads_cache_;
  std::filesystem::file_time_type began_ = std::filesystem::file_time_type::clock::now();
  CacheKey common_;
  std::map<std::string, std::string> namesakes_;  // by the last part of a file's name

  std::mutex mutex_;
  std::map<std::string, std::string> hashes_;
};

}  // namespace lockcheck::review
