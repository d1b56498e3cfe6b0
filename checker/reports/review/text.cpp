#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "reports/results/claim.h"
#include "reports/results/table.h"
#include "reports/results/wording.h"
#include "reports/review/review.h"
#include "reports/trace/render.h"
#include "support/pieces.h"
#include "support/unicode.h"
#include "traces/words.h"

namespace lockcheck::review {
namespace {

constexpr std::size_t kMostFilesNamed = 10;

std::string paragraph(const std::string& text) { return "\n" + wrapped("", text, kMailWidth); }

std::string heading(const std::string& title) {
  return fmt::format("\n{}\n{}\n", title, std::string(title.size(), '-'));
}

// "lwlock/quick"
std::string short_name(std::string scenario) {
  if (scenario.starts_with("harnesses/")) scenario.erase(0, scenario.find('/') + 1);
  if (scenario.ends_with(".json")) scenario.erase(scenario.rfind('.'));
  return scenario;
}

template <class Names>
std::string short_names(const Names& scenarios) {
  std::vector<std::string> names;
  std::ranges::transform(scenarios, std::back_inserter(names), short_name);
  return trace::listed(names);
}

std::string opening(const Review& review) {
  std::vector<std::string> parts = review.patches;
  if (!review.base.empty())
    parts.insert(parts.begin(), "the changes since " + review.base.substr(0, 12));
  return wrapped("",
                 fmt::format("lockcheck reviewed {} on {}.", trace::listed(parts), review.version),
                 kMailWidth) +
         paragraph(conclusion_of(review));
}

std::string changed_code(const Review& review) {
  std::string text;
  for (auto first = review.changed.begin(); first != review.changed.end();) {
    text += printable(first->file) + "\n";
    Table rows;
    for (const std::string& file = first->file;
         first != review.changed.end() && first->file == file; ++first)
      rows.push_back({first->name.empty() ? "(declarations)" : first->name,
                      fmt::format("+{} -{}", first->added, first->removed)});
    text += in_columns(rows, "  ");
  }
  if (text.empty()) text = "No C has changed, but for comments and spacing.\n";
  std::vector<std::string> others = review.other_files;
  if (others.size() > kMostFilesNamed) {
    others.resize(kMostFilesNamed);
    others.push_back(fmt::format("{} more", review.other_files.size() - kMostFilesNamed));
  }
  if (!others.empty())
    text += paragraph(
        fmt::format("Of what is not C, only the headers that it generates are checked: {}.",
                    trace::listed(others)));
  return heading("What changed") + text;
}

// If it is too wide, it loses a column of verdicts from before that are all the same.
std::string table_for_mail(Table rows) {
  const std::string before = rows.back()[2];
  const auto is_too_wide = [](const std::string& line) { return line.size() > kMailWidth; };
  if (std::ranges::none_of(pieces_of(in_columns(rows), '\n'), is_too_wide) ||
      std::any_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return row[2] != before; }))
    return in_columns(rows);
  for (std::vector<std::string>& row : rows) row.erase(row.begin() + 2);
  return in_columns(rows) + fmt::format("\nBefore the change, each was: {}.\n", before);
}

// A row has all the memory models under which a scenario went the same way.
std::string verdicts(const Review& review) {
  Table rows = {{"scenario", "under", "before", "after"}};
  for (const Comparison& each : review.comparisons) {
    std::vector<std::string> row = {
        short_name(each.scenario), std::string(processor_name(each.memory_model)),
        each.before ? brief_finding(*each.before) : "-", brief_finding(each.after)};
    if (each.outcome == Outcome::worse) row[3] += " (WORSE)";
    const auto alike = std::ranges::find_if(rows, [&](const auto& other) {
      return other[0] == row[0] && other[2] == row[2] && other[3] == row[3];
    });
    if (alike == rows.end()) {
      rows.push_back(std::move(row));
    } else {
      (*alike)[1] += "," + row[1];
    }
  }
  constexpr std::string_view kAll = "arm,arm-llsc,power,x86";
  for (std::vector<std::string>& row : rows) {
    if (row[1].ends_with(kAll))
      row[1].replace(row[1].size() - kAll.size(), kAll.size(), "hardware");
  }
  std::string text =
      rows.size() > 1 ? table_for_mail(rows) : "No scenario runs the changed code.\n";
  std::vector<std::string> remarks;
  const auto remark = [&](const auto& names, const char* words) {
    if (!names.empty()) remarks.push_back(fmt::format("{}: {}.", words, short_names(names)));
  };
  if (!review.unaffected.empty())
    remarks.push_back(fmt::format(
        "The change cannot affect {}.",
        counted(review.unaffected.size(), rows.size() > 1 ? "other scenario" : "scenario")));
  remark(review.failing_anyway, "Among them, these fail with or without it");
  remark(review.not_for_this_tree, "These are not for this version");
  remark(review.not_reached,
         "These were not checked under every memory model, since the review stopped");
  if (!review.left_out.empty())
    remarks.push_back(
        fmt::format("--only or --skip left out {}.", counted(review.left_out.size(), "scenario")));
  if (!remarks.empty()) text += paragraph(fmt::to_string(fmt::join(remarks, " ")));
  return heading("Verdicts") + text;
}

