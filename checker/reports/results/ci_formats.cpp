// Results for a CI system: JUnit XML, TAP, and one HTML page to keep as an artifact.
#include <fmt/core.h>

#include "reports/results/report.h"
#include "reports/results/wording.h"
#include "reports/trace/render.h"
#include "support/pieces.h"
#include "support/unicode.h"

namespace lockcheck {
namespace {

// `text` is printable, so it holds nothing that XML forbids.
std::string xml(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    switch (letter) {
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '&':
        escaped += "&amp;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string attribute(std::string_view text) { return xml(printable(text)); }

double seconds_of(const Entry& entry) {
  const auto* result = std::get_if<Result>(&entry);
  return result != nullptr ? result->seconds : 0;
}

std::string junit_outcome(const Entry& entry) {
  const std::string explanation = xml(explanation_of(entry, Account::full));
  const Status status = status_of(entry);
  if (status == Status::as_expected) return fmt::format("<system-out>{}</system-out>", explanation);
  const auto* result = std::get_if<Result>(&entry);
  const std::string type = result == nullptr ? std::string(cause_word(std::get<Error>(entry)))
                           : status == Status::incomplete ? "incomplete"
                                                          : finding_of(*result);
  return fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                     status == Status::unexpected ? "failure" : "error", attribute(type),
                     attribute(complaint_of(entry)), explanation);
}

std::string junit_case(const Entry& entry) {
  const auto* result = std::get_if<Result>(&entry);
  return fmt::format(
      "    <testcase name=\"{}\" classname=\"{}\" time=\"{:.3f}\">\n"
      "      {}\n"
      "    </testcase>\n",
      attribute(title_of(entry)),
      attribute(result != nullptr ? result->scenario.model->name : "lockcheck"), seconds_of(entry),
      junit_outcome(entry));
}

// After a "#", a name could turn a failure into a skip. Not every harness knows "\#".
std::string tap_name(std::string_view title) {
  std::string name;
  for (const char letter : printable(title))
    name += letter == '#' ? "\\x23" : std::string(1, letter);
  return name;
}

std::string tap_comments(std::string_view lines) {
  std::string comments;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    comments += line.empty() ? "#\n" : fmt::format("# {}\n", line);
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
  return comments;
}

HtmlReportEntry html_entry(const Entry& entry) {
  HtmlReportEntry shown{.title = title_of(entry),
                        .verdict = "error",
                        .as_expected = status_of(entry) == Status::as_expected};
  if (!shown.as_expected) shown.details.push_back(complaint_of(entry));
  if (const auto* result = std::get_if<Result>(&entry)) {
    shown.verdict = result->status == Status::incomplete ? "incomplete" : finding_of(*result);
    for (const auto& [label, text] : details_of(*result, Account::full)) {
      shown.details.push_back(fmt::format("{}: {}", label, text));
    }
    shown.trace = result->trace ? &*result->trace : nullptr;
    shown.other_traces = result->other_traces;
    shown.options.rerun = result->rerun;
  } else if (const auto& error = std::get<Error>(entry); error.status < Status::bad_input) {
    shown.verdict = shown.as_expected ? "note" : "not run";
    shown.details = {error.problem};
    std::ranges::move(pieces_of(error.details, '\n'), std::back_inserter(shown.details));
  }
  return shown;
}

}  // namespace

std::string results_as_junit(std::span<const Entry> entries) {
  std::string cases;
  double seconds = 0;
  for (const Entry& entry : entries) {
    cases += junit_case(entry);
    seconds += seconds_of(entry);
  }
  const std::size_t failures = count_with(entries, Status::unexpected);
  const std::size_t errors = entries.size() - failures - count_with(entries, Status::as_expected);
  // Jenkins's schema allows "skipped" on a suite alone, and no "file" on a case.
  const std::string totals =
      fmt::format(R"(name="lockcheck" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                  entries.size(), failures, errors, seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites {0}>\n  <testsuite {0} skipped=\"0\">\n{1}  </testsuite>\n</testsuites>\n",
      totals, cases);
}

std::string results_as_tap(std::span<const Entry> entries) {
  if (entries.empty()) return "1..0 # SKIP this shard has no scenario\n";
  std::string tap = fmt::format("1..{}\n", entries.size());
  std::size_t number = 0;
  for (const Entry& entry : entries) {
    const bool ok = status_of(entry) == Status::as_expected;
    tap += fmt::format("{} {} - {}\n", ok ? "ok" : "not ok", ++number, tap_name(title_of(entry)));
    if (std::holds_alternative<Result>(entry)) {
      if (ok) continue;
      tap += tap_comments(printable(complaint_of(entry)));
    }
    tap += tap_comments(explanation_of(entry, Account::full));
  }
  return tap;
}

std::string results_as_html(std::span<const Entry> entries) {
  std::vector<HtmlReportEntry> shown;
  shown.reserve(entries.size());
  for (const Entry& entry : entries) shown.push_back(html_entry(entry));
  return render_html_report(shown);
}

}  // namespace lockcheck
