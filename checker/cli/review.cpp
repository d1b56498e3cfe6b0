// lockcheck review
#include "reports/review/review.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "cli/console.h"
#include "cli/options.h"
#include "cli/signals.h"
#include "cli/trace_files.h"
#include "reports/results/wording.h"
#include "support/unicode.h"

namespace lockcheck::cli {
namespace {

constexpr double kQuickSeconds = 60;
constexpr double kFullSeconds = 600;

struct ReviewCommand {
  review::Request request;
  review::JobChoice choice;
  std::string tree;
  std::string size = "quick";
  bool every_scenario = false;
  bool no_cache = false;
  SearchSettings settings;
  Output output;
  std::string trace_dir;

  static void tell(bool is_before, const review::Job& job, const review::Findings& findings) {
    std::string line = fmt::format("{} {}:", is_before ? "before" : "after ", job.name);
    for (std::size_t at = 0; at < findings.entries.size(); ++at) {
      line += fmt::format("{} {} {}", at == 0 ? "" : ",", processor_name(job.memory_models[at]),
                          review::brief_finding(findings.entries[at]));
    }
    write_standard_error(printable(line) + "\n");
  }

  [[nodiscard]] std::vector<std::string> rerun(const review::Comparison& comparison) const {
    std::vector<std::string> words = {"lockcheck", "review"};
    words.insert(words.end(), request.patches.begin(), request.patches.end());
    words.insert(words.end(), {"--postgres", tree});
    if (!request.base.empty()) words.insert(words.end(), {"--base", request.base});
    for (const std::string& path : choice.own_paths)
      words.insert(words.end(), {"--harnesses", path});
    if (size != "quick") words.insert(words.end(), {"--size", size});
    words.insert(words.end(), {"--only", comparison.scenario, "--memory-model",
                               std::string(name_of(comparison.memory_model))});
    return words;
  }

  Status keep_traces(review::Review& found) const {
    TraceFolder traces(trace_dir);
    Status saved = Status::as_expected;
    for (review::Comparison& each : found.comparisons) {
      auto* result = std::get_if<Result>(&each.after);
      if (result == nullptr || !result->trace) continue;
      result->rerun = rerun(each);
      const std::filesystem::path file = each.scenario;
      const std::string stem = fmt::format("{}-{}.{}", file.parent_path().filename().string(),
                                           file.stem().string(), name_of(each.memory_model));
      saved = std::max(saved, save_trace(*result, traces.reserve(stem)));
    }
    return saved;
  }

  Status operator()() {
    if (const char* usual = std::getenv("LOCKCHECK_POSTGRES"); usual != nullptr && tree.empty())
      tree = usual;
    if (tree.empty())
      throw InputError("review needs a source tree: --postgres DIR, or LOCKCHECK_POSTGRES");
    if (request.patches.empty() && request.base.empty())
      throw InputError("review needs a patch, or --base and the branch to compare the tree with");
    output.prepare(request.patches);
    choice.size = size == "full" ? review::Size::full : review::Size::quick;
    request.jobs = review::find_jobs(choice);
    std::ranges::for_each(request.jobs.warnings, warn);
    cut_on_signal(settings.options);

    request.tree = tree;
    request.selects = !every_scenario;
    request.reads_cache = !no_cache;
    request.cores = settings.options.jobs;
    request.max_seconds =
        settings.max_seconds.value_or(size == "full" ? kFullSeconds : kQuickSeconds);
    request.max_bytes = settings.options.max_bytes;
    request.interrupted = settings.options.interrupted;
    request.on_done = tell;
    review::Review found = review::review_change(request);
    const Status saved = keep_traces(found);
    output.write(output.format == "text" ? review_as_text(found)
                                         : review_in_format(found, output.format));
    if (!output.file.empty() && output.file != "-")
      write_standard_error(conclusion_of(found) + "\n");
    return std::max(saved, found.status());
  }
};

}  // namespace

Command review_command() {
  const auto state = std::make_shared<ReviewCommand>();
  Command command{.name = "review",
                  .summary = "Check whether a patch to PostgreSQL's C breaks its locking",
                  .examples = {"lockcheck review v3-0001.patch v3-0002.patch --postgres ~/postgres",
                               "lockcheck review --postgres . --base origin/master"},
                  .run = [state] { return (*state)(); }};
  Option size = text_option("--size", "NAME", "Which scenarios to run", state->size);
  size.choices = {"quick", "full"};
  review::JobChoice& choice = state->choice;
  command.add(
      {list_option("PATCH", "", "A patch or a mailbox; they are applied in order",
                   state->request.patches),
       text_option("--postgres", "DIR",
                   "The source tree, which is only read (default: $LOCKCHECK_POSTGRES)",
                   state->tree),
       text_option("--base", "COMMIT", "Review what the tree has changed since it left this",
                   state->request.base),
       list_option("--harnesses", "PATH", "Add your own scenarios; may be repeated",
                   choice.own_paths),
       size,
       list_option("--only", "TEXT", "Run only scenarios with this in their path; may be repeated",
                   choice.only),
       list_option("--skip", "TEXT", "Leave out those that have this; may be repeated",
                   choice.skip),
       memory_model_option(choice.memory_models),
       flag_option("--stop-early", "Stop once a verdict is worse", state->request.stops_early),
       flag_option("--every-scenario", "Also run those that the change cannot affect",
                   state->every_scenario),
       flag_option("--no-cache", "Use no verdict of an earlier review", state->no_cache)});
  for (const Option& option : engine_options(state->settings)) {
    if (option.name == "--jobs" || option.name.starts_with("--max-")) command.add({option});
  }
  command.add(state->output.options(every_format()));
  command.add(
      {text_option("--trace-dir", "DIR", "Write each violation's trace here", state->trace_dir)});
  return command;
}

}  // namespace lockcheck::cli
