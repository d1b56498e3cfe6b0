// Runs git, for a review.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/pieces.h"
#include "support/process.h"

namespace lockcheck::review {

class Git {
 public:
  // It has no repository, and heeds no settings. It keeps its own files in `scratch`.
  static Git outside_a_repository(const std::filesystem::path& folder,
                                  const std::filesystem::path& scratch);
  static Git in_repository(const std::filesystem::path& folder,
                           const std::filesystem::path& scratch);

  // The same, with an index of its own, so that the user's is never written.
  [[nodiscard]] Git with_private_index() const;

  struct Answer {
    bool succeeded = false;
    std::string output;
    std::string errors;
  };
  [[nodiscard]] Answer ask(const std::vector<std::string>& words,
                           const std::filesystem::path& input = {}) const;

  // Its output, in pieces that end with `end`. Throws InputError with `problem` and git's words.
  [[nodiscard]] std::vector<std::string> list(const std::vector<std::string>& words, char end,
                                              const std::string& problem) const;

 private:
  Git(std::filesystem::path folder, std::filesystem::path scratch,
      std::vector<std::string> environment)
      : folder_(std::move(folder)),
        scratch_(std::move(scratch)),
        environment_(std::move(environment)) {}

  std::filesystem::path folder_;
  std::filesystem::path scratch_;
  std::vector<std::string> environment_;  // as env takes it
};

// Throws InputError if it is not installed.
std::string program_named(const std::string& name);

}  // namespace lockcheck::review
