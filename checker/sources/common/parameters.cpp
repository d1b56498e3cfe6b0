#include "lockcheck/parameters.h"

#include <fmt/format.h>

#include <algorithm>

#include "program/source.h"
#include "support/names.h"

namespace lockcheck {
namespace {

template <class T>
const T& typed(const Parameters& parameters, std::string_view name, std::string_view type) {
  const T* value = std::get_if<T>(parameters.find(name));
  if (value == nullptr) {
    throw ModelError(fmt::format("the model declares no {} parameter \"{}\"", type, name));
  }
  return *value;
}

std::string spelled(const ParameterValue& value) {
  if (const auto* word = std::get_if<std::string>(&value)) return fmt::format("\"{}\"", *word);
  return std::visit([](const auto& each) { return fmt::format("{}", each); }, value);
}

// Empty if the value fits.
std::string complaint(const Parameter& parameter, const ParameterValue& value) {
  const std::string found = spelled(value);
  if (std::holds_alternative<bool>(parameter.fallback)) {
    if (std::holds_alternative<bool>(value)) return {};
    return fmt::format("true or false, not {}", found);
  }
  if (std::holds_alternative<int>(parameter.fallback)) {
    const int* number = std::get_if<int>(&value);
    if (number != nullptr && *number >= parameter.least && *number <= parameter.most) return {};
    return fmt::format("a whole number from {} to {}, not {}", parameter.least, parameter.most,
                       found);
  }
  const auto* word = std::get_if<std::string>(&value);
  if (word != nullptr && std::ranges::count(parameter.choices, *word) > 0) return {};
  return fmt::format("one of {}, not {}{}", fmt::join(parameter.choices, ", "), found,
                     word != nullptr ? suggestion(*word, parameter.choices) : "");
}

Parameter named(std::string name, ParameterValue fallback, std::string help) {
  Parameter parameter;
  parameter.name = std::move(name);
  parameter.fallback = std::move(fallback);
  parameter.help = std::move(help);
  return parameter;
}

}  // namespace

int Parameters::integer(std::string_view name) const { return typed<int>(*this, name, "integer"); }
bool Parameters::flag(std::string_view name) const { return typed<bool>(*this, name, "flag"); }
const std::string& Parameters::choice(std::string_view name) const {
  return typed<std::string>(*this, name, "choice");
}

int Parameters::place_among(std::string_view name,
                            std::initializer_list<std::string_view> order) const {
  return static_cast<int>(index_among(name, order));
}

std::size_t Parameters::index_among(std::string_view name,
                                    std::span<const std::string_view> words) const {
  const auto found = std::ranges::find(words, choice(name));
  if (found == words.end()) {
    throw ModelError(fmt::format("the model does not handle {} = {}", name, choice(name)));
  }
  return static_cast<std::size_t>(found - words.begin());
}

const ParameterValue* Parameters::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entries::value_type::first);
  return found == entries_.end() ? nullptr : &found->second;
}

void Parameters::set(std::string_view name, ParameterValue value) {
  const auto found = std::ranges::find(entries_, name, &Entries::value_type::first);
  if (found == entries_.end()) {
    entries_.emplace_back(name, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

Parameter Parameter::integer(std::string name, int fallback, int least, int most,
                             std::string help) {
  Parameter parameter = named(std::move(name), fallback, std::move(help));
  parameter.least = least;
  parameter.most = most;
  return parameter;
}

Parameter Parameter::flag(std::string name, bool fallback, std::string help) {
  return named(std::move(name), fallback, std::move(help));
}

Parameter Parameter::choice(std::string name, std::vector<std::string> choices, std::string help) {
  if (choices.empty()) throw ModelError(fmt::format("the parameter \"{}\" has no choices", name));
  Parameter parameter = named(std::move(name), choices.front(), std::move(help));
  parameter.choices = std::move(choices);
  return parameter;
}

Parameter Parameter::of_distinct_words(std::string_view name,
                                       std::span<const std::string_view> words,
                                       std::string_view help) {
  for (const std::string_view word : words) {
    if (std::ranges::count(words, word) > 1) {
      throw ModelError(fmt::format(R"(the parameter "{}" lists "{}" twice)", name, word));
    }
  }
  return choice(std::string(name), {words.begin(), words.end()}, std::string(help));
}

Parameter Parameter::defaulting_to(std::string rule,
                                   std::function<ParameterValue(const Parameters&)> derive) const {
  Parameter parameter = *this;
  parameter.default_rule = std::move(rule);
  parameter.derive_default = std::move(derive);
  return parameter;
}

Parameter Parameter::on_processors(std::string promised, std::string compiled) const {
  Parameter parameter = *this;
  parameter.promised = std::move(promised);
  parameter.compiled = std::move(compiled);
  return parameter;
}

Parameters resolve_parameters(const std::vector<Parameter>& declared, const Parameters& given) {
  std::vector<std::string> names;
  names.reserve(declared.size());
  for (const Parameter& parameter : declared) names.push_back(parameter.name);
  for (const auto& [name, value] : given.entries()) {
    if (std::ranges::count(names, name) > 0) continue;
    throw ParameterError(name,
                         fmt::format("unknown parameter \"{}\"{}", name, suggestion(name, names)));
  }

  Parameters resolved;
  for (const Parameter& parameter : declared) {
    ParameterValue value = parameter.fallback;
    if (const ParameterValue* chosen = given.find(parameter.name)) {
      value = *chosen;
    } else if (parameter.derive_default) {
      value = parameter.derive_default(resolved);
    }
    if (const std::string problem = complaint(parameter, value); !problem.empty()) {
      throw ParameterError(parameter.name, fmt::format("{} must be {}", parameter.name, problem));
    }
    resolved.set(parameter.name, std::move(value));
  }
  return resolved;
}

}  // namespace lockcheck
