// A source tree that a harness checks. A script that comes with the harnesses says how it is
// compiled, so nothing here knows whose it is. The tree is only read.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "sources/common/cache.h"
#include "sources/common/source_tree.h"

namespace lockcheck::c {

class Tree {
 public:
  Tree() = default;  // for a harness that stands alone

  // Throws InputError.
  Tree(const std::filesystem::path& root, const std::filesystem::path& script, const Cache& cache);

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] const TreeFacts& facts() const { return facts_; }

  // The compiler runs in the root, so that a copy of the tree gives the same code.
  [[nodiscard]] const std::vector<std::string>& flags() const { return flags_; }
  // What a header needs before it, to be compiled by itself.
  [[nodiscard]] const std::string& first_header() const { return first_header_; }
  [[nodiscard]] bool is_unit(const std::filesystem::path& file) const;

  // Whether a trace should show the line that called into this file, and not the file's own.
  [[nodiscard]] bool is_wrapper(const std::string& file) const;

  // The files below the root that seem to define this name, the likeliest first. Only compiling one
  // can tell.
  std::vector<std::filesystem::path> files_that_may_define(const std::string& name);

  // A hash of every file that a run could come to compile.
  const std::string& fingerprint();

 private:
  // The likeliest to be a definition comes first.
  enum class Form : std::uint8_t { first_on_line, after_type, in_macro };
  struct Mention {
    Form form;
    std::size_t file;

    auto operator<=>(const Mention&) const = default;
  };

  void index_files();
  void index_file(std::size_t file);

  std::filesystem::path root_;
  TreeFacts facts_;
  std::string first_header_;
  std::string fingerprint_;
  std::vector<std::string> flags_;
  std::vector<std::string> folders_;
  std::vector<std::string> left_out_;
  std::vector<std::string> wrappers_;

  std::vector<std::filesystem::path> files_;
  std::unordered_map<std::string, std::vector<Mention>> mentions_;
};

}  // namespace lockcheck::c
