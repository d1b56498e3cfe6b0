// Results as SARIF 2.1.0, in the subset that GitHub's code scanning reads.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "reports/results/report.h"
#include "reports/results/repository.h"
#include "reports/results/wording.h"
#include "reports/trace/render.h"
#include "support/json_text.h"
#include "support/unicode.h"
#include "traces/words.h"

namespace lockcheck {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMaxRuleText = 1000;
constexpr std::size_t kMaxFlowSteps = 10000;

// "[words](address)" in a message is a link.
Json message(std::string_view text) {
  std::string plain = printable(text);
  for (std::size_t at = plain.find("]("); at != std::string::npos; at = plain.find("](", at)) {
    plain.insert(at + 1, " ");
  }
  return {{"text", plain}};
}

std::string uri_of(const std::filesystem::path& path) {
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const char letter : path.native()) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(letter) != std::string_view::npos;
    uri += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

Json location(const std::filesystem::path& file, Place place) {
  const std::uint32_t line = std::max(place.line, 1U);
  const std::uint32_t column = std::max(place.column, 1U);
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", uri_of(file)}}},
            {"region",
             {{"startLine", line},
              {"startColumn", column},
              {"endLine", line},
              {"endColumn", column + 1}}}}}};
}

// Where one result's locations lie.
class Locations {
 public:
  explicit Locations(const Scenario& scenario)
      : repository_(scenario.file, scenario.model->file),
        scenario_(location(repository_.path_of(scenario.file), {})) {}

  [[nodiscard]] const Json& of_scenario() const { return scenario_; }

  // A line that the repository lacks is put at the scenario, and named in the message.
  Json of(const SourceLine& at, std::string words = {}) {
    Json found = scenario_;
    if (!at.file.empty()) {
      const auto [path, is_new] = paths_.try_emplace(at.file);
      if (is_new) path->second = repository_.path_of_source(at.file);
      if (path->second) {
        found = location(*path->second, {at.line, 0});
      } else {
        words +=
            fmt::format("{}(at lockcheck's {}:{})", words.empty() ? "" : " ", at.file, at.line);
      }
    }
    if (!words.empty()) found["message"] = message(words);
    return found;
  }

 private:
  Repository repository_;
  Json scenario_;
  std::map<std::string, std::optional<std::filesystem::path>> paths_;
};

// One flow holds every thread's steps: GitHub does not interleave several.
Json code_flows(Locations& locations, const Trace& trace) {
  Json steps = Json::array();
  const std::size_t shown = std::min(trace.steps.size(), kMaxFlowSteps);
  for (const TraceStep& step : std::span(trace.steps).last(shown)) {
    Json at = locations.of(step.at, trace.threads[step.thread] + ": " + describe_step(trace, step) +
                                        trace::patch_mark_of_step(trace, step));
    steps.push_back({{"location", std::move(at)}});
  }
  return Json::array({{{"threadFlows", Json::array({{{"locations", std::move(steps)}}})}}});
}

class Log {
 public:
  void add(const Entry& entry) {
    const auto* result = std::get_if<Result>(&entry);
    if (result == nullptr && status_of(entry) < Status::bad_input) {
      const auto& lines = std::get<Error>(entry);
      add_result({"not-run", "no scenario ran this change"},
                 lines.status == Status::incomplete ? "error" : "note", lines.problem,
                 location(lines.file, lines.place));
    } else if (result == nullptr) {
      const auto& error = std::get<Error>(entry);
      const Term rule = error.status == Status::broken
                            ? Term{"broken", "a model is broken, or the checker is"}
                            : Term{"bad-input", "a scenario cannot be used"};
      add_result(rule, "error", error.problem,
                 location(Repository(error.file, {}).path_of(error.file), error.place));
    } else if (result->status == Status::incomplete) {
      add_result({"incomplete", "a search was cut short, so nothing is verified"}, "error",
                 title_of(entry) + ": " + complaint_of(entry),
                 Locations(result->scenario).of_scenario());
    } else if (result->trace) {
      add_violation(entry, *result, *result->trace);
    } else if (result->status == Status::unexpected) {
      add_result({"unexpected-verdict", "a scenario does not give what it expects"}, "error",
                 title_of(entry) + ": " + complaint_of(entry),
                 Locations(result->scenario).of_scenario());
    }
  }

  [[nodiscard]] Json json() const {
    Json rules = Json::array();
    for (const auto& [name, meaning] : rules_) {
      const Json text = message((meaning.empty() ? name : meaning).substr(0, kMaxRuleText));
      rules.push_back(
          {{"id", name}, {"shortDescription", text}, {"fullDescription", text}, {"help", text}});
    }
    const Json driver = {{"name", "lockcheck"}, {"version", LOCKCHECK_VERSION}, {"rules", rules}};
    return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
            {"version", "2.1.0"},
            {"runs", Json::array({{{"tool", {{"driver", driver}}}, {"results", results_}}})}};
  }

 private:
  Json& add_result(const Term& rule, const char* level, const std::string& text, const Json& at) {
    rules_.emplace(rule.name, rule.meaning);
    results_.push_back({{"ruleId", rule.name},
                        {"level", level},
                        {"message", message(text)},
                        {"locations", Json::array({at})}});
    return results_.back();
  }

  void add_violation(const Entry& entry, const Result& result, const Trace& trace) {
    const std::vector<Term> properties = properties_of(*result.scenario.model);
    const auto declared = std::ranges::find(properties, trace.violation.kind, &Term::name);
    const bool expected = result.status == Status::as_expected;
    Locations locations(result.scenario);
    Json& added = add_result(
        declared != properties.end() ? *declared : Term{trace.violation.kind, {}},
        expected ? "note" : "error",
        fmt::format("{}: {}: {}", title_of(entry), expected ? "as expected" : complaint_of(entry),
                    trace.violation.message),
        locations.of(trace.violation.at));
    if (!trace.steps.empty()) added["codeFlows"] = code_flows(locations, trace);
  }

  std::map<std::string, std::string> rules_;
  Json results_ = Json::array();
};

}  // namespace

std::string results_as_sarif(std::span<const Entry> entries) {
  Log log;
  for (const Entry& entry : entries) log.add(entry);
  return json_text(log.json());
}

}  // namespace lockcheck
