// A protocol that a scenario can name, whichever front end it is written for.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lockcheck/model.h"
#include "program/counterexample.h"
#include "program/source.h"

namespace lockcheck {

// What a front end may work out for itself. Each is argued in sources/c/infer/.
struct Inferences {
  bool constants = true;
  bool guards = true;
  bool dead_state = true;
  bool symmetry = true;
  bool warm_up = true;
  bool may_give_up_dead_state = false;  // if it makes the search start again and again
};

// What a source is wanted for.
struct Target {
  MemoryModel memory_model = MemoryModel::sc;
  Inferences inferences{};
  bool notes_code = false;  // see code_run.h
};

struct Model {
  std::string name{};
  std::string summary{};
  std::vector<Parameter> parameters{};
  std::vector<Term> properties{};
  std::vector<Term> paths{};
  std::vector<Term> measures{};

  // Its threads, with these values in place of the defaults. Throws ParameterError or ModelError.
  std::function<std::unique_ptr<Source>(const Parameters&, const Target&)> instantiate{};

  // The real path that it was loaded from. Empty if it is linked in.
  std::filesystem::path file{};
  bool is_real_code = false;  // it is a harness round the code itself, and no model of it
};

using ModelRef = std::shared_ptr<const Model>;

}  // namespace lockcheck
