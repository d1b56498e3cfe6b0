#include "cli/options.h"

#include <fmt/core.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <map>
#include <utility>

#include "cli/console.h"
#include "reports/results/report.h"
#include "sources/catalog.h"
#include "support/files.h"
#include "support/resources.h"

namespace lockcheck::cli {
namespace {

constexpr std::int64_t kMaxJobs = 1024;
constexpr double kMaxSeconds = 1e9;
constexpr double kMaxBytes = 1e18;

struct Unit {
  std::string name;
  double size;
};

// A number from 0 to `most`, with one of the units after it.
double quantity(std::string_view typed, const std::vector<Unit>& units, double most,
                std::string_view wanted) {
  double number = 0;
  const auto [stop, error] = std::from_chars(typed.begin(), typed.end(), number);
  std::string suffix(stop, typed.end());
  std::erase(suffix, ' ');
  const auto unit = std::ranges::find_if(
      units, [&](const Unit& each) { return strcasecmp(each.name.c_str(), suffix.c_str()) == 0; });
  if (error == std::errc() && unit != units.end() && number >= 0 && number * unit->size <= most) {
    return number * unit->size;
  }
  throw InputError(fmt::format("needs {}, not \"{}\"", wanted, typed));
}

std::uint64_t bytes_in(std::string_view typed) {
  std::vector<Unit> units = {{"", 1}, {"B", 1}};
  double size = 1;
  for (const std::string prefix : {"K", "M", "G", "T"}) {
    size *= 1024;
    for (const char* ending : {"", "B", "iB"}) units.push_back({prefix + ending, size});
  }
  return static_cast<std::uint64_t>(quantity(typed, units, kMaxBytes, "a size such as 512M or 4G"));
}

unsigned jobs_in(std::string_view typed) {
  const auto jobs = whole_number(typed);
  if (jobs && *jobs >= 1 && *jobs <= kMaxJobs) return static_cast<unsigned>(*jobs);
  throw InputError(fmt::format("needs a whole number from 1 to {}, not \"{}\"", kMaxJobs, typed));
}

std::uint64_t seed_in(std::string_view typed) {
  const auto seed = whole_number(typed);
  if (seed && *seed >= 0) return static_cast<std::uint64_t>(*seed);
  throw InputError(fmt::format("needs a whole number from 0 up, not \"{}\"", typed));
}

Shard shard_in(std::string_view typed) {
  const std::size_t slash = typed.find('/');
  const auto index = whole_number(typed.substr(0, slash));
  const auto count = whole_number(slash == std::string_view::npos ? "" : typed.substr(slash + 1));
  if (index && count && *index >= 1 && *index <= *count) {
    return {static_cast<std::size_t>(*index), static_cast<std::size_t>(*count)};
  }
  throw InputError(fmt::format("needs I/N with I from 1 to N, such as 2/4, not \"{}\"", typed));
}

void add_memory_models(std::string_view typed, std::vector<MemoryModel>& models) {
  for (std::size_t start = 0; start <= typed.size();) {
    const std::size_t end = std::min(typed.find(',', start), typed.size());
    for (const MemoryModel model : memory_models_named(typed.substr(start, end - start))) {
      if (std::ranges::count(models, model) == 0) models.push_back(model);
    }
    start = end + 1;
  }
}

}  // namespace

// An unset shell variable must not pass for no option at all.
const std::string& not_empty(const std::string& typed) {
  if (typed.empty()) throw InputError("the value is empty");
  return typed;
}

double seconds_in(std::string_view typed) {
  return quantity(typed, {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}}, kMaxSeconds,
                  "a time such as 90, 0.5, 10m or 2h");
}

Option flag_option(std::string name, std::string help, bool& set) {
  return {std::move(name), {}, std::move(help), [&set](const std::string&) { set = true; }};
}

Option text_option(std::string name, std::string value, std::string help, std::string& text) {
  return {std::move(name), std::move(value), std::move(help),
          [&text](const std::string& typed) { text = not_empty(typed); }};
}

Option list_option(std::string name, std::string value, std::string help,
                   std::vector<std::string>& list) {
  return {std::move(name), std::move(value), std::move(help),
          [&list](const std::string& typed) { list.push_back(not_empty(typed)); }, true};
}

Option required(Option option) {
  option.required = true;
  return option;
}

Option only_if(Option option, std::function<bool()> applies, std::string reason) {
  option.why_ignored = [applies = std::move(applies), reason = std::move(reason)] {
    return applies() ? std::string() : reason;
  };
  return option;
}

