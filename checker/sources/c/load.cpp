#include <dlfcn.h>
#include <fmt/core.h>

#include "sources/c/c.h"
#include "sources/c/plugin.h"
#include "support/input_error.h"
#include "support/installation.h"

namespace lockcheck::c {
namespace {

namespace fs = std::filesystem;

struct Harnesses {
  fs::path tree;
  bool was_asked_for = false;
  std::map<fs::path, ModelRef> by_file;
  std::vector<std::function<std::string()>> fingerprints;
};

Harnesses& harnesses() {
  static Harnesses all;
  return all;
}

template <class Function>
Function* entry_point(const char* name) {
  const fs::path plugin = find_installation().c_front_end;
  if (!fs::exists(plugin)) {
    throw InputError(
        "this lockcheck was built without its C front end, which needs Clang 16 and LLVM 16. "
        "scripts/check installs both, and builds it");
  }
  void* library = dlopen(plugin.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, name) : nullptr;
  if (entry == nullptr) throw InputError(fmt::format("cannot load the C front end: {}", dlerror()));
  return reinterpret_cast<Function*>(entry);
}

}  // namespace

void use_tree(const fs::path& root) { harnesses().tree = root; }

const fs::path& tree_in_use() { return harnesses().tree; }

std::unique_ptr<SourceTree> inspect_tree(const fs::path& root) {
  std::unique_ptr<SourceTree> tree;
  entry_point<decltype(lockcheck_inspect_tree)>("lockcheck_inspect_tree")(root, tree);
  return tree;
}

ModelRef load(const fs::path& file) {
  std::error_code error;
  const fs::path real = fs::canonical(file, error);
  if (error) throw InputError(file, {}, "cannot read: " + error.message());
  ModelRef& known = harnesses().by_file[real];
  if (known) return known;

  harnesses().was_asked_for = true;
  Loaded loaded;
  try {
    entry_point<decltype(lockcheck_load_harness)>("lockcheck_load_harness")(real, harnesses().tree,
                                                                            loaded);
  } catch (const InputError& failure) {
    if (!harnesses().tree.empty() || failure.details().find("file not found") == std::string::npos)
      throw;
    throw InputError(file, {},
                     "it includes a file that is not there. If that is in a source tree, name the "
                     "tree with --postgres DIR or LOCKCHECK_POSTGRES",
                     failure.details());
  }
  if (loaded.model.name.empty()) loaded.model.name = real.stem();
  loaded.model.file = real;
  loaded.model.is_real_code = true;
  harnesses().fingerprints.emplace_back(
      [name = loaded.model.name, hash = loaded.fingerprint] { return name + " " + hash(); });
  return known = std::make_shared<const Model>(std::move(loaded.model));
}

bool has_loaded() { return harnesses().was_asked_for; }

std::set<std::string> loaded_fingerprints() {
  std::set<std::string> all;
  for (const auto& each : harnesses().fingerprints) all.insert(each());
  return all;
}

}  // namespace lockcheck::c
