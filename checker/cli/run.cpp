// lockcheck run
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "cli/console.h"
#include "cli/long_search.h"
#include "cli/options.h"
#include "cli/trace_files.h"
#include "reports/results/report.h"
#include "reports/results/wording.h"
#include "sources/c/c.h"
#include "support/files.h"

namespace lockcheck::cli {
namespace {

struct Check {
  Scenario scenario;
  MemoryModel memory_model = MemoryModel::sc;
  std::string trace_file;
};

// A check to make, or why one cannot be made.
using Task = std::variant<Check, Error>;

struct Run {
  explicit Run(Cluster* cluster) : long_search(cluster) {}

  LongSearch long_search;
  std::vector<std::string> paths;
  Overrides overrides;
  SearchSettings settings;
  Output output;
  std::string trace_dir;
  Shard shard;
  bool verbose = false;

  Checker checker;
  std::vector<std::string> files;
  Status worst = Status::as_expected;
  std::string text;  // for --output

  // Traces are named before the work is shared out, so that two shards never pick one name.
  std::vector<Task> plan() {
    std::vector<Task> tasks;
    TraceFolder traces(trace_dir);
    const auto add_checks = [&](FoundFile file) {
      files.push_back(file.path);
      const ScenarioFile text = read_scenario_file(file.path);
      // One that is named itself is an error.
      if (const std::string why = why_not_for(text, c::tree_in_use());
          !why.empty() && std::ranges::count(paths, file.path) == 0)
        return warn(fmt::format("{} is left out: {}", file.path, why));
      Scenario scenario = bind_scenario(text, load_model_of(text));
      const std::vector<MemoryModel> declared = scenario.memory_models;
      overrides.apply(scenario);
      const std::string stem = file.below.replace_extension().string();
      for (const MemoryModel model : scenario.memory_models) {
        const bool alone = declared == std::vector{model};
        tasks.emplace_back(
            Check{scenario, model,
                  traces.reserve(alone ? stem : fmt::format("{}.{}", stem, name_of(model)))});
      }
    };
    for_each_file(paths, FileKind::scenario, add_checks,
                  [&](Error error) { tasks.emplace_back(std::move(error)); });
    return tasks;
  }

  [[nodiscard]] Entry perform(const Task& task) {
    const auto* planned = std::get_if<Check>(&task);
    if (planned == nullptr) return std::get<Error>(task);
    const auto& [scenario, memory_model, trace_file] = *planned;
    try {
      Result result = checker(scenario, memory_model, settings);
      result.rerun = overrides.rerun("run", scenario.file, memory_model);
      if (settings.engine != Engine::automatic) {
        result.rerun.insert(result.rerun.end(),
                            {"--engine", std::string(engine_word(settings.engine))});
      }
      if (settings.engine == Engine::random) {
        result.rerun.insert(result.rerun.end(), {"--seed", std::to_string(settings.options.seed)});
      }
      return result;
    } catch (...) {
      Error error = current_error(scenario.file);
      error.memory_model = memory_model;
      return error;
    }
  }

  // With --output the terminal or the CI log still hears how it goes.
  void tell(const std::function<std::string(TextStyle)>& render) {
    const bool one_file = paths.size() == 1 && files == paths;
    if (!output.file.empty() && output.file != "-") {
      write_standard_error(render({.colour = wants_colour(STDERR_FILENO)}));
      if (output.format == "text") text += render({.explain = one_file, .verbose = verbose});
    } else if (output.format == "text") {
      write_standard_output(
          render({.colour = output.colour(), .explain = one_file, .verbose = verbose}));
    }
  }

  [[nodiscard]] std::string job(const std::vector<Task>& tasks) const {
    std::string lines;
    for (std::size_t place = 0; place < tasks.size(); ++place) {
      const auto* planned = std::get_if<Check>(&tasks[place]);
      if (planned == nullptr || !shard.holds(place)) continue;
      lines += subject_of(planned->scenario, planned->memory_model, settings) + "\n";
    }
    return lines;
  }

  Status operator()() {
    if (!long_search.writes()) output.file = trace_dir = "";
    const std::vector<Task> tasks = plan();
    overrides.loads.warn_of_unused("scenario");
    output.prepare(files);
    if (const std::string lines = job(tasks); !lines.empty()) {
      long_search.begin(settings, lines, output.file);
    }
    ProgressLine progress(settings);
    std::vector<Entry> entries;
    for (std::size_t place = 0; place < tasks.size(); ++place) {
      if (!shard.holds(place)) continue;
      const auto* planned = std::get_if<Check>(&tasks[place]);
      if (planned != nullptr) progress.begin(planned->scenario.file);
      Entry& entry = entries.emplace_back(perform(tasks[place]));
      progress.clear();
      if (auto* result = std::get_if<Result>(&entry)) {
        worst = std::max({worst, result->status, save_trace(*result, planned->trace_file)});
      } else {
        worst = std::max(worst, report_error(std::get<Error>(entry)));
      }
      tell([&](TextStyle style) { return entry_as_text(entry, style); });
    }
    worst = std::max(worst, long_search.end());
    tell([&](TextStyle style) { return summary_as_text(entries, style); });
    const auto* format = std::ranges::find(kFormats, output.format, &Format::name);
    output.write(format != kFormats.end() ? format->render(entries) : text);
    return worst;
  }
};

}  // namespace

Command run_command(Cluster* cluster) {
  const auto run = std::make_shared<Run>(cluster);
  Command command{.name = "run",
                  .summary = "Check scenario files, or every one under a folder (the default)",
                  .examples = {"lockcheck scenarios/eviction/two-lock.json --set backends=3",
                               "lockcheck scenarios --trace-dir traces",
                               "lockcheck scenarios --format junit --output lockcheck.xml"},
                  .run = [run] { return (*run)(); }};
  command.add(
      {required(list_option("PATH", "", "A scenario file, or a folder of them", run->paths))});
  command.add(run->overrides.options());
  command.add({text_option("--expect", "KIND", "Expect this: verified, or a violation kind",
                           run->overrides.expect),
               all_kinds_option(run->settings),
               {"--no-cause", "", "Try no other runs to explain a trace",
                [run](const std::string&) { run->settings.finds_cause = false; }}});
  command.add(run->long_search.options(run->settings));
  const auto can_show_growth = [run] {
    const Engine engine = run->settings.engine;
    return engine == Engine::automatic || engine == Engine::states;
  };
  command.add({only_if(flag_option("--growth", "Say what makes the states multiply",
                                   run->settings.options.explain_growth),
                       can_show_growth, "it is for the states engine")});
  Option coverage = only_if(
      flag_option("--coverage", "Add the lines of C that ran to a JSON report",
                  run->settings.notes_code),
      [run] { return run->output.format == "json" && c::has_loaded(); },
      "it is for a harness in C, with --format json");
  coverage.known_after_run = true;
  command.add({coverage});
  command.add(run->output.options(every_format()));
  command.add(
      {text_option("--trace-dir", "DIR", "Write each violation's trace here", run->trace_dir),
       shard_option(run->shard),
       only_if(
           flag_option("--verbose", "Explain every result, with its defaults, paths and search",
                       run->verbose),
           [run] { return run->output.format == "text"; }, "it is for --format text")});
  return command;
}

}  // namespace lockcheck::cli
