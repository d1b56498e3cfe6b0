#include "sources/c/build/tree.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "sources/c/build/clang.h"
#include "support/input_error.h"
#include "support/names.h"
#include "support/process.h"

namespace lockcheck::c {
namespace {

namespace fs = std::filesystem;

bool is_in_name(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

}  // namespace

Tree::Tree(const fs::path& root, const fs::path& script, const Cache& cache) {
  std::error_code error;
  root_ = fs::canonical(root, error);
  if (error) throw InputError(root, {}, "cannot read the source tree: " + error.message());
  const Finished prepared = run_program({script, root_, cache.folder()}, cache.folder());
  if (!prepared.succeeded) throw InputError(root, {}, "cannot use this tree", prepared.output);

  std::istringstream lines(prepared.output);
  for (std::string key, value; lines >> key && std::getline(lines >> std::ws, value);) {
    if (key == "version") facts_.version = value;
    if (key == "generated") facts_.generated = value;
    if (key == "part") facts_.parts.push_back(value);
    if (key == "synchronises") facts_.synchronising.push_back(value);
    if (key == "does-not-synchronise") facts_.not_synchronising.push_back(value);
    if (key == "common-type") facts_.common_types.push_back(value);
    if (key == "first-header") first_header_ = value;
    if (key == "flag") flags_.push_back(value);
    if (key == "folder") folders_.push_back(value);
    if (key == "leave-out") left_out_.push_back(value);
    if (key == "wrapper") wrappers_.push_back(value);
  }
  facts_.toolchain = CacheKey().add_file(script).add(Clang::identity()).name();
}

bool Tree::is_unit(const fs::path& file) const {
  const auto holds = [&](const std::string& folder) {
    return file.native().starts_with(folder + "/");
  };
  return file.extension() == ".c" && std::ranges::any_of(folders_, holds) &&
         !matches_any(left_out_, file);
}

bool Tree::is_wrapper(const std::string& file) const { return matches_any(wrappers_, file); }

std::vector<fs::path> Tree::files_that_may_define(const std::string& name) {
  if (files_.empty()) index_files();
  std::vector<Mention>& mentions = mentions_[name];
  std::ranges::sort(mentions);
  std::vector<fs::path> files;
  for (const Mention& each : mentions) {
    if (std::ranges::count(files, files_[each.file]) == 0) files.push_back(files_[each.file]);
  }
  return files;
}

const std::string& Tree::fingerprint() {
  if (root_.empty() || !fingerprint_.empty()) return fingerprint_;
  std::set<fs::path> files;
  const auto add_files = [&](const fs::path& folder) {
    std::error_code ignored;
    for (const fs::path& file : fs::recursive_directory_iterator(folder, ignored)) {
      if (file.extension() == ".c" || file.extension() == ".h") files.insert(file);
    }
  };
  for (const std::string& folder : folders_) add_files(root_ / folder);
  for (const std::string& flag : flags_) {
    if (flag.starts_with("-I") && !flag.starts_with("-I/")) add_files(root_ / flag.substr(2));
  }
  CacheKey key;
  for (const fs::path& file : files)
    key.add(file.lexically_relative(root_).string()).add_file(file);
  return fingerprint_ = key.name();
}

void Tree::index_files() {
  for (const std::string& folder : folders_) {
    const std::size_t first = files_.size();
    std::error_code ignored;
    for (const fs::path& file : fs::recursive_directory_iterator(root_ / folder, ignored)) {
      if (file.extension() != ".c") continue;
      if (fs::path below = file.lexically_relative(root_); is_unit(below))
        files_.push_back(std::move(below));
    }
    std::sort(files_.begin() + static_cast<std::ptrdiff_t>(first), files_.end());
  }
  for (std::size_t file = 0; file < files_.size(); ++file) index_file(file);
}

// A definition begins at the start of a line, and its name comes before its parameters or its
// value.
void Tree::index_file(std::size_t file) {
  const auto text = llvm::MemoryBuffer::getFile((root_ / files_[file]).string());
  if (!text) return;
  for (llvm::StringRef line, rest = (*text)->getBuffer(); !rest.empty();) {
    std::tie(line, rest) = rest.split('\n');
    // A header may make a function from a name that a macro gives it.
    if (llvm::StringRef macro = line; macro.consume_front("#define ")) {
      const llvm::StringRef name = macro.drop_while(is_in_name).trim();
      if (!name.empty() && llvm::all_of(name, is_in_name))
        mentions_[name.str()].push_back({Form::in_macro, file});
    }
    if (line.empty() || !is_in_name(line.front()) || line.starts_with("static") ||
        line.starts_with("extern") || line.starts_with("typedef"))
      continue;
    const char* const start = line.data();
    for (std::size_t at = 0; at < line.size() && line[at] != '=';) {
      const llvm::StringRef word = line.drop_front(at).take_while(is_in_name);
      at += std::max<std::size_t>(word.size(), 1);
      const llvm::StringRef next = line.drop_front(at).ltrim();
      if (word.empty() || next.empty() || next.starts_with("(*") ||
          !llvm::StringRef("(=;[,)").contains(next.front()))
        continue;
      mentions_[word.str()].push_back(
          {word.data() == start ? Form::first_on_line : Form::after_type, file});
      if (next.front() != ',') break;
    }
  }
}

}  // namespace lockcheck::c
