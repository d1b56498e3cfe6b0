// Does a change to a tree of C break what the harnesses check?
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "questions/review/comparison.h"
#include "questions/review/jobs.h"
#include "questions/review/unrun_lines.h"

namespace lockcheck::review {

struct Request {
  std::filesystem::path tree;
  std::vector<std::string> patches;
  std::string base;
  Jobs jobs;

  bool selects = true;
  bool reads_cache = true;
  bool stops_early = false;  // once a verdict is worse

  unsigned cores = 1;
  double max_seconds = 0;                  // for each search
  std::optional<std::uint64_t> max_bytes;  // for all together

  std::function<bool()> interrupted = [] { return false; };
  // Called for each job that was really done, by one OS thread at a time.
  std::function<void(bool is_before, const Job&, const Findings&)> on_done = [](auto&&...) {};
};

struct ChangedDefinition {
  std::string file;
  std::string name;  // empty for what has none
  std::size_t added = 0;
  std::size_t removed = 0;
};

struct Review {
  std::string version;
  std::vector<std::string> patches;
  std::string base;
  std::vector<ChangedDefinition> changed;
  std::vector<std::string> other_files;  // changed, and not C

  std::vector<Comparison> comparisons;   // of the checks that the change affects
  std::set<std::string> unaffected;      // scenarios
  std::set<std::string> failing_anyway;  // among those
  std::vector<std::string> left_out;     // at the user's wish
  std::set<std::string> not_for_this_tree;
  std::set<std::string> not_reached;  // since it stopped first. `unrun` is then empty
  std::vector<UnrunLines> unrun;

  [[nodiscard]] Status status() const;
};

// Throws InputError, also if a patch does not apply or a file that it changes does not compile.
Review review_change(const Request& request);

}  // namespace lockcheck::review
