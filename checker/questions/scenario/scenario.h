// One question: a model, its parameters, and the verdict that is expected.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "program/counterexample.h"
#include "questions/scenario/names.h"
#include "questions/scenario/scenario_file.h"
#include "support/input_error.h"

namespace lockcheck {

// Every name in it is one that the model declares, spelled as the model does.
struct Scenario {
  std::string file;
  std::string description;
  ModelRef model;
  Parameters params;  // only those that were given
  std::vector<MemoryModel> memory_models = {MemoryModel::sc};
  std::string expect{kVerified};
  std::map<MemoryModel, std::string> expect_under;  // in place of `expect`
  std::vector<std::string> must_reach;
  std::map<std::string, std::int64_t> expect_measures;

  // For errors that only the model's set-up can find.
  std::map<std::string, Place> param_places;

  // What under() has changed, as assumptions.
  std::vector<std::string> replaced;

  // Expects one verdict, and has the parameters that this memory model needs.
  [[nodiscard]] Scenario under(MemoryModel memory_model) const;
  void expect_everywhere(std::string verdict) {
    expect = std::move(verdict);
    expect_under.clear();
  }

  [[nodiscard]] bool expects_violation() const { return expect != kVerified; }
};

// Why it does not apply to that source tree. Empty if it does, or if no tree is named.
std::string why_not_for(const ScenarioFile& file, const std::filesystem::path& tree);

// The model that the file names. If the file has a "load", this compiles and runs the user's code.
// Throws InputError or ModelError.
ModelRef load_model_of(const ScenarioFile& file);

// Looks the file's names up in the model. Throws InputError.
Scenario bind_scenario(const ScenarioFile& file, ModelRef model);

// Reads the file, and then does both.
Scenario load_scenario(const std::string& path);

}  // namespace lockcheck
