#include "questions/review/tree_pair.h"

#include <algorithm>

#include "questions/review/git.h"
#include "questions/review/patch_files.h"
#include "sources/c/c.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/names.h"

namespace lockcheck::review {
namespace {

namespace fs = std::filesystem;

std::set<std::string> files_in_parts(const fs::path& root, const TreeFacts& facts) {
  const std::vector<std::string> built = {"*.[oa]", "*.so", "*.bc", "*.gc??", "*.[mpP]o"};
  std::set<std::string> files;
  for (const std::string& part : facts.parts) {
    if (!fs::is_directory(root / part)) {
      files.insert(part);
      continue;
    }
    for (const fs::directory_entry& each : fs::recursive_directory_iterator(
             root / part, fs::directory_options::follow_directory_symlink)) {
      std::string file = each.path().native().substr(root.native().size() + 1);
      if (!each.is_directory() && !matches_any(built, file)) files.insert(std::move(file));
    }
  }
  return files;
}

// A view has no link to a folder, so nothing that is written in it can land outside. A link to a
// file of the tree leads to the view's own copy, since a patch may change that.
void copy_files(const std::set<std::string>& files, const fs::path& root, const fs::path& view,
                const std::set<std::string>& to_come = {}) {
  fs::create_directories(view);
  fs::path folder;
  for (const std::string& file : files) {
    const fs::path from = root / file;
    const fs::path to = view / file;
    if (!fs::is_regular_file(from)) continue;
    if (to.parent_path() != folder) fs::create_directories(folder = to.parent_path());
    if (fs::is_symlink(from)) {
      const fs::path target = fs::canonical(from);
      const fs::path below = target.lexically_relative(root);
      fs::create_symlink(files.contains(below) || to_come.contains(below) ? view / below : target,
                         to);
    } else {
      fs::copy_file(from, to);
    }
  }
}

Side side_at(const fs::path& root) {
  Side side{root, c::inspect_tree(root), {}};
  side.files = files_in_parts(root, side.tree->facts());
  return side;
}

// Compares the files themselves with the base, so it sees what is not committed, or not added.
fs::path check_out_base(const Side& own, const std::string& base, const fs::path& scratch,
                        TreePair& pair) {
  const Git git = Git::in_repository(own.root, scratch);
  const std::string prefix =
      git.list({"rev-parse", "--show-prefix"}, '\n', "--base needs a git checkout").at(0);
  pair.base = git.list({"merge-base", "--end-of-options", base, "HEAD"}, '\n',
                       "git finds no commit that " + base +
                           " and HEAD share. If this is a shallow clone, fetch more of it")
                  .at(0);
  const std::string problem = "git cannot compare it with " + base;
  const Git of_base = git.with_private_index();
  static_cast<void>(of_base.list({"read-tree", pair.base}, '\n', problem));
  const auto differing = [&](const Git& in, std::vector<std::string> words) {
    words.insert(words.begin() + 1,
                 {"--name-only", "-z", "--no-renames", "--relative", "--ignore-submodules"});
    std::vector<std::string> files = in.list(words, '\0', problem);
    pair.changed_files.insert(files.begin(), files.end());
    return files;
  };
  std::string in_base;
  for (const std::string& file : differing(of_base, {"diff"})) in_base += file + '\0';
  differing(git, {"diff-index", "--cached", "--diff-filter=A", pair.base});
  for (const std::string& file :
       of_base.list({"ls-files", "-z", "-o", "--exclude-standard"}, '\0', problem))
    pair.changed_files.insert(file);

  const fs::path top = scratch / "before";
  fs::path view = (top / prefix / "x").parent_path();
  std::set<std::string> same;
  std::ranges::set_difference(own.files, pair.changed_files, std::inserter(same, same.end()));
  copy_files(same, own.root, view, pair.changed_files);
  write_file(scratch / "files", in_base);
  const Git::Answer written =
      of_base.ask({"checkout-index", "-f", "-z", "--stdin", "--prefix=" + top.string() + "/"},
                  scratch / "files");
  if (!written.succeeded) throw InputError(own.root, {}, problem, written.errors);
  return view;
}

}  // namespace

TreePair make_trees(const fs::path& tree, const std::vector<std::string>& patch_files,
                    const std::string& base, const fs::path& scratch) try {
  const std::vector<Patch> patches = read_patches(patch_files, tree, scratch);
  std::error_code error;
  const fs::path root = fs::canonical(tree, error);
  if (error) throw InputError(tree, {}, "cannot read the source tree: " + error.message());
  const Side own = side_at(root);
  TreePair pair{own, own, {}, {}, {}};
  std::set<std::string> patched;
  for (const Patch& patch : patches) patched.insert(patch.files.begin(), patch.files.end());

  if (!base.empty()) {
    const fs::path view = check_out_base(own, base, scratch, pair);
    std::erase_if(patched,
                  [&](const std::string& file) { return pair.changed_files.contains(file); });
    std::set<std::string> lacking;
    std::ranges::set_difference(patched, own.files, std::inserter(lacking, lacking.end()));
    copy_files(lacking, root, view);
    pair.before = side_at(view);
  }
  pair.changed_files.insert(patched.begin(), patched.end());
  if (!patches.empty()) {
    std::set<std::string> files = own.files;
    files.insert(pair.changed_files.begin(), pair.changed_files.end());
    copy_files(files, root, scratch / "after");
    for (const Patch& patch : patches) {
      apply(patch, scratch / "after", scratch);
      pair.patches.push_back(patch.name);
    }
    pair.after = side_at(scratch / "after");
  }
  std::erase_if(pair.changed_files, [&](const std::string& file) {
    return bytes_of_file(pair.before.root / file) == bytes_of_file(pair.after.root / file);
  });
  return pair;
} catch (const fs::filesystem_error& error) {
  throw InputError(error.path1(), {}, "cannot copy it for the review: " + error.code().message());
}

}  // namespace lockcheck::review
