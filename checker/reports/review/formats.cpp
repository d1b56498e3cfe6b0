// A review as JSON, and as entries for the formats that CI systems read.
#include <fmt/format.h>

#include <algorithm>

#include "reports/results/report.h"
#include "reports/review/review.h"
#include "support/json_text.h"

namespace lockcheck::review {
namespace {

using Json = nlohmann::ordered_json;

Json unrun_json(const UnrunLines& unrun) {
  Json lines = Json::array();
  for (const UnrunLine& line : unrun.lines)
    lines.push_back({{"line", line.number},
                     {"text", line.text},
                     {"why", why_unrun(line.why)},
                     {"only_passed", line.is_only_passed}});
  return {{"file", unrun.file},
          {"name", unrun.name},
          {"side", unrun.are_removed ? "removed" : "added"},
          {"matters", unrun.matter},
          {"lines", std::move(lines)}};
}

Json comparison_json(const Comparison& each) {
  Json after = entry_as_json(each.after);
  if (const auto* error = std::get_if<Error>(&each.after)) after["details"] = error->details;
  return {{"scenario", each.scenario},
          {"memory_model", name_of(each.memory_model)},
          {"outcome", outcome_word(each.outcome)},
          {"before", each.before ? Json(brief_finding(*each.before)) : Json()},
          {"after", brief_finding(each.after)},
          {std::holds_alternative<Result>(each.after) ? "result" : "error", std::move(after)}};
}

std::string review_as_json(const Review& review) {
  constexpr std::array kStatuses = {"passed", "incomplete", "worse", "does-not-compile",
                                    "harness-does-not-fit"};
  Json json = {{"format", "lockcheck-review"},
               {"version", 1},
               {"status", kStatuses.at(static_cast<std::size_t>(review.status()))},
               {"conclusion", conclusion_of(review)},
               {"tree", review.version},
               {"patches", review.patches},
               {"base", review.base.empty() ? Json() : Json(review.base)},
               {"changed", Json::array()},
               {"other_files", review.other_files},
               {"checks", Json::array()},
               {"unaffected", review.unaffected},
               {"failing_anyway", review.failing_anyway},
               {"left_out", review.left_out},
               {"not_for_this_tree", review.not_for_this_tree},
               {"not_reached", review.not_reached},
               {"not_run", Json::array()}};
  for (const auto& [file, name, added, removed] : review.changed)
    json["changed"].push_back(
        {{"file", file}, {"name", name}, {"added", added}, {"removed", removed}});
  std::ranges::transform(review.comparisons, std::back_inserter(json["checks"]), comparison_json);
  std::ranges::transform(review.unrun, std::back_inserter(json["not_run"]), unrun_json);
  return json_text(json);
}

Error as_entry(const UnrunLines& unrun) {
  std::string lines;
  for (const UnrunLine& line : unrun.lines)
    lines += fmt::format("{} ({}): {}\n", line.number, why_unrun(line.why), line.text);
  return {unrun.matter ? Status::incomplete : Status::as_expected,
          unrun.file,
          {unrun.lines.front().number},
          "no scenario ran " + place_of(unrun),
          std::nullopt,
          lines};
}

}  // namespace

std::string review_in_format(const Review& review, std::string_view format) {
  if (format == "json") return review_as_json(review);
  std::vector<Entry> entries;
  std::ranges::transform(review.comparisons, std::back_inserter(entries), &Comparison::after);
  std::ranges::transform(review.unrun, std::back_inserter(entries), as_entry);
  for (const std::string& scenario : review.not_reached)
    entries.emplace_back(
        Error{Status::incomplete, scenario, {}, "the review stopped before it", std::nullopt});
  // The conclusion of a pass states its limits. Besides, a report of no tests looks like a fault.
  if (review.status() == Status::as_expected && format != "sarif")
    entries.emplace_back(
        Error{Status::as_expected, "review", {}, conclusion_of(review), std::nullopt});
  return std::ranges::find(kFormats, format, &Format::name)->render(entries);
}

}  // namespace lockcheck::review
