#include "questions/scenario/scenario.h"

#include <algorithm>
#include <filesystem>
#include <string_view>

#include "sources/c/c.h"
#include "sources/catalog.h"

namespace lockcheck {
namespace {

// By the names that `name_of` gives them, in the file's order. No two may get the same.
template <class NameOf>
auto by_name(const ScenarioFile& file, const std::vector<ScenarioFile::Setting>& settings,
             const NameOf& name_of) {
  std::vector<std::pair<std::string, ScenarioFile::Word>> named;
  std::map<std::string, std::size_t> given;
  for (const auto& [typed, value] : settings) {
    const std::string name = file.look_up(typed, name_of);
    if (const auto [first, is_new] = given.emplace(name, typed.offset); !is_new) {
      file.fail_as_duplicate(name, typed.offset, first->second);
    }
    named.emplace_back(name, value);
  }
  return named;
}

void bind_params(const ScenarioFile& file, Scenario& scenario) {
  const Model& model = *scenario.model;
  const auto name_of = [&](std::string_view typed) { return parameter_named(model, typed).name; };
  for (const auto& [name, value] : by_name(file, file.params, name_of)) {
    const Parameter& parameter = parameter_named(model, name);
    scenario.params.set(name, file.look_up(value, [&](std::string_view typed) {
      return value_for(parameter, typed);
    }));
    scenario.param_places[name] = file.place_of(value.offset);
  }
}

// One processor's own entry goes before that of "hardware".
void bind_expectations_under(const ScenarioFile& file, Scenario& scenario) {
  const auto name_of = [](std::string_view typed) {
    const std::vector<MemoryModel> models = memory_models_named(typed);
    return std::string(models.size() > 1 ? "hardware" : lockcheck::name_of(models.front()));
  };
  for (const auto& [name, value] : by_name(file, file.expect_under, name_of)) {
    const std::string verdict = file.look_up(
        value, [&](std::string_view typed) { return expectation_named(*scenario.model, typed); });
    const std::vector<MemoryModel> models = memory_models_named(name);
    for (const MemoryModel model : models) {
      if (models.size() == 1 || !scenario.expect_under.contains(model))
        scenario.expect_under[model] = verdict;
    }
  }
}

void bind_expectations(const ScenarioFile& file, Scenario& scenario) {
  const Model& model = *scenario.model;
  bind_expectations_under(file, scenario);
  if (file.expect) {
    scenario.expect = file.look_up(
        *file.expect, [&](std::string_view typed) { return expectation_named(model, typed); });
  }
  for (const ScenarioFile::Word& word : file.must_reach) {
    const std::string label = file.look_up(
        word, [&](std::string_view typed) { return term_named(model.paths, typed, "path label"); });
    if (std::ranges::count(scenario.must_reach, label) == 0) scenario.must_reach.push_back(label);
  }
  const auto name_of = [&](std::string_view typed) {
    return term_named(model.measures, typed, "measure");
  };
  for (const auto& [name, value] : by_name(file, file.expect_measures, name_of)) {
    const auto number = whole_number(value.text);
    if (!number) file.fail(value.offset, name + " must be a whole number");
    scenario.expect_measures[name] = *number;
  }
}

}  // namespace

Scenario Scenario::under(MemoryModel memory_model) const {
  Scenario narrowed = *this;
  const auto own = expect_under.find(memory_model);
  narrowed.expect_everywhere(own != expect_under.end() ? own->second : expect);
  for (const Parameter& each : model->parameters) {
    if (!is_arm_or_power(memory_model) || each.promised.empty()) continue;
    if (*resolve_parameters(model->parameters, params).find(each.name) !=
        ParameterValue(each.promised))
      continue;
    narrowed.params.set(each.name, each.compiled);
    narrowed.replaced.push_back(each.name + " is " + each.compiled +
                                ", since no processor keeps \"" + each.promised + "\" by itself");
  }
  return narrowed;
}

std::string why_not_for(const ScenarioFile& file, const std::filesystem::path& tree) {
  std::error_code ignored;
  if (!file.needs || !std::filesystem::is_directory(tree, ignored) ||
      std::filesystem::exists(tree / file.needs->text, ignored))
    return {};
  return fmt::format("it needs {}, which this tree does not have", file.needs->text);
}

ModelRef load_model_of(const ScenarioFile& file) {
  if (const std::string why = why_not_for(file, c::tree_in_use()); !why.empty())
    file.fail(file.needs.value_or(file.model).offset, why);
  if (!file.load) return file.look_up(file.model, model_named);
  std::vector<ModelRef> models;
  try {
    models = models_in(std::filesystem::path(file.path).parent_path() / file.load->text);
  } catch (const InputError& error) {
    throw InputError(file.path, file.place_of(file.load->offset), error.what(), error.details());
  }
  if (file.model.text.empty() && models.front()->is_real_code) return models.front();
  return file.look_up(file.model,
                      [&](std::string_view typed) { return model_among(models, typed); });
}

Scenario bind_scenario(const ScenarioFile& file, ModelRef model) {
  Scenario scenario;
  scenario.file = file.path;
  scenario.description = file.description;
  scenario.model = std::move(model);
  scenario.memory_models = file.memory_models;
  bind_params(file, scenario);
  bind_expectations(file, scenario);
  return scenario;
}

Scenario load_scenario(const std::string& path) {
  const ScenarioFile file = read_scenario_file(path);
  return bind_scenario(file, load_model_of(file));
}

}  // namespace lockcheck
