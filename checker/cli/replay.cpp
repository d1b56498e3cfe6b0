// lockcheck replay
#include "traces/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/console.h"
#include "cli/options.h"
#include "cli/trace_files.h"
#include "questions/barriers/weakened_source.h"
#include "reports/results/wording.h"
#include "sources/catalog.h"
#include "support/files.h"
#include "support/unicode.h"

namespace lockcheck::cli {
namespace {

Status replay(const std::string& file, Loads& loads) {
  const Trace trace = read_trace_file(file);
  const ModelRef model = model_named(trace.scenario.model);
  loads.note_use(*model);
  const auto source = model->instantiate(trace.scenario.params, {trace.scenario.memory_model});
  std::optional<WeakenedSource> weakened;
  if (!trace.weakened.empty()) weakened.emplace(*source, weakenings_of(trace.weakened));
  const auto difference = replay_trace(weakened ? *weakened : *source, trace);
  const std::string line = difference
                               ? fmt::format("FAIL  {}: {}", file, difference->message)
                               : fmt::format("ok    {}: {} after {}", file, trace.violation.kind,
                                             counted(trace.steps.size(), "step"));
  write_standard_output(printable(line) + "\n");
  return difference ? Status::unexpected : Status::as_expected;
}

Status replay_all(const std::vector<std::string>& paths, Loads& loads) {
  Status worst = Status::as_expected;
  for_each_file(
      paths, FileKind::trace,
      [&](const FoundFile& file) { worst = std::max(worst, replay(file.path, loads)); },
      [&](const Error& error) { worst = std::max(worst, report_error(error)); });
  loads.warn_of_unused("trace");
  return worst;
}

}  // namespace

Command replay_command() {
  const auto paths = std::make_shared<std::vector<std::string>>();
  const auto loads = std::make_shared<Loads>();
  Command command{
      .name = "replay",
      .summary = "Check that stored traces still show their violations",
      .examples = {"lockcheck replay traces"},
      .options = {required(list_option("TRACE", "", "A trace file, or a folder of them", *paths))},
      .run = [paths, loads] { return replay_all(*paths, *loads); }};
  command.add(loads->options());
  return command;
}

}  // namespace lockcheck::cli
