// Results for a terminal.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "reports/results/report.h"
#include "reports/results/wording.h"
#include "support/unicode.h"

namespace lockcheck {
namespace {

struct Look {
  std::string_view mark;
  std::string_view tally;
  int colour;
};

// By Status.
constexpr std::array<Look, 5> kLooks = {{{"ok", "as expected", 32},
                                         {"CUT", "incomplete", 33},
                                         {"FAIL", "not as expected", 31},
                                         {"ERROR", "with bad input", 31},
                                         {"ERROR", "broken", 31}}};

std::string painted(const std::string& text, const Look& look, TextStyle style) {
  return style.colour ? fmt::format("\x1b[{}m{}\x1b[0m", look.colour, text) : text;
}

std::string warnings_of(const Result& result) {
  std::string text;
  for (const Warning& warning : result.warnings) text += "; " + warning.text;
  return text;
}

}  // namespace

std::string entry_as_text(const Entry& entry, TextStyle style) {
  const Status status = status_of(entry);
  const Look& look = kLooks[static_cast<std::size_t>(status)];
  const std::string head =
      painted(fmt::format("{:<5}", look.mark), look, style) + " " + printable(title_of(entry));
  const auto* result = std::get_if<Result>(&entry);
  if (result == nullptr) return head + ": not checked\n";
  const Account account = style.verbose ? Account::full : Account::brief;
  if (status != Status::as_expected) {
    return fmt::format("{}: {}\n{}\n", head, printable(complaint_of(entry)),
                       explanation_of(entry, account));
  }
  const std::string finding = printable(finding_of(*result)) +
                              (result->kinds.empty() ? "" : ", as expected") + warnings_of(*result);
  if (style.explain || style.verbose || result->growth) {
    return fmt::format("{}: {}\n{}\n", head, finding, explanation_of(entry, account));
  }
  return fmt::format("{}: {} ({})\n", head, finding, effort_of(*result));
}

std::string summary_as_text(std::span<const Entry> entries, TextStyle style) {
  std::vector<std::string> tallies;
  for (std::size_t status = 0; status < kLooks.size(); ++status) {
    const std::size_t count = count_with(entries, static_cast<Status>(status));
    if (count == 0) continue;
    const Look& look = kLooks[status];
    tallies.push_back(painted(fmt::format("{} {}", with_commas(count), look.tally), look, style));
  }
  using Kind = Warning::Kind;
  for (const auto& [kind, words] : {std::pair(Kind::check_never_ran, "a check that never ran"),
                                    std::pair(Kind::reduction_given_up, "a reduction given up")}) {
    const auto count = std::ranges::count_if(entries, [kind = kind](const Entry& entry) {
      const auto* result = std::get_if<Result>(&entry);
      return result != nullptr && std::ranges::count(result->warnings, kind, &Warning::kind) > 0;
    });
    if (count > 0) tallies.push_back(fmt::format("{} with {}", count, words));
  }
  return fmt::format("{}{}{}\n", counted(entries.size(), "check"), entries.empty() ? "" : ": ",
                     fmt::join(tallies, ", "));
}

}  // namespace lockcheck
