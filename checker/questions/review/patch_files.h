// Patches as people send them, and how they are applied.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace lockcheck::review {

struct Patch {
  std::string name;               // the user's file, and the subject if that has several mails
  std::filesystem::path diff;     // in the scratch folder
  std::string prefix{};           // how git is to read its paths
  std::set<std::string> files{};  // each that it may touch. None leads out of a tree
};

// Each throws InputError.
std::vector<Patch> read_patches(const std::vector<std::string>& files,
                                const std::filesystem::path& tree,
                                const std::filesystem::path& scratch);
void apply(const Patch& patch, const std::filesystem::path& tree,
           const std::filesystem::path& scratch);

}  // namespace lockcheck::review
