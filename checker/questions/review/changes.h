// Which lines of C a change adds and removes. Comments and spacing do not count, and a line has
// changed if the #if that it stands under has, or the function that it is in.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "questions/review/c_outline.h"
#include "questions/review/tree_pair.h"

namespace lockcheck::review {

// A file as it is on one side, and the lines that the other side lacks.
struct ChangedLines {
  std::shared_ptr<const Outline> outline;
  std::map<std::size_t, std::set<std::uint32_t>> by_definition{};

  // Unchanged lines that a line of their function has moved past, such as the release of a lock.
  std::map<std::size_t, std::set<std::uint32_t>> passed{};
};

struct FileChange {
  ChangedLines removed;
  ChangedLines added;
};

// By file. Only C files and headers are here, each that has other bytes.
using Changes = std::map<std::string, FileChange>;

// Throws InputError.
Changes find_changes(const TreePair& trees, const std::filesystem::path& scratch);

bool is_c_file(const std::string& file);

}  // namespace lockcheck::review
