// Runs another program, with no shell between.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace lockcheck {

struct Finished {
  bool succeeded = false;
  std::string output;  // standard output and standard error together
};

// As a shell would find it. The result is absolute.
std::optional<std::filesystem::path> find_program(const std::string& name);

// Files in place of an empty standard input, and of the standard output in Finished.
struct Streams {
  std::filesystem::path input{};
  std::filesystem::path output{};
};

// The first word is the program's path. Throws InputError if it cannot be started.
Finished run_program(const std::vector<std::string>& words, const std::filesystem::path& folder,
                     const Streams& streams = {});

}  // namespace lockcheck
