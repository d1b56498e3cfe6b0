// From what a user typed, in a file or a flag, to what it names. Letter case and outer spaces do
// not matter. Each throws InputError, with the nearest name and no place.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "program/counterexample.h"
#include "sources/common/model.h"
#include "support/names.h"

namespace lockcheck {

inline constexpr std::string_view kVerified = "verified";

MemoryModel memory_model_named(std::string_view typed);
std::vector<MemoryModel> memory_models_named(std::string_view typed);  // "hardware" names four
const Parameter& parameter_named(const Model& model, std::string_view typed);
std::string term_named(const std::vector<Term>& terms, std::string_view typed,
                       std::string_view what);

// "verified", or a kind that the model can end in.
std::string expectation_named(const Model& model, std::string_view typed);

// A value that fits the parameter's type and range.
ParameterValue value_for(const Parameter& parameter, std::string_view typed);

// As a user would type it.
std::string spelling(const ParameterValue& value);

// "backends=2", and so on.
std::vector<std::string> assignments(const Parameters& params);

}  // namespace lockcheck
