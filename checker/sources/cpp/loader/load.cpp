#include "sources/cpp/cpp.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <xxhash.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sources/cpp/loader/compile.h"
#include "sources/cpp/runtime/ambient.h"
#include "sources/cpp/runtime/registry.h"

#include "sources/cpp/loader/imports.h"
#include "sources/cpp/runtime/instance.h"
#include "support/embedded.h"
#include "support/input_error.h"

namespace lockcheck::cpp {
namespace {

namespace fs = std::filesystem;

struct Library {
  std::vector<ModelDefinition> models;
  fs::path registered_from{};  // empty unless its models are known by name
};

// A library is never unloaded: results point at the names in it.
struct Loaded {
  std::map<fs::path, Library*> by_source;  // null if it failed
  std::map<std::string, Library> by_key;   // two copies of a folder give one library
  std::set<std::string> fingerprints;
  std::set<std::string> left_out;
};

Loaded& loaded() {
  static Loaded instance;
  return instance;
}

std::string explained(const std::string& loader_error) {
  constexpr std::string_view kUndefined = "undefined symbol: ";
  const std::size_t at = loader_error.find(kUndefined);
  if (at == std::string::npos) return "cannot be loaded: " + loader_error;
  const char* symbol = loader_error.c_str() + at + kUndefined.size();
  return fmt::format("it uses {}, which nothing defines. What x.h declares must be in x.cpp",
                     boost::core::demangle(symbol));
}

void find_statics(const fs::path& library, LoadedCode& code) {
  std::pair<const fs::path&, LoadedCode&> wanted(library, code);
  dl_iterate_phdr(
      [](dl_phdr_info* each, std::size_t, void* argument) {
        auto& [path, found] = *static_cast<decltype(wanted)*>(argument);
        for (const auto& segment : std::span(each->dlpi_phdr, each->dlpi_phnum)) {
          if (path.native() == each->dlpi_name && segment.p_type == PT_LOAD &&
              (segment.p_flags & PF_W) != 0)
            found.statics.emplace_back(
                reinterpret_cast<const std::byte*>(each->dlpi_addr + segment.p_vaddr),
                segment.p_memsz);
        }
        return 0;
      },
      &wanted);
}

std::vector<ModelDefinition> open_library(const std::string& file, const fs::path& library,
                                          LoadedCode& code) {
  const AmbientScope scope({.loading = file.c_str()});
  try {
    return models_registered_by([&] {
      ambient().opening = &code;
      const void* opened = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
      ambient().opening = nullptr;
      if (opened == nullptr) throw InputError(file, {}, explained(dlerror()));
      find_statics(library, code);
    });
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw ModelError(fmt::format("{}: defining its models failed: {}", file, error.what()));
  }
}

void expect_complete(const std::string& file, const std::vector<ModelDefinition>& models) {
  if (models.empty()) {
    throw InputError(file, {}, "it defines no model; add `const Registration model(define);`");
  }
  for (const ModelDefinition& model : models) {
    if (model.name.empty() || !model.setup) {
      throw ModelError(fmt::format("{}: a model needs a name and a setup", file));
    }
    if (std::ranges::count(models, model.name, &ModelDefinition::name) > 1) {
      throw ModelError(fmt::format("{}: two models are named \"{}\"", file, model.name));
    }
  }
}

Library& build(const fs::path& file) {
  const Cache cache;
  const Compiled compiled = compile_model(file, cache);
  for (const auto& [name, text] : compiled.texts) {
    loaded().fingerprints.insert(
        fmt::format("{} {:016x}", name, XXH3_64bits(text.data(), text.size())));
  }
  for (const std::string& name : compiled.left_out) {
    loaded().left_out.insert((file.parent_path() / name).lexically_normal());
  }
  const std::string key = compiled.library.filename();
  if (const auto known = loaded().by_key.find(key); known != loaded().by_key.end()) {
    return known->second;
  }
  const auto code = std::make_shared<LoadedCode>();
  code->unknown_calls = calls_that_may_keep_state(compiled.imports);
  std::vector<ModelDefinition> models = open_library(file, compiled.library, *code);
  expect_complete(file, models);
  // Two folders may each have a "model.cpp", so the lines to quote are chosen at each set-up.
  for (ModelDefinition& model : models) {
    model.setup = [code, texts = compiled.texts, setup = std::move(model.setup)](Setup& with) {
      for (const auto& [name, text] : texts) remember_source_text(name, text);
      ambient().instance->watch_writes(*code);
      setup(with);
    };
  }
  return loaded().by_key[key] = {std::move(models)};
}

Library& library_of(const fs::path& file) {
  std::error_code error;
  const fs::path real = fs::canonical(file, error);
  if (error) throw InputError(file, {}, "cannot read: " + error.message());
  const fs::path extension = real.extension();
  if (!fs::is_regular_file(real, error) ||
      (extension != ".cpp" && extension != ".cc" && extension != ".cxx")) {
    throw InputError(file, {}, "a model to load must be a C++ source file, such as model.cpp");
  }
  const auto [entry, is_new] = loaded().by_source.try_emplace(real);
  if (is_new) entry->second = &build(fs::is_symlink(file, error) ? real : file);
  if (entry->second == nullptr) throw InputError(file, {}, "it did not load, as was said above");
  return *entry->second;
}

ModelRef model_from(const fs::path& file, const ModelDefinition& definition) {
  auto model = std::make_shared<Model>(*model_of(definition));
  model->file = file;
  return model;
}

// Null if load_and_register() has met no model of that name.
ModelRef registered_from_file(const std::string& name) {
  for (const auto& [key, library] : loaded().by_key) {
    const auto found = std::ranges::find(library.models, name, &ModelDefinition::name);
    if (!library.registered_from.empty() && found != library.models.end()) {
      return model_from(library.registered_from, *found);
    }
  }
  return nullptr;
}

}  // namespace

const std::set<std::string>& loaded_fingerprints() { return loaded().fingerprints; }

const std::set<std::string>& files_left_out() { return loaded().left_out; }

void load_and_register(const fs::path& file) {
  Library& library = library_of(file);
  if (!library.registered_from.empty()) return;
  for (const ModelDefinition& model : library.models) {
    if (std::ranges::count(registered_models(), model.name, &ModelDefinition::name) > 0) {
      throw InputError(
          file, {}, fmt::format("there is a model named \"{}\" already; rename yours", model.name));
    }
    register_model(model);
  }
  library.registered_from = fs::canonical(file);
}

std::vector<ModelRef> known_models() {
  std::vector<ModelRef> models;
  for (const ModelDefinition* each : registered_models()) {
    ModelRef given = registered_from_file(each->name);
    models.push_back(given ? std::move(given) : model_of(*each));
  }
  return models;
}

std::vector<ModelRef> load(const fs::path& file) {
  std::vector<ModelRef> models;
  for (const ModelDefinition& own : library_of(file).models) {
    ModelRef given = registered_from_file(own.name);
    models.push_back(given ? std::move(given) : model_from(fs::canonical(file), own));
  }
  return models;
}

}  // namespace lockcheck::cpp
