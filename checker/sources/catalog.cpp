#include "sources/catalog.h"

#include <algorithm>

#include "sources/c/c.h"
#include "sources/cpp/cpp.h"
#include "support/input_error.h"
#include "support/installation.h"
#include "support/names.h"

namespace lockcheck {

namespace {

bool is_c(const std::filesystem::path& file) { return file.extension() == ".c"; }

std::vector<ModelRef>& added_harnesses() {
  static std::vector<ModelRef> all;
  return all;
}

}  // namespace

std::vector<ModelRef> known_models() {
  std::vector<ModelRef> models = cpp::known_models();
  models.insert(models.end(), added_harnesses().begin(), added_harnesses().end());
  std::ranges::sort(models, {}, &Model::name);
  return models;
}

ModelRef model_named(std::string_view typed) {
  // A shipped harness is named after its folder, and is compiled only if it is asked for.
  if (typed.starts_with("harnesses/") &&
      std::ranges::count(added_harnesses(), typed, &Model::name) == 0) {
    const std::filesystem::path file = find_installation().data / typed / "harness.c";
    if (std::filesystem::exists(file)) return c::load(file);
  }
  const std::vector<ModelRef> models = known_models();
  try {
    return model_among(models, typed);
  } catch (const InputError& error) {
    throw InputError(error.problem() + " A model of your own needs --load FILE.cpp");
  }
}

ModelRef model_among(const std::vector<ModelRef>& models, std::string_view typed) {
  std::vector<std::string> names(models.size());
  std::ranges::transform(models, names.begin(), &Model::name);
  return models[index_named(typed, names, "model")];
}

void use_source_tree(const std::filesystem::path& root) { c::use_tree(root); }

void add_models(const std::filesystem::path& file) {
  if (!is_c(file)) return cpp::load_and_register(file);
  const ModelRef harness = c::load(file);
  if (std::ranges::count(added_harnesses(), harness) > 0) return;
  if (std::ranges::count(known_models(), harness->name, &Model::name) > 0)
    throw InputError(file, {},
                     "there is a model named \"" + harness->name + "\" already; rename yours");
  added_harnesses().push_back(harness);
}

std::vector<ModelRef> models_in(const std::filesystem::path& file) {
  if (!is_c(file)) return cpp::load(file);
  const ModelRef own = c::load(file);
  const auto added = std::ranges::find(added_harnesses(), own->name, &Model::name);
  return {added != added_harnesses().end() ? *added : own};
}

std::set<std::string> loaded_fingerprints() {
  std::set<std::string> all = cpp::loaded_fingerprints();
  all.merge(c::loaded_fingerprints());
  return all;
}

bool has_loaded_c() { return c::has_loaded(); }

const std::set<std::string>& files_left_out() { return cpp::files_left_out(); }

}  // namespace lockcheck