// Each is told once, under the first memory model that has it.
std::string troubles(const Review& review) {
  std::string text;
  std::set<std::pair<std::string, std::string>> told;
  for (const Comparison& each : review.comparisons) {
    if (status_of(each.after) == Status::as_expected) continue;
    const std::string title = printable(
        fmt::format("{} under {}", short_name(each.scenario), processor_name(each.memory_model)));
    const auto* result = std::get_if<Result>(&each.after);
    if (result == nullptr) {
      const auto& error = std::get<Error>(each.after);
      if (told.emplace("", error.problem).second)
        text += heading(title) + wrapped("", error.problem, kMailWidth) +
                printable_lines(error.details);
    } else if (told.emplace(each.scenario, complaint_of(each.after)).second) {
      text += heading(title);
      if (!result->scenario.description.empty())
        text += wrapped("", result->scenario.description, kMailWidth) + "\n";
      text += each.outcome == Outcome::worse && result->trace
                  ? render_text(*result->trace, {.rerun = result->rerun})
                  : wrapped("", complaint_of(each.after), kMailWidth);
    }
  }
  return text;
}

std::string unrun_lines(const Review& review) {
  std::string needed;
  std::string others;
  std::string file;
  for (const UnrunLines& each : review.unrun) {
    if (!each.matter) {
      if (std::exchange(file, each.file) != each.file) others += printable(file) + "\n";
      others += wrapped("  ", place_of(each), kMailWidth);
      continue;
    }
    needed += printable(fmt::format("{}, in {}", each.file, each.name)) + "\n";
    std::optional<LineState> why;
    for (const UnrunLine& line : each.lines) {
      if (std::exchange(why, line.why) != line.why)
        needed += fmt::format("  {}:\n", why_unrun(line.why));
      std::string code = line.text;
      std::ranges::replace(code, '\t', ' ');
      needed += fmt::format("  {}{:>5}  {}\n",
                            each.are_removed      ? '-'
                            : line.is_only_passed ? ' '
                                                  : '+',
                            line.number, printable(code));
    }
  }
  return (needed.empty()
              ? ""
              : heading("Changed lines that no scenario ran, and that need to be run") + needed) +
         (others.empty()
              ? ""
              : heading("Changed lines that no scenario ran, outside any protocol") + others);
}

std::string bounds(const Review& review) {
  std::map<std::string, std::string> sizes;
  std::vector<std::string> assumed = {"each harness uses the code as its callers do"};
  std::set<std::string> stand_ins;
  for (const Comparison& each : review.comparisons) {
    const auto* result = std::get_if<Result>(&each.after);
    if (result == nullptr) continue;
    sizes.try_emplace(short_name(each.scenario),
                      fmt::to_string(fmt::join(assignments(stated_parameters(*result)), " ")));
    std::vector<std::string> own = result->assumes;
    for (const Warning& warning : result->warnings) {
      if (warning.kind == Warning::Kind::check_never_ran)
        own.push_back(fmt::format("in {}, {}", short_name(each.scenario), warning.text));
    }
    for (const std::string& text : own) {
      if (text.starts_with(kStandIns)) {
        std::istringstream names(text.substr(kStandIns.size()));
        for (std::string name; std::getline(names >> std::ws, name, ',');) stand_ins.insert(name);
      } else if (std::ranges::count(assumed, text) == 0) {
        assumed.push_back(text);
      }
    }
  }
  if (sizes.empty()) return {};
  if (!stand_ins.empty())
    assumed.push_back(fmt::format("{}{}", kStandIns, fmt::join(stand_ins, ", ")));
  std::string text = heading("Sizes");
  for (const auto& [name, size] : sizes)
    text += wrapped("- ", fmt::format("{}: {}", name, size.empty() ? "as its harness is" : size),
                    kMailWidth);
  text += heading("Assumptions");
  for (const std::string& each : assumed) text += wrapped("- ", each, kMailWidth);
  return text;
}

}  // namespace

std::string review_as_text(const Review& review) {
  return opening(review) + changed_code(review) + verdicts(review) + troubles(review) +
         unrun_lines(review) + bounds(review);
}

}  // namespace lockcheck::review
