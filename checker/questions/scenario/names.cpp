#include "questions/scenario/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "support/input_error.h"
#include "support/names.h"

namespace lockcheck {
namespace {

template <class Named>
void add_names(const std::vector<Named>& items, std::vector<std::string>& names) {
  for (const Named& item : items) names.push_back(item.name);
}

// What does not fit stays a string, for resolve_parameters to complain of.
ParameterValue converted(const Parameter& parameter, std::string_view typed) {
  if (std::holds_alternative<bool>(parameter.fallback)) {
    if (find_name(typed, {"true", "yes", "on"})) return true;
    if (find_name(typed, {"false", "no", "off"})) return false;
  } else if (std::holds_alternative<int>(parameter.fallback)) {
    const auto number = whole_number(typed);
    if (number && std::in_range<int>(*number)) return static_cast<int>(*number);
  } else if (const auto index = find_name(typed, parameter.choices)) {
    return parameter.choices[*index];
  }
  return std::string(typed.substr(0, kLongestQuoted));
}

}  // namespace

MemoryModel memory_model_named(std::string_view typed) {
  if (find_name(typed, {"x86", "x86-tso", "x86-64", "x86_64", "amd64"})) return MemoryModel::tso;
  if (find_name(typed, {"hardware"}))
    throw InputError("hardware is four memory models, and only one can be used here");
  try {
    return static_cast<MemoryModel>(
        index_named(typed, {kMemoryModelNames.begin(), kMemoryModelNames.end()}, "memory model"));
  } catch (const InputError& error) {
    throw InputError(error.problem() +
                     " There are sc, tso (x86), rc11 (C11 atomics), arm, arm-llsc and power, and "
                     "hardware for all four processors");
  }
}

std::vector<MemoryModel> memory_models_named(std::string_view typed) {
  if (find_name(typed, {"hardware"})) return {kProcessors.begin(), kProcessors.end()};
  return {memory_model_named(typed)};
}

const Parameter& parameter_named(const Model& model, std::string_view typed) {
  std::vector<std::string> names;
  add_names(model.parameters, names);
  return model.parameters[index_named(typed, names, "parameter")];
}

std::string term_named(const std::vector<Term>& terms, std::string_view typed,
                       std::string_view what) {
  std::vector<std::string> names;
  add_names(terms, names);
  return names[index_named(typed, names, what)];
}

std::string expectation_named(const Model& model, std::string_view typed) {
  std::vector<std::string> names = {std::string(kVerified)};
  add_names(model.properties, names);
  add_names(built_in_properties(), names);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names[index_named(typed, names, "violation kind")];
}

ParameterValue value_for(const Parameter& parameter, std::string_view typed) {
  ParameterValue value = converted(parameter, typed);
  try {
    resolve_parameters({parameter}, {{parameter.name, value}});
  } catch (const ParameterError& error) {
    throw InputError(error.what());
  }
  return value;
}

std::string spelling(const ParameterValue& value) {
  return std::visit([](const auto& each) { return fmt::format("{}", each); }, value);
}

std::vector<std::string> assignments(const Parameters& params) {
  std::vector<std::string> words;
  for (const auto& [name, value] : params.entries()) words.push_back(name + "=" + spelling(value));
  return words;
}

}  // namespace lockcheck
