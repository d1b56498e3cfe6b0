#include "questions/review/findings.h"

#include <algorithm>

#include "questions/check.h"
#include "questions/code_run_json.h"
#include "questions/scenario/names.h"
#include "support/names.h"
#include "traces/json.h"
#include "verdict/caveats.h"

namespace lockcheck::review {
namespace {

using Json = nlohmann::ordered_json;

ParameterValue value_from(const Json& json) {
  if (json.is_string()) return json.get<std::string>();
  return json.is_boolean() ? ParameterValue(json.get<bool>()) : ParameterValue(json.get<int>());
}

Scenario scenario_from(const Json& json, const Job& job) {
  Scenario scenario;
  scenario.file = job.name;
  scenario.description = json.at("description");
  scenario.model = std::make_shared<const Model>(
      Model{.name = json.at("model"), .file = job.harness, .is_real_code = true});
  std::vector<std::string> given;
  for (const ScenarioFile::Setting& each : job.file.params) given.push_back(each.name.text);
  for (const auto& [name, value] : json.at("params").items()) {
    if (find_name(name, given)) scenario.params.set(name, value_from(value));
  }
  return scenario;
}

Result result_from(const Json& json, const Job& job, MemoryModel memory_model) {
  Result result;
  result.scenario = scenario_from(json, job);
  for (const auto& [name, value] : json.at("params").items())
    result.params.set(name, value_from(value));
  result.memory_model = memory_model;
  result.engine = static_cast<Engine>(
      std::ranges::find(kEngineNames, json.at("engine").get<std::string>()) - kEngineNames.begin());
  result.incomplete = json.value("reason", "");
  json.at("kinds").get_to(result.kinds);
  json.at("surprises").get_to(result.surprises);
  json.at("assumes").get_to(result.assumes);
  json.at("reached").get_to(result.coverage.reached);
  json.at("measures").get_to(result.coverage.greatest);
  result.verdict = json.at("verdict") == "verified" ? Verdict::verified
                   : result.kinds.empty()           ? Verdict::incomplete
                                                    : Verdict::violation;
  result.status = json.at("as_expected")     ? Status::as_expected
                  : result.surprises.empty() ? Status::incomplete
                                             : Status::unexpected;
  const Json& stats = json.at("stats");
  result.seconds = stats.at("seconds");
  result.stats.states = stats.at("states");
  result.stats.transitions = stats.at("transitions");
  result.stats.executions = stats.at("executions");
  result.stats.peak_bytes = stats.at("peak_bytes");
  for (const std::string text : json.at("warnings")) {
    const bool never_ran = text.find(kCheckNeverRan) != std::string::npos;
    result.warnings.push_back(
        {never_ran ? Warning::Kind::check_never_ran : Warning::Kind::reduction_given_up, text});
  }
  if (json.contains("trace")) result.trace = read_trace(json.at("trace").dump());
  return result;
}

Entry entry_from(const Json& report, const Job& job, MemoryModel memory_model,
                 const std::string& errors) {
  const std::string name(name_of(memory_model));
  Error error{Status::broken, job.name, {}, "its check ended with no result", memory_model, errors};
  if (!report.is_object()) return error;
  for (const Json& each : report.at("results")) {
    if (each.at("memory_model") == name) return result_from(each, job, memory_model);
  }
  for (const Json& each : report.at("errors")) {
    if (each.value("memory_model", name) != name) continue;
    error.problem = each.at("message");
    if (each.at("cause") != "broken") error.status = Status::bad_input;
  }
  return error;
}

}  // namespace

bool Findings::are_whole() const {
  return std::ranges::all_of(entries, [](const Entry& entry) {
    const auto* result = std::get_if<Result>(&entry);
    return result != nullptr && result->incomplete.empty();
  });
}

double Findings::seconds() const {
  double sum = 0;
  for (const Entry& entry : entries) {
    if (const auto* result = std::get_if<Result>(&entry)) sum += result->seconds;
  }
  return sum;
}

std::string condensed(const std::string& report, const std::string& generated_folder) {
  Json json = Json::parse(report, nullptr, false);
  if (!json.is_object()) return {};
  CodeRun all;
  for (Json& result : json.at("results")) {
    if (result.contains("coverage")) all.add(code_run_from_json(result.at("coverage")));
    result.erase("coverage");
  }
  for (const std::string& input : std::exchange(all.inputs, {})) {
    all.inputs.insert(input.starts_with(generated_folder + "/")
                          ? std::string(kGenerated) + input.substr(generated_folder.size() + 1)
                      : input.starts_with('/')
                          ? input
                          : std::filesystem::path(input).lexically_normal().string());
  }
  json["coverage"] = code_run_to_json(all);
  return json.dump();
}

Findings read_findings(const std::string& condensed, const Job& job, const std::string& errors) {
  const Json report = Json::parse(condensed, nullptr, false);
  Findings findings;
  for (const MemoryModel each : job.memory_models)
    findings.entries.push_back(entry_from(report, job, each, errors));
  if (report.is_object()) findings.code_run = code_run_from_json(report.at("coverage"));
  return findings;
}

}  // namespace lockcheck::review
