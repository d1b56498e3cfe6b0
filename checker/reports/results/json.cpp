// Results, sweeps, barrier studies and models as JSON. schemas/ describes the first.
#include "traces/json.h"

#include "questions/code_run_json.h"
#include "reports/results/report.h"
#include "reports/results/wording.h"
#include "support/json_text.h"

namespace lockcheck {
namespace {

using Json = nlohmann::ordered_json;

Json document(const char* format) { return {{"format", format}, {"version", 1}}; }

Json value_json(const ParameterValue& value) {
  return std::visit([](const auto& each) { return Json(each); }, value);
}

Json params_json(const Parameters& params) {
  Json json = Json::object();
  for (const auto& [name, value] : params.entries()) json[name] = value_json(value);
  return json;
}

Json names_json(const std::vector<MemoryModel>& memory_models) {
  Json names = Json::array();
  for (const MemoryModel each : memory_models) names.push_back(name_of(each));
  return names;
}

Json stats_json(const Result& result) {
  return {{"states", result.stats.states},         {"transitions", result.stats.transitions},
          {"executions", result.stats.executions}, {"seconds", result.seconds},
          {"peak_bytes", result.stats.peak_bytes}, {"resumed", result.stats.resumed}};
}

Json growth_json(const Growth& growth) {
  const auto listed = [](const std::vector<Multiplier>& all) {
    Json list = Json::array();
    for (const Multiplier& each : all) {
      list.push_back({{"name", each.name}, {"values", each.values}, {"note", each.note}});
    }
    return list;
  };
  return {{"sampled", growth.sampled},
          {"threads", listed(growth.threads)},
          {"objects", listed(growth.objects)},
          {"values", growth.values},
          {"memories", growth.memories}};
}

Json load_buffering_json(const std::optional<LoadBufferingRace>& race) {
  if (!race) return {{"race", false}};
  const auto access = [](const LoadBufferingRace::Access& each) {
    return Json{{"thread", each.thread}, {"file", each.file}, {"line", each.line}};
  };
  return {{"race", true},
          {"object", race->object},
          {"load", access(race->load)},
          {"store", access(race->store)}};
}

// The keys that say what a search found.
void add_verdict(const Result& result, Json& json) {
  json["engine"] = engine_word(result.engine);
  json["verdict"] = verdict_word(result.verdict);
  if (!result.incomplete.empty()) json["reason"] = result.incomplete;
  if (result.trace) {
    json["violation"] = {{"kind", result.trace->violation.kind},
                         {"message", result.trace->violation.message}};
    if (const auto& happens_on = result.trace->violation.happens_on)
      json["violation"]["happens_on"] = names_json(*happens_on);
  }
  json["kinds"] = result.kinds;
  if (result.restarts > 0) json["restarts"] = result.restarts;
  json["stats"] = stats_json(result);
  json["warnings"] = Json::array();
  for (const Warning& warning : result.warnings) json["warnings"].push_back(warning.text);
  json["attempts"] = Json::array();
  for (const auto& [attempt, why] : result.attempts) {
    json["attempts"].push_back({{"engine", engine_word(attempt.engine)},
                                {"memory_model", name_of(attempt.memory_model)},
                                {"method", method_of(attempt)},
                                {"why", why}});
  }
  for (const RankStats& rank : result.stats.ranks) {
    json["ranks"].push_back({{"states", rank.states},
                             {"peak_bytes", rank.peak_bytes},
                             {"messages_sent", rank.messages_sent},
                             {"bytes_sent", rank.bytes_sent}});
  }
  if (result.growth) json["growth"] = growth_json(*result.growth);
  json["reached"] = result.coverage.reached;
  json["measures"] = result.coverage.greatest;
}

void add_trace(const Result& result, Json& json) {
  if (!result.trace_file.empty()) json["trace_file"] = result.trace_file;
  if (result.trace) json["trace"] = trace_to_json(*result.trace);
}

Json result_json(const Result& result) {
  Json json = {{"scenario", result.scenario.file},
               {"description", result.scenario.description},
               {"model", result.scenario.model->name},
               {"params", params_json(result.params)},
               {"memory_model", name_of(result.memory_model)},
               {"expect", result.scenario.expect},
               {"as_expected", result.status == Status::as_expected},
               {"surprises", result.surprises}};
  add_verdict(result, json);
  json["assumes"] = result.assumes;
  if (result.looked_for_load_buffering) {
    json["load_buffering"] = load_buffering_json(result.load_buffering);
  }
  if (result.code_run) json["coverage"] = code_run_to_json(*result.code_run);
  add_trace(result, json);
  return json;
}

Json error_json(const Error& error) {
  Json json = {{"scenario", error.file},
               {"cause", error.status == Status::broken ? "broken" : "bad-input"},
               {"message", error.problem}};
  if (error.place.line > 0) json["line"] = error.place.line;
  if (error.place.column > 0) json["column"] = error.place.column;
  if (error.memory_model) json["memory_model"] = name_of(*error.memory_model);
  return json;
}

Json row_json(const SweepRow& row, bool with_least) {
  const auto* result = std::get_if<Result>(&row.entry);
  Json json = {{"params", params_json(result != nullptr ? result->params : row.varied)},
               {"memory_model", name_of(row.memory_model)}};
  if (with_least) json["least"] = row.least ? Json(*row.least) : Json();
  if (row.least) json["kinds_below"] = row.kinds_below;
  if (result != nullptr) {
    add_verdict(*result, json);
  } else {
    json["verdict"] = "error";
    json["reason"] = std::get<Error>(row.entry).problem;
  }
  return json;
}

Json call_site_json(const CallSite& site) {
  return {{"file", site.file},
          {"line", site.line},
          {"column", site.column},
          {"functions", site.functions},
          {"written", describe_as_written(site)}};
}

Json site_json(const SiteFinding& finding) {
  const CallSite& site = finding.site;
  Json json = call_site_json(site);
  json["finding"] = need_word(finding.need());
  json["needed_under"] = names_json(finding.needed_under());
  json["weakest"] = Json::array();
  json["trials"] = Json::array();
  if (finding.result_is_used) json["result_is_used"] = true;
  for (const Trial& trial : finding.trials) {
    const std::string form = describe_form(site, trial.form);
    if (trial.result.status == Status::as_expected) json["weakest"].push_back(form);
    Json tried = {{"form", form},
                  {"fails_under", names_json(trial.fails_under)},
                  {"surprises", trial.result.surprises}};
    add_verdict(trial.result, tried);
    if (&trial == finding.telling_failure()) add_trace(trial.result, tried);
    json["trials"].push_back(std::move(tried));
  }
  return json;
}

Json parameter_json(const Parameter& parameter, const Parameters& defaults) {
  Json json = {{"name", parameter.name}, {"default", value_json(*defaults.find(parameter.name))}};
  if (!parameter.default_rule.empty()) json["default_rule"] = parameter.default_rule;
  if (std::holds_alternative<int>(parameter.fallback)) {
    json["least"] = parameter.least;
    json["most"] = parameter.most;
  }
  if (!parameter.choices.empty()) json["choices"] = parameter.choices;
  json["meaning"] = parameter.help;
  return json;
}

Json terms_json(const std::vector<Term>& terms) {
  Json json = Json::array();
  for (const Term& term : terms) json.push_back({{"name", term.name}, {"meaning", term.meaning}});
  return json;
}

Json model_json(const Model& model) {
  const Parameters defaults = resolve_parameters(model.parameters, {});
  Json parameters = Json::array();
  for (const Parameter& each : model.parameters)
    parameters.push_back(parameter_json(each, defaults));
  return {{"name", model.name},
          {"summary", model.summary},
          {"parameters", std::move(parameters)},
          {"properties", terms_json(properties_of(model))},
          {"paths", terms_json(model.paths)},
          {"measures", terms_json(model.measures)}};
}

}  // namespace

std::string results_as_json(std::span<const Entry> entries) {
  Json json = document("lockcheck-result");
  json["results"] = Json::array();
  json["errors"] = Json::array();
  for (const Entry& entry : entries) {
    if (const auto* result = std::get_if<Result>(&entry)) {
      json["results"].push_back(result_json(*result));
    } else {
      json["errors"].push_back(error_json(std::get<Error>(entry)));
    }
  }
  return json_text(json);
}

Json entry_as_json(const Entry& entry) {
  const auto* result = std::get_if<Result>(&entry);
  return result != nullptr ? result_json(*result) : error_json(std::get<Error>(entry));
}

std::string sweep_as_json(const Sweep& sweep) {
  Json json = document("lockcheck-sweep");
  json["scenario"] = sweep.scenario.file;
  json["model"] = sweep.scenario.model->name;
  json["varied"] = Json::array();
  for (const Axis& axis : sweep.plan.axes) json["varied"].push_back(axis.name);
  if (sweep.plan.least) json["least_of"] = sweep.plan.least->name;
  json["rows"] = Json::array();
  for (const SweepRow& row : sweep.rows) {
    json["rows"].push_back(row_json(row, sweep.plan.least.has_value()));
  }
  return json_text(json);
}

std::string barriers_as_json(const BarrierStudy& study) {
  Json json = document("lockcheck-barriers");
  json["as_written"] = result_json(study.as_written);
  json["fails_already"] = names_json(study.fails_already);
  json["sites"] = Json::array();
  for (const SiteFinding& finding : study.sites) json["sites"].push_back(site_json(finding));
  json["together"] = study.together ? result_json(*study.together) : Json();
  if (study.interrupted) {
    json["unsettled"] = Json::array();
    for (const CallSite& site : study.unsettled) json["unsettled"].push_back(call_site_json(site));
  }
  return json_text(json);
}

std::string models_as_json(std::span<const ModelRef> models) {
  Json json = document("lockcheck-models");
  json["models"] = Json::array();
  for (const ModelRef& model : models) json["models"].push_back(model_json(*model));
  return json_text(json);
}

}  // namespace lockcheck
