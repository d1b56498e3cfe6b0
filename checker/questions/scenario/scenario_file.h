// What a scenario file says, as it was typed. Reading one compiles nothing and runs nothing.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "program/counterexample.h"
#include "support/input_error.h"

namespace lockcheck {

inline constexpr std::size_t kMaxScenarioBytes = std::size_t{1} << 20U;

struct ScenarioFile {
  struct Word {
    std::string text;
    std::size_t offset = 0;
  };
  struct Setting {
    Word name;
    Word value;
  };

  std::string path;
  std::string text;

  std::string description;
  std::optional<Word> load;
  std::optional<Word> needs;  // a file that not every version of the source tree has
  Word model;
  std::vector<Setting> params;
  std::vector<MemoryModel> memory_models = {MemoryModel::sc};
  std::optional<Word> expect;
  std::vector<Setting> expect_under;  // by memory model, in place of `expect`
  std::vector<Word> must_reach;
  std::vector<Setting> expect_measures;

  [[nodiscard]] Place place_of(std::size_t offset) const;
  [[noreturn]] void fail(std::size_t offset, const std::string& problem) const;
  [[noreturn]] void fail_as_duplicate(const std::string& name, std::size_t offset,
                                      std::size_t first) const;

  // What `find` makes of a word. An error in it gets the word's place.
  template <class Find>
  auto look_up(const Word& word, const Find& find) const {
    try {
      return find(word.text);
    } catch (const InputError& error) {
      fail(word.offset, error.problem());
    }
  }
};

// Each throws InputError.
ScenarioFile read_scenario_file(const std::string& path);
ScenarioFile parse_scenario_file(std::string text, std::string path);

}  // namespace lockcheck
