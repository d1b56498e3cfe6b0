// The checks that a review may make.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "program/counterexample.h"
#include "questions/scenario/scenario_file.h"

namespace lockcheck::review {

// One scenario, under memory models that one process checks in turn.
struct Job {
  std::string name;  // as a report shows it
  ScenarioFile file;
  std::filesystem::path harness;
  std::vector<MemoryModel> memory_models;

  [[nodiscard]] bool has_weak_memory() const;  // weaker than x86's
};

enum class Size : std::uint8_t { quick, full };

struct JobChoice {
  std::vector<std::string> own_paths;  // scenarios, and folders of them, beside the shipped ones
  std::vector<std::string> only;       // parts of names
  std::vector<std::string> skip;
  Size size = Size::quick;
  std::vector<MemoryModel> memory_models;  // in place of the usual ones
};

struct Jobs {
  std::vector<Job> all;
  std::vector<std::string> left_out;  // by `only` or `skip`
  std::vector<std::string> warnings;
  bool ask_about_weak_memory = true;
};

// Throws InputError.
Jobs find_jobs(const JobChoice& choice);

}  // namespace lockcheck::review