std::vector<Option> engine_options(SearchSettings& settings) {
  SearchOptions& options = settings.options;
  // Several commands have these options, and each answer takes a dozen files to find.
  static const unsigned kCores = usable_cores();
  static const auto kMemoryLimit = default_memory_limit();
  options.jobs = kCores;
  options.max_bytes = kMemoryLimit;
  const auto take_engine = [&settings](const std::string& name) {
    settings.engine =
        static_cast<Engine>(std::ranges::find(kEngineNames, name) - kEngineNames.begin());
  };
  Option no_infer{"--no-infer", "WHAT", "Turn one inference about C off; may be repeated",
                  [&settings](const std::string& name) {
                    for (const auto& [each, is_on] : kInferences)
                      settings.inferences.*is_on &= each != name;
                  },
                  true};
  no_infer.known_after_run = true;
  for (const auto& [name, is_on] : kInferences) no_infer.choices.emplace_back(name);
  Option no_reduction{"--no-reduction", "WHAT", "Turn one reduction off; may be repeated",
                      [&options](const std::string& name) {
                        for (const auto& [each, is_on] : kReductions)
                          options.reductions.*is_on &= each != name;
                      },
                      true};
  for (const auto& [name, is_on] : kReductions) no_reduction.choices.emplace_back(name);
  const auto may_use_states = [&settings] {
    return settings.engine == Engine::automatic || settings.engine == Engine::states;
  };
  return {
      {.name = "--engine",
       .value = "NAME",
       .help = "How to search",
       .take = take_engine,
       .choices = {kEngineNames.begin(), kEngineNames.end()}},
      {"--jobs", "N", "Threads to search with (default: all cores)",
       [&options](const std::string& typed) { options.jobs = jobs_in(typed); }},
      only_if(
          {"--seed", "N", "Where --engine random starts (default: 1)",
           [&options](const std::string& typed) { options.seed = seed_in(typed); }},
          [&settings] { return settings.engine == Engine::random; }, "it is for --engine random"),
      {"--no-reduce", "", "Turn every reduction off",
       [&options](const std::string&) { options.reduce = false; }},
      only_if(no_reduction, may_use_states, "it is for the states engine"),
      only_if(no_infer, has_loaded_c, "it is for a harness in C"),
      {"--max-time", "SECONDS", "Cut each search after this long",
       [&settings](const std::string& typed) { settings.max_seconds = seconds_in(typed); }},
      {"--max-ram", "SIZE", "Cut a search at this size (default: 80% of what is free)",
       [&options](const std::string& typed) { options.max_bytes = bytes_in(typed); }},
  };
}

Option all_kinds_option(SearchSettings& settings) {
  return flag_option("--all-kinds", "Search on after a violation, and list every kind",
                     settings.all_kinds);
}

Option memory_model_option(std::vector<MemoryModel>& memory_models) {
  return {"--memory-model", "NAME", "Use sc, x86, rc11, arm, arm-llsc, power or hardware",
          [&memory_models](const std::string& typed) { add_memory_models(typed, memory_models); },
          true};
}

Option shard_option(Shard& shard) {
  return {"--shard", "I/N", "Do only part I of N, counting from 1",
          [&shard](const std::string& typed) { shard = shard_in(typed); }};
}

std::vector<Option> Overrides::options() {
  const auto take_set = [this](const std::string& typed) {
    if (typed.find('=') == std::string::npos) {
      throw InputError(fmt::format("needs NAME=VALUE, not \"{}\"", typed));
    }
    sets.push_back(typed);
  };
  std::vector<Option> all = loads.options();
  all.insert(all.end(),
             {{"--set", "NAME=VALUE", "Change a parameter; may be repeated", take_set, true},
              memory_model_option(memory_models)});
  return all;
}

void Overrides::apply(Scenario& scenario) {
  loads.note_use(*scenario.model);
  if (!memory_models.empty()) scenario.memory_models = memory_models;
  std::string flag;
  std::map<std::string, std::string> last_set;  // by parameter
  try {
    for (const std::string& set : sets) {
      flag = "--set " + set;
      const std::size_t equals = set.find('=');
      const Parameter& parameter = parameter_named(*scenario.model, set.substr(0, equals));
      scenario.params.set(parameter.name, value_for(parameter, set.substr(equals + 1)));
      scenario.param_places.erase(parameter.name);
      const std::string earlier = std::exchange(last_set[parameter.name], flag);
      if (!earlier.empty()) warn(fmt::format("{} is ignored: {} takes its place", earlier, flag));
    }
    flag = "--expect";
    if (!expect.empty()) scenario.expect_everywhere(expectation_named(*scenario.model, expect));
  } catch (const InputError& error) {
    throw InputError(scenario.file, {}, flag + ": " + error.problem());
  }
}

void Overrides::warn_if_set(const Model& model, const std::string& parameter,
                            std::string_view instead) const {
  for (const std::string& set : sets) {
    if (parameter_named(model, set.substr(0, set.find('='))).name != parameter) continue;
    warn(fmt::format("--set {} is ignored: {} takes its place", set, instead));
  }
}

std::vector<std::string> Overrides::rerun(const std::string& command, const std::string& file,
                                          MemoryModel memory_model) const {
  std::vector<std::string> words = {"lockcheck", command,
                                    file.starts_with('-') ? "./" + file : file, "--memory-model",
                                    std::string(name_of(memory_model))};
  if (!loads.tree().empty()) words.insert(words.end(), {"--postgres", loads.tree()});
  for (const std::string& load : loads.files()) words.insert(words.end(), {"--load", load});
  for (const std::string& set : sets) words.insert(words.end(), {"--set", set});
  if (!expect.empty()) words.insert(words.end(), {"--expect", expect});
  return words;
}

std::vector<std::string> every_format() {
  std::vector<std::string> formats = {"text"};
  for (const Format& format : kFormats) formats.emplace_back(format.name);
  return formats;
}

std::vector<Option> Output::options(std::vector<std::string> formats) {
  format = formats.front();
  Option choice = text_option("--format", "NAME", "The report's form", format);
  choice.choices = std::move(formats);
  return {choice, text_option("--output", "FILE", "Write the report here", file)};
}

void Output::prepare(const std::vector<std::string>& inputs) const {
  if (file.empty() || file == "-") return;
  for (const std::string& input : inputs) {
    if (std::error_code ignored; std::filesystem::equivalent(input, file, ignored)) {
      throw InputError(file, {}, "--output would replace this file, which is an input");
    }
  }
  prepare_to_write(file);
}

void Output::write(const std::string& report) const {
  if (file.empty() || file == "-") {
    write_standard_output(report);
  } else {
    write_file(file, report);
  }
}

bool Output::colour() const { return file.empty() && wants_colour(STDOUT_FILENO); }

}  // namespace lockcheck::cli
