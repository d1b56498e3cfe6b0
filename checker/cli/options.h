// The options that several commands share. Each fills in what it is given, which must outlive it.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/loads.h"
#include "questions/check.h"
#include "questions/input_files.h"
#include "questions/result.h"
#include "questions/scenario/scenario.h"

namespace lockcheck::cli {

// Each throws InputError.
double seconds_in(std::string_view typed);
const std::string& not_empty(const std::string& typed);

Option flag_option(std::string name, std::string help, bool& set);
Option text_option(std::string name, std::string value, std::string help, std::string& text);
Option list_option(std::string name, std::string value, std::string help,
                   std::vector<std::string>& list);
Option required(Option option);

// It gets a warning with this reason if it is given and `applies` is false.
Option only_if(Option option, std::function<bool()> applies, std::string reason);

// --engine, --jobs, --no-reduce, --max-time and --max-ram. It also sets their defaults.
std::vector<Option> engine_options(SearchSettings& settings);
Option all_kinds_option(SearchSettings& settings);
Option memory_model_option(std::vector<MemoryModel>& memory_models);
Option shard_option(Shard& shard);

// What the command line changes in each scenario.
struct Overrides {
  Loads loads;
  std::vector<std::string> sets;
  std::vector<MemoryModel> memory_models;
  std::string expect;

  // --load, --set and --memory-model.
  std::vector<Option> options();

  // Throws InputError.
  void apply(Scenario& scenario);

  // Warns of a --set of this parameter, which `instead` overrides.
  void warn_if_set(const Model& model, const std::string& parameter,
                   std::string_view instead) const;

  // The words that ask for the same again, under one memory model.
  [[nodiscard]] std::vector<std::string> rerun(const std::string& command, const std::string& file,
                                               MemoryModel memory_model) const;
};

// Text, and each that results can be written in.
std::vector<std::string> every_format();

// Where a command's report goes, and in what form.
struct Output {
  std::string format;
  std::string file;  // empty: standard output

  // --format, whose first choice is the default, and --output.
  std::vector<Option> options(std::vector<std::string> formats);

  // Fails now if write() would, or would replace one of the inputs.
  void prepare(const std::vector<std::string>& inputs) const;
  void write(const std::string& report) const;
  [[nodiscard]] bool colour() const;
};

// Works through the files that the arguments stand for. One that is bad does not stop the rest.
// Calls use(FoundFile), and fail(Error) if that throws or a folder has nothing to use.
template <class Use, class Fail>
void for_each_file(const std::vector<std::string>& paths, FileKind kind, const Use& use,
                   const Fail& fail) {
  const auto guarded = [&](const std::string& path, const auto& work) {
    try {
      work();
    } catch (...) {
      fail(current_error(path));
    }
  };
  for (const std::string& path : paths) {
    std::vector<FoundFile> files;
    guarded(path, [&] { files = find_files(path, kind); });
    for (const FoundFile& file : files) guarded(file.path, [&] { use(file); });
  }
}

}  // namespace lockcheck::cli
