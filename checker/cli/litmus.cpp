// lockcheck litmus
#include "questions/litmus.h"

#include <algorithm>
#include <memory>

#include "cli/console.h"
#include "cli/options.h"

#include "support/files.h"
#include "support/unicode.h"

namespace lockcheck::cli {
namespace {

struct Litmus {
  std::vector<std::string> paths;
  MemoryModel memory_model = MemoryModel::rc11;
  SearchSettings settings;
  Output output;

  [[nodiscard]] LitmusReport run(const std::string& file) const {
    return run_litmus(read_text_file(file, kMaxLitmusBytes), file, settings.engine,
                      search_options(settings, memory_model));
  }

  Status operator()() {
    output.prepare(paths);
    ProgressLine progress(settings);
    Status worst = Status::as_expected;
    std::string reports;
    const auto fail = [&](const Error& error) {
      progress.clear();
      worst = std::max(worst, report_error(error));
    };
    const auto use = [&](const FoundFile& file) {
      progress.begin(file.path);
      const LitmusReport report = run(file.path);
      progress.clear();
      reports += printable_lines(report.text) + "\n";
      if (output.file.empty()) output.write(std::exchange(reports, {}));
      if (report.incomplete.empty()) return;
      fail({Status::incomplete, file.path, {}, "incomplete: " + report.incomplete, memory_model});
    };
    for_each_file(paths, FileKind::litmus, use, fail);
    output.write(reports);
    return worst;
  }
};

}  // namespace

Command litmus_command() {
  const auto state = std::make_shared<Litmus>();
  Command command{.name = "litmus",
                  .summary = "Run herd7's C litmus tests, and report as herd7 does",
                  .examples = {"lockcheck litmus SB.litmus --memory-model tso"},
                  .run = [state] { return (*state)(); }};
  command.add(
      {required(list_option("FILE", "", "A litmus test, or a folder of them", state->paths)),
       {"--memory-model", "NAME", "sc, x86, arm, arm-llsc, power or rc11 (the default)",
        [state](const std::string& typed) { state->memory_model = memory_model_named(typed); }}});
  command.add(engine_options(state->settings));
  command.add(state->output.options({"text"}));
  return command;
}

}  // namespace lockcheck::cli
