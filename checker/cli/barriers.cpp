// lockcheck barriers
#include "questions/barriers/barriers.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "cli/console.h"
#include "cli/options.h"
#include "cli/signals.h"
#include "cli/trace_files.h"
#include "reports/results/report.h"
#include "support/files.h"

namespace lockcheck::cli {
namespace {

struct Barriers {
  std::string file;
  std::vector<std::string> only;
  Overrides overrides;
  SearchSettings settings;
  Output output;
  std::string trace_dir;

  TraceFolder traces{""};
  Status saved = Status::as_expected;
  std::string text;  // for --output

  // The first gives the sites. sc and x86 hide barriers, so they go last, and sc must be asked for
  // by flag.
  [[nodiscard]] std::vector<MemoryModel> memory_models_of(const Scenario& scenario) const {
    std::vector<MemoryModel> models = scenario.memory_models;
    if (overrides.memory_models.empty()) std::erase(models, MemoryModel::sc);
    std::ranges::stable_partition(models,
                                  [](MemoryModel each) { return each >= MemoryModel::rc11; });
    return models.empty() ? std::vector{MemoryModel::rc11} : models;
  }

  void keep_trace(Result& result, const std::string& stem, const std::vector<std::string>& sites) {
    result.rerun = overrides.rerun("barriers", file, result.memory_model);
    for (const std::string& site : sites) result.rerun.insert(result.rerun.end(), {"--only", site});
    if (result.trace) saved = std::max(saved, save_trace(result, traces.reserve(stem)));
  }

  void keep_traces(SiteFinding& finding) {
    const CallSite& site = finding.site;
    const std::string name = std::filesystem::path(site.file).filename();
    for (Trial& trial : finding.trials) {
      std::string stem = fmt::format("{}-{}-{}", name, site.line, describe_form(site, trial.form));
      std::ranges::replace_if(
          stem, [](char each) { return each == ' ' || each == '/'; }, '-');
      keep_trace(trial.result, stem, {fmt::format("{}:{}", name, site.line)});
    }
  }

  // With --output the terminal or the CI log still hears how it goes.
  void tell(const std::string& part) {
    if (!output.file.empty() && output.file != "-") {
      write_standard_error(part);
      text += part;
    } else if (output.format == "text") {
      write_standard_output(part);
    }
  }

  Status operator()() {
    Scenario scenario = load_scenario(file);
    overrides.apply(scenario);
    overrides.loads.warn_of_unused("scenario");
    output.prepare({file});
    traces = TraceFolder(trace_dir);
    cut_on_signal(settings.options);
    ProgressLine progress(settings);
    const auto on_as_written = [&](Result& result) {
      progress.clear();
      keep_trace(result, "as-written", only);
      tell(entry_as_text(result, {.colour = output.colour(), .explain = true}));
    };
    const auto on_settled = [&](SiteFinding& finding) {
      progress.clear();
      keep_traces(finding);
      tell(site_as_text(finding));
    };
    BarrierStudy study = study_barriers(
        scenario, memory_models_of(scenario), settings, only,
        {[&](const std::string& trial) { progress.begin(trial); }, on_as_written, on_settled});
    progress.clear();
    if (study.together) keep_trace(*study.together, "together", only);
    tell(barriers_ending_as_text(study));
    output.write(output.format == "json" ? barriers_as_json(study) : text);
    return std::max(saved, study.status());
  }
};

}  // namespace

Command barriers_command() {
  const auto state = std::make_shared<Barriers>();
  Command command{.name = "barriers",
                  .summary = "Find which fences and orders are needed, and which can be weaker",
                  .examples = {"lockcheck barriers scenario.json",
                               "lockcheck barriers scenario.json --only LWLockUpdateVar"},
                  .run = [state] { return (*state)(); }};
  command.add({required(text_option("SCENARIO", "", "A scenario file that verifies", state->file)),
               list_option("--only", "WHERE",
                           "Try only this function or FILE:LINE; may be repeated", state->only)});
  command.add(state->overrides.options());
  command.add(engine_options(state->settings));
  command.add(state->output.options({"text", "json"}));
  command.add(
      {text_option("--trace-dir", "DIR", "Write each failure's trace here", state->trace_dir)});
  return command;
}

}  // namespace lockcheck::cli
