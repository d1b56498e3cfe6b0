#include "reports/results/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "reports/results/claim.h"
#include "reports/trace/render.h"
#include "support/unicode.h"

namespace lockcheck {
namespace {

constexpr std::size_t kMostMultipliers = 6;
constexpr std::size_t kLabelWidth = 12;
constexpr std::size_t kLineWidth = 78;

std::string listed(const std::vector<std::string>& items, std::string_view between = ", ") {
  return fmt::to_string(fmt::join(items, between));
}

std::string load_buffering_of(const Result& result) {
  if (!result.load_buffering) return "no load-buffering race";
  const auto& [object, load, store] = *result.load_buffering;
  return fmt::format("a load-buffering race on {}: {} loads at {}:{}, and {} stores at {}:{}",
                     object, load.thread, load.file, load.line, store.thread, store.file,
                     store.line);
}

std::string attempt_in_words(const AttemptMade& made) {
  const std::string method = method_of(made.attempt);
  return fmt::format("{} under {}{}{}", engine_word(made.attempt.engine),
                     name_of(made.attempt.memory_model), method.empty() ? "" : " (" + method + ")",
                     made.why.empty() ? "" : ", because " + made.why);
}

std::string search_of(const Result& result) {
  std::string text = fmt::format("{} engine: {}", engine_word(result.engine), effort_of(result));
  if (result.stats.peak_bytes > 0) text += ", " + in_bytes(result.stats.peak_bytes);
  if (result.stats.resumed > 0) text += "; resumed at " + counted(result.stats.resumed, "state");
  return text;
}

std::string ranks_of(const std::vector<RankStats>& ranks) {
  const auto [least, most] = std::ranges::minmax(ranks, {}, &RankStats::states);
  RankStats all;
  for (const RankStats& rank : ranks) {
    all.bytes_sent += rank.bytes_sent;
    all.messages_sent += rank.messages_sent;
  }
  return fmt::format("{}, each with {} to {}; {} sent in {}", ranks.size(),
                     with_commas(least.states), counted(most.states, "state"),
                     in_bytes(all.bytes_sent), counted(all.messages_sent, "message"));
}

std::vector<Detail> growth_of(const Growth& growth) {
  std::vector<Detail> lines = {
      {"growth", fmt::format("in a sample of {}:", counted(growth.sampled, "state"))}};
  const auto add = [&](const std::vector<Multiplier>& all, std::string_view noun) {
    for (const Multiplier& each : std::span(all).first(std::min(all.size(), kMostMultipliers))) {
      lines.push_back({"", fmt::format("{}: {}{}{}", each.name, counted(each.values, noun),
                                       each.note.empty() ? "" : ", ", each.note)});
    }
  };
  add(growth.threads, "place");
  add(growth.objects, "value");
  lines.push_back({"", "all objects together: " + counted(growth.values, "value")});
  if (growth.memories > growth.values) {
    lines.back().text += fmt::format(", and {} with older writes", with_commas(growth.memories));
  }
  return lines;
}

std::string claim_as_text(const Claim& claim, Account account) {
  const bool several = claim.assumes.size() > 1;
  const std::string assumes = several ? ":" : " " + claim.assumes.front() + ".";
  std::string text = wrapped("", claim.holds + " This assumes that" + assumes, kMailWidth);
  if (several) {
    for (const std::string& each : claim.assumes) text += wrapped("- ", each, kMailWidth);
  }
  if (claim.leaves_out.empty()) return text;
  const char* where =
      account == Account::brief ? " `lockcheck run --verbose` has the details." : "";
  return text + "\n" + wrapped("", claim.leaves_out + where, kMailWidth);
}

std::vector<Detail> search_details(const Result& result) {
  std::vector<Detail> lines = {{"search", search_of(result)}};
  if (result.restarts > 0)
    lines.push_back({"restarts", fmt::format("{}, each with more inferred", result.restarts)});
  if (result.attempts.size() > 1) {
    for (const AttemptMade& made : result.attempts) {
      lines.push_back({"attempt", attempt_in_words(made)});
    }
  }
  if (!result.stats.ranks.empty()) lines.push_back({"ranks", ranks_of(result.stats.ranks)});
  return lines;
}

}  // namespace

std::string wrapped(std::string lead, std::string_view text, std::size_t width) {
  const std::size_t indent = lead.size();
  std::string lines = std::move(lead);
  const std::string safe = printable(text);
  for (std::string_view rest = safe;;) {
    std::size_t end = rest.size();
    if (end > width - indent) end = rest.rfind(' ', width - indent);
    if (end == std::string_view::npos) end = std::min(rest.find(' '), rest.size());
    lines.append(rest.substr(0, end)) += '\n';
    if (end == rest.size()) return lines;
    rest.remove_prefix(end + 1);
    lines.append(indent, ' ');
  }
}

std::string_view verdict_word(Verdict verdict) {
  if (verdict == Verdict::verified) return "verified";
  return verdict == Verdict::violation ? "violation" : "incomplete";
}

std::string_view engine_word(Engine engine) {
  return kEngineNames[static_cast<std::size_t>(engine)];
}

std::string_view need_word(Need need) {
  constexpr std::array<std::string_view, 4> kWords = {"needed", "weakened", "spare", "undecided"};
  return kWords[static_cast<std::size_t>(need)];
}

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string in_bytes(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 4> kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string_view cause_word(const Error& error) {
  if (error.status == Status::broken) return "broken";
  return error.status == Status::bad_input ? "bad-input" : "not-run";
}

std::string title_of(const Entry& entry) {
  const auto titled = [](const std::string& file, std::optional<MemoryModel> memory_model) {
    return memory_model ? fmt::format("{} [{}]", file, name_of(*memory_model)) : file;
  };
  if (const auto* error = std::get_if<Error>(&entry))
    return titled(error->file, error->memory_model);
  const auto& result = std::get<Result>(entry);
  return titled(result.scenario.file, result.memory_model);
}

std::string finding_of(const Result& result) {
  return result.kinds.empty() ? std::string(verdict_word(result.verdict)) : listed(result.kinds);
}

std::string complaint_of(const Entry& entry) {
  if (const auto* error = std::get_if<Error>(&entry)) return error->message();
  const auto& result = std::get<Result>(entry);
  if (result.status != Status::incomplete) return listed(result.surprises, "; ");
  const std::string so_far = result.kinds.empty() ? "" : "; found so far: " + listed(result.kinds);
  return fmt::format("incomplete: {}{}", result.incomplete, so_far);
}

std::string effort_of(const Result& result) {
  const SearchStats& stats = result.stats;
  const bool by_state = result.engine == Engine::states;
  return fmt::format(
      "{}, {:.2f} s",
      by_state ? counted(stats.states, "state") : counted(stats.executions, "execution"),
      result.seconds);
}

std::vector<Detail> details_of(const Result& result, Account account) {
  const bool full = account == Account::full;
  const bool verified = result.verdict == Verdict::verified;
  const bool with_bounds = full || !verified;
  std::vector<Detail> details;
  const auto add = [&](std::string label, std::string text) {
    if (!text.empty()) details.push_back({std::move(label), std::move(text)});
  };
  add("question", result.scenario.description);
  const Parameters stated = full ? result.scenario.params : stated_parameters(result);
  Parameters shown;
  Parameters defaults;
  for (const auto& [name, value] : result.params.entries()) {
    (stated.find(name) != nullptr ? shown : defaults).set(name, value);
  }
  if (with_bounds) {
    add("model", result.scenario.model->name);
    add("params", listed(assignments(shown), " "));
  }
  if (full) {
    add("defaults", listed(assignments(defaults), " "));
    std::ranges::move(search_details(result), std::back_inserter(details));
  } else if (!result.incomplete.empty() || result.growth) {
    add("search", search_of(result));  // how far it got is then the news
  }
  if (result.growth) std::ranges::move(growth_of(*result.growth), std::back_inserter(details));
  // A search that stopped at a violation has seen only some of the runs.
  if (full && verified) {
    std::array<std::vector<std::string>, 2> labels;
    for (const auto& [label, reached] : result.coverage.reached) {
      labels[reached ? 1 : 0].push_back(label);
    }
    add("reached", listed(labels[1]));
    add("unreached", listed(labels[0]));
  }
  for (const auto& [name, value] : result.coverage.greatest) {
    add("greatest", fmt::format("{} {} {}", name, verified ? "=" : ">=", value));
  }
  if (with_bounds) {
    for (const std::string& assumption : result.assumes) add("assumes", assumption);
  }
  if (result.verdict != Verdict::violation && result.looked_for_load_buffering)
    add("hardware", load_buffering_of(result));
  for (const Warning& warning : result.warnings) add("warning", warning.text);
  add("trace", result.trace_file);
  return details;
}

std::string explanation_of(const Entry& entry, Account account) {
  const auto* result = std::get_if<Result>(&entry);
  if (result == nullptr) {
    return printable_lines(complaint_of(entry) + "\n" + std::get<Error>(entry).details);
  }
  std::string text;
  for (const auto& [label, detail] : details_of(*result, account)) {
    text += wrapped(fmt::format("  {:<{}}", label, kLabelWidth - 2), detail, kLineWidth);
  }
  if (result->verdict == Verdict::verified) {
    text += "\n" + claim_as_text(claim_of(*result), account);
  }
  if (result->trace) text += "\n" + render_text(*result->trace, {.rerun = result->rerun});
  return text;
}

std::size_t count_with(std::span<const Entry> entries, Status status) {
  return static_cast<std::size_t>(std::ranges::count(entries, status, status_of));
}

}  // namespace lockcheck
