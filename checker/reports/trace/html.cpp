// One file that holds page/'s markup, style and script, and the traces as data.
#include <fmt/format.h>

#include "reports/trace/render.h"
#include "reports/trace/significance.h"
#include "reports/trace/summary.h"
#include "support/embedded.h"
#include "support/shell.h"
#include "traces/json.h"
#include "traces/words.h"

namespace lockcheck {

extern const EmbeddedFiles kTracePage;

namespace {

std::string_view page_file(std::string_view name) {
  return kTracePage.files().at(fmt::format("checker/reports/trace/page/{}", name));
}

template <class Items, class Json>
std::string json_list(const Items& items, Json json_of) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(json_of(item));
  return fmt::format("[{}]", fmt::join(parts, ","));
}

// The trace, with the words that the text form has for it. page/data.js describes the result.
std::string story_json(const Trace& trace, const RenderOptions& options) {
  std::vector<std::string> command;
  command.reserve(options.rerun.size());
  for (const std::string& word : options.rerun) command.push_back(shell_word(word));
  const std::vector<trace::Weight> weights = trace::weigh_steps(trace);
  std::vector<StepNumber> key_steps;
  for (StepNumber number = 1; number < weights.size(); ++number) {
    if (weights[number] >= trace::Weight::communication ||
        !trace::patch_mark_of_step(trace, trace.step(number)).empty())
      key_steps.push_back(number);
  }
  const auto step_words = [&](const TraceStep& step) {
    return json_string(trace::describe_briefly(trace, step) +
                       trace::patch_mark_of_step(trace, step));
  };
  const auto end_words = [&](const ThreadEnd& end) {
    return json_string(trace::describe_end(trace, end));
  };
  return fmt::format(
      R"({{"summary":{},"rerun":{},"stepWords":{},"endWords":{},"keySteps":[{}],"trace":{}}})",
      json_string(trace::summary(trace)), json_string(fmt::format("{}", fmt::join(command, " "))),
      json_list(trace.steps, step_words), json_list(trace.ends, end_words),
      fmt::join(key_steps, ","), write_trace(trace));
}

std::string entry_json(const HtmlReportEntry& entry) {
  std::vector<std::string> stories;
  if (entry.trace != nullptr) stories.push_back(story_json(*entry.trace, entry.options));
  for (const Trace& other : entry.other_traces) stories.push_back(story_json(other, entry.options));
  return fmt::format(R"({{"title":{},"verdict":{},"asExpected":{},"details":{},"stories":[{}]}})",
                     json_string(entry.title), json_string(entry.verdict), entry.as_expected,
                     json_list(entry.details, json_string), fmt::join(stories, ","));
}

// Only "<" can end a script element or start a comment in one. In JSON it is always in a string.
std::string for_script_element(std::string_view json) {
  std::string safe;
  for (const char each : json)
    safe += each == '<' ? std::string_view("\\u003c") : std::string_view(&each, 1);
  return safe;
}

std::string page(bool is_report, std::span<const HtmlReportEntry> entries) {
  const std::string data =
      fmt::format(R"({{"isReport":{},"entries":{}}})", is_report, json_list(entries, entry_json));
  std::string script;
  for (const char* name : {"data.js", "dom.js", "address.js", "arrows.js", "lanes.js",
                           "inspector.js", "viewer.js", "report.js", "main.js"}) {
    script += page_file(name);
  }
  return fmt::format(fmt::runtime(page_file("page.html")), fmt::arg("style", page_file("page.css")),
                     fmt::arg("data", for_script_element(data)), fmt::arg("script", script));
}

}  // namespace

std::string render_html(const Trace& trace, const RenderOptions& options) {
  const HtmlReportEntry entry{.title = trace.scenario.model,
                              .verdict = trace.violation.kind,
                              .trace = &trace,
                              .options = options};
  return page(false, {&entry, 1});
}

std::string render_html_report(std::span<const HtmlReportEntry> entries) {
  return page(true, entries);
}

}  // namespace lockcheck
