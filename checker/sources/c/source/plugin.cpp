// The way in. All below sources/c/ is one shared object, which only a harness in C causes to be
// loaded, since it brings LLVM with it.
#include "sources/c/plugin.h"

#include <map>

#include "sources/c/run/set_up.h"
#include "sources/c/source/harness_source.h"
#include "sources/c/source/inspected_tree.h"
#include "support/installation.h"

namespace lockcheck::c {
namespace {

namespace fs = std::filesystem;

fs::path tree_script() { return find_installation().harnesses() / "lib/prepare-tree"; }

// Preparing a tree and indexing it are done once for all harnesses.
struct Workspace {
  explicit Workspace(const fs::path& root)
      : tree(root.empty() ? Tree() : Tree(root, tree_script(), cache)) {}

  Cache cache;
  Tree tree;
};

struct Harness {
  fs::path file;
  std::shared_ptr<Workspace> workspace;
  Model model{};
  std::map<std::pair<Processor, bool>, Linker> linkers{};

  Linker& linker_for(Processor processor, bool has_marks) {
    return linkers
        .try_emplace({processor, has_marks}, file, processor, workspace->tree, workspace->cache,
                     has_marks)
        .first->second;
  }
};

}  // namespace

extern "C" [[gnu::visibility("default")]] void lockcheck_load_harness(const fs::path& file,
                                                                      const fs::path& tree,
                                                                      Loaded& loaded) {
  static std::map<fs::path, std::shared_ptr<Workspace>> workspaces;
  std::shared_ptr<Workspace>& workspace = workspaces[tree];
  if (!workspace) workspace = std::make_shared<Workspace>(tree);
  const auto harness = std::make_shared<Harness>(Harness{file, workspace});

  Linker& linker = harness->linker_for(Processor::aarch64, false);
  harness->model = declarations_of(linker);
  loaded.fingerprint = [harness, &linker] {
    return CacheKey()
        .add_file(linker.compiled_harness())
        .add(harness->workspace->tree.fingerprint())
        .name();
  };
  loaded.model = harness->model;
  loaded.model.instantiate = [harness](const Parameters& given, const Target& target) {
    Linker& own = harness->linker_for(processor_for(target.memory_model), target.notes_code);
    return std::make_unique<HarnessSource>(harness, set_up(own, harness->model, given),
                                           target.inferences);
  };
}

extern "C" [[gnu::visibility("default")]] void lockcheck_inspect_tree(
    const fs::path& root, std::unique_ptr<SourceTree>& tree) {
  tree = std::make_unique<InspectedTree>(root, tree_script());
}

}  // namespace lockcheck::c
