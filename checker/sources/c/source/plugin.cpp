// The way in. All below sources/c/ is one shared object, which only a harness in C causes to be
// loaded, since it brings LLVM with it.
#include "sources/c/plugin.h"

#include <map>

#include "sources/c/run/set_up.h"
#include "sources/c/source/harness_source.h"
#include "support/installation.h"

namespace lockcheck::c {
namespace {

namespace fs = std::filesystem;

// Preparing a tree and indexing it are done once for all harnesses.
struct Workspace {
  explicit Workspace(const fs::path& root)
      : tree(root.empty()
                 ? Tree()
                 : Tree(root, find_installation().harnesses() / "lib/prepare-tree", cache)) {}

  Cache cache;
  Tree tree;
};

struct Harness {
  fs::path file;
  std::shared_ptr<Workspace> workspace;
  Model model{};
  std::map<Processor, Linker> linkers{};

  Linker& linker_for(Processor processor) {
    return linkers.try_emplace(processor, file, processor, workspace->tree, workspace->cache)
        .first->second;
  }
};

// x86's read and write barriers are no instructions at all, so its code is right only under tso.
Processor processor_for(MemoryModel memory_model) {
  if (memory_model == MemoryModel::power) return Processor::powerpc64le;
  return memory_model == MemoryModel::tso ? Processor::x86_64 : Processor::aarch64;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void lockcheck_load_harness(const fs::path& file,
                                                                      const fs::path& tree,
                                                                      Loaded& loaded) {
  static std::map<fs::path, std::shared_ptr<Workspace>> workspaces;
  std::shared_ptr<Workspace>& workspace = workspaces[tree];
  if (!workspace) workspace = std::make_shared<Workspace>(tree);
  const auto harness = std::make_shared<Harness>(Harness{file, workspace});

  Linker& linker = harness->linker_for(Processor::aarch64);
  harness->model = declarations_of(linker);
  loaded.fingerprint = [harness, &linker] {
    return CacheKey()
        .add_file(linker.compiled_harness())
        .add(harness->workspace->tree.fingerprint())
        .name();
  };
  loaded.model = harness->model;
  loaded.model.instantiate = [harness](const Parameters& given, const Target& target) {
    Linker& own = harness->linker_for(processor_for(target.memory_model));
    return std::make_unique<HarnessSource>(harness, set_up(own, harness->model, given),
                                           target.inferences);
  };
}

}  // namespace lockcheck::c
