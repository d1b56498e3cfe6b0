#include "reports/results/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "reports/review/review.h"
#include "traces/words.h"

namespace lockcheck::review {
namespace {

std::string scenarios_that(const Review& review, Status status) {
  std::set<std::string> names;
  for (const Comparison& each : review.comparisons) {
    if (status_of(each.after) == status) names.insert(each.scenario);
  }
  return names.empty() ? "" : counted(names.size(), "scenario");
}

std::string lines_unrun(const Review& review, bool only_those_that_matter) {
  std::size_t count = 0;
  for (const UnrunLines& each : review.unrun)
    count += each.matter || !only_those_that_matter ? each.lines.size() : 0;
  return count == 0 ? "" : counted(count, "changed line");
}

std::string gaps_of(const Review& review) {
  std::vector<std::string> gaps;
  if (const std::string cut = scenarios_that(review, Status::incomplete); !cut.empty())
    gaps.push_back(cut + " gave no verdict on the change");
  if (!review.not_reached.empty())
    gaps.push_back("the review stopped before " + counted(review.not_reached.size(), "scenario"));
  if (const std::string lines = lines_unrun(review, true); !lines.empty())
    gaps.push_back(fmt::format(
        "no scenario ran {} in code that synchronises or touches a checked structure", lines));
  return trace::listed(gaps);
}

}  // namespace

std::string conclusion_of(const Review& review) {
  const std::string worse = scenarios_that(review, Status::unexpected);
  const std::string also = worse.empty() ? "" : fmt::format(" Besides, {} got worse.", worse);
  switch (review.status()) {
    case Status::broken:
      return fmt::format("NOT CHECKED: the harness of {} does not fit the code.{}",
                         scenarios_that(review, Status::broken), also);
    case Status::bad_input:
      return "NOT CHECKED: the patched code does not compile." + also;
    case Status::unexpected:
      return fmt::format("BROKEN: {} got worse.", worse);
    case Status::incomplete:
      return fmt::format("INCOMPLETE: nothing got worse, but {}.", gaps_of(review));
    case Status::as_expected:
      break;
  }
  const std::string unrun = lines_unrun(review, false);
  std::string rest;
  if (!unrun.empty()) {
    rest = fmt::format(
        " No scenario ran {}, in code that is not seen to take a lock, use an atomic or a barrier, "
        "or touch a checked structure. What it calls in other files was judged by name alone.",
        unrun);
  }
  if (std::ranges::count(review.changed, "", &ChangedDefinition::name) > 0)
    rest +=
        " A changed #include or declaration, and the constants that a change to an enum "
        "renumbers, were checked only in the scenarios that compile them.";
  if (review.comparisons.empty()) return "PASSED: nothing that is checked has changed." + rest;
  return fmt::format(
      "PASSED: nothing got worse in the {} that the change affects, at the sizes below. Code that "
      "the compiler drops from within a line counts as run with that line.{}",
      scenarios_that(review, Status::as_expected), rest);
}

std::string_view outcome_word(Outcome outcome) {
  constexpr std::array<std::string_view, 6> kWords = {"same", "better",        "worse",
                                                      "cut",  "failed-before", "not-checked"};
  return kWords.at(static_cast<std::size_t>(outcome));
}

std::string_view why_unrun(LineState state) {
  constexpr std::array<std::string_view, 9> kWords = {"run",
                                                      "run only with no other process beside it",
                                                      "run only without weak memory",
                                                      "run only in part",
                                                      "never run",
                                                      "compiled to nothing",
                                                      "replaced by a stand-in",
                                                      "redefined by a harness",
                                                      "in a file with a #line"};
  return kWords.at(static_cast<std::size_t>(state));
}

std::string place_of(const UnrunLines& unrun) {
  std::vector<std::string> ranges;
  for (auto first = unrun.lines.begin(); first != unrun.lines.end();) {
    auto last = first;
    while (last + 1 != unrun.lines.end() && last[1].number == last->number + 1) ++last;
    ranges.push_back(first == last ? std::to_string(first->number)
                                   : fmt::format("{}-{}", first->number, last->number));
    first = last + 1;
  }
  return fmt::format("{}, {} line{} {}", unrun.name, unrun.are_removed ? "removed" : "added",
                     unrun.lines.size() == 1 ? "" : "s", trace::listed(ranges));
}

std::string brief_finding(const Entry& entry) {
  const auto* result = std::get_if<Result>(&entry);
  if (result == nullptr) return "error";
  return result->verdict == Verdict::verified && result->status != Status::as_expected
             ? "path not reached"
             : finding_of(*result);
}

}  // namespace lockcheck::review
