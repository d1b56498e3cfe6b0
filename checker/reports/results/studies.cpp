// Sweeps and barrier studies as text.
#include <fmt/format.h>

#include "reports/results/report.h"
#include "reports/results/table.h"
#include "reports/results/wording.h"
#include "reports/trace/render.h"
#include "support/unicode.h"
#include "traces/words.h"

namespace lockcheck {
namespace {

std::string note_on(const SweepRow& row, const SweepPlan& plan) {
  const auto* result = std::get_if<Result>(&row.entry);
  if (result == nullptr) return std::get<Error>(row.entry).problem;
  std::vector<std::string> notes;
  if (plan.least && !row.least) {
    const std::string& name = plan.least->name;
    notes.push_back(fmt::format(
        "{} {}={}", result->verdict == Verdict::violation ? "none verifies up to" : "stopped at",
        name, spelling(*result->params.find(name))));
  }
  if (row.least && !row.kinds_below.empty()) {
    notes.push_back(fmt::format("below it: {}", fmt::join(row.kinds_below, ", ")));
  }
  if (!result->incomplete.empty()) notes.push_back(result->incomplete);
  if (result->verdict == Verdict::verified) {
    notes.insert(notes.end(), result->surprises.begin(), result->surprises.end());
  }
  return fmt::to_string(fmt::join(notes, "; "));
}

// Only a search that ran to its end knows the greatest.
std::string measure_in(const Result* result, const std::string& name) {
  if (result == nullptr || result->verdict != Verdict::verified) return {};
  const auto found = result->coverage.greatest.find(name);
  return found != result->coverage.greatest.end() ? std::to_string(found->second) : "";
}

std::vector<std::string> sweep_row(const Sweep& sweep, const SweepRow& row) {
  std::vector<std::string> cells;
  for (const auto& [name, value] : row.varied.entries()) cells.push_back(spelling(value));
  cells.emplace_back(name_of(row.memory_model));
  if (sweep.plan.least) cells.push_back(row.least ? std::to_string(*row.least) : "");
  const auto* result = std::get_if<Result>(&row.entry);
  cells.emplace_back(result != nullptr ? verdict_word(result->verdict) : "error");
  cells.push_back(result != nullptr ? fmt::to_string(fmt::join(result->kinds, " ")) : "");
  for (const Term& measure : sweep.scenario.model->measures) {
    cells.push_back(measure_in(result, measure.name));
  }
  cells.push_back(result != nullptr ? std::to_string(result->stats.states) : "");
  cells.push_back(result != nullptr ? fmt::format("{:.2f}", result->seconds) : "");
  cells.push_back(note_on(row, sweep.plan));
  return cells;
}

Table sweep_table(const Sweep& sweep) {
  std::vector<std::string> head;
  for (const Axis& axis : sweep.plan.axes) head.push_back(axis.name);
  head.emplace_back("memory_model");
  if (sweep.plan.least) head.emplace_back("least");
  head.insert(head.end(), {"verdict", "kinds"});
  for (const Term& measure : sweep.scenario.model->measures) head.push_back(measure.name);
  head.insert(head.end(), {"states", "seconds", "note"});
  Table table = {head};
  for (const SweepRow& row : sweep.rows) table.push_back(sweep_row(sweep, row));
  return table;
}

void drop_empty_columns(Table& table) {
  for (std::size_t column = table.front().size(); column-- > 0;) {
    const auto empty = [&](const auto& row) { return row[column].empty(); };
    if (!std::all_of(table.begin() + 1, table.end(), empty)) continue;
    for (auto& row : table) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
}

std::string outcome_of(const Result& result) {
  if (result.status == Status::as_expected) return "verified";
  return result.status == Status::unexpected && result.trace ? finding_of(result)
                                                             : complaint_of(result);
}

std::string site_head(const CallSite& site) {
  std::string where = fmt::format("{}:{}", site.file, site.line);
  if (site.functions.empty()) return where;
  return fmt::format("{} ({})", fmt::join(site.functions, ", "), where);
}

std::string named(const std::vector<MemoryModel>& memory_models) {
  std::vector<std::string> names;
  names.reserve(memory_models.size());
  for (const MemoryModel each : memory_models) names.emplace_back(processor_name(each));
  return trace::listed(names);
}

std::string site_conclusion(const SiteFinding& finding) {
  std::vector<std::string> forms;
  for (const Trial* trial : finding.with_status(Status::as_expected)) {
    forms.push_back(describe_form(finding.site, trial->form));
  }
  const std::string where =
      finding.needed_under().empty() ? "" : " under " + named(finding.needed_under());
  if (forms.empty())
    return fmt::format("{}{}", need_word(finding.need()),
                       finding.need() == Need::needed ? where : "");
  const bool in_part = finding.need() == Need::weakened && finding.telling_failure() != nullptr;
  return fmt::format("{}can be {}", in_part ? "needed" + where + ", but " : "",
                     fmt::join(forms, ", or "));
}

std::string trace_text(const Result& result) {
  if (!result.trace) return {};
  return fmt::format("\n=== {}\n\n{}", printable(result.scenario.description),
                     render_text(*result.trace, {.rerun = result.rerun}));
}

std::string last_line(const BarrierStudy& study) {
  if (study.interrupted) {
    return fmt::format("Interrupted, with {} of {} settled. No weakenings were checked together.",
                       study.sites.size(),
                       counted(study.sites.size() + study.unsettled.size(), "site"));
  }
  if (study.sites.empty()) return "This scenario runs no fence or ordered access.";
  if (study.weakened_sites() == 0) return "Together: no weakening was found, so none to recheck.";
  return fmt::format("Together, with {} weakened: {}", counted(study.weakened_sites(), "site"),
                     study.together ? printable(outcome_of(*study.together))
                                    : "not possible, as an exchange's result is then used");
}

}  // namespace

std::string sweep_as_text(const Sweep& sweep) {
  Table table = sweep_table(sweep);
  if (sweep.plan.least) table.front()[sweep.plan.axes.size() + 1] += " " + sweep.plan.least->name;
  if (!sweep.rows.empty()) drop_empty_columns(table);
  return in_columns(table);
}

std::string sweep_as_csv(const Sweep& sweep) { return as_csv(sweep_table(sweep)); }

std::string site_as_text(const SiteFinding& finding) {
  Table tried;
  if (finding.result_is_used) tried.push_back({"a store", "no: the result is used"});
  for (const Trial& trial : finding.trials) {
    if (trial.result.status == Status::as_expected) continue;
    tried.push_back({describe_form(finding.site, trial.form), outcome_of(trial.result),
                     named(trial.fails_under), trial.result.trace_file});
  }
  return fmt::format("{}\n  {}: {}\n{}", printable(site_head(finding.site)),
                     printable(describe_as_written(finding.site)),
                     printable(site_conclusion(finding)), in_columns(tried, "    "));
}

std::string barriers_ending_as_text(const BarrierStudy& study) {
  if (study.as_written.status != Status::as_expected) {
    return "No barrier was tried: the scenario must first verify as it is written.\n";
  }
  std::string text;
  for (const CallSite& site : study.unsettled) {
    text += fmt::format("{}\n  {}: not settled\n", printable(site_head(site)),
                        printable(describe_as_written(site)));
  }
  for (const SiteFinding& finding : study.sites) {
    if (const Trial* failure = finding.telling_failure()) text += trace_text(failure->result);
  }
  if (study.together) text += trace_text(*study.together);
  if (!study.fails_already.empty()) {
    text += fmt::format("\nAs written it already fails on {}, so nothing was tried there.",
                        named(study.fails_already));
  }
  if (study.weakened_sites() > 0) {
    text += "\nA weakening holds for this workload alone: another may need the barrier.";
  }
  return text + "\n" + last_line(study) + "\n";
}

}  // namespace lockcheck
