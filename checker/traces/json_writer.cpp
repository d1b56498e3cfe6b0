#include <algorithm>
#include <nlohmann/json.hpp>

#include "traces/json.h"
#include "traces/words.h"

namespace lockcheck {
namespace {

using Json = nlohmann::ordered_json;
using trace::name_in;

std::string compact(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class T>
void put(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

void put_place(Json& object, const SourceLine& at) {
  object["file"] = at.file;
  object["line"] = at.line;
}

Json lock_json(const HeldLock& held) {
  return {{"lock", held.lock}, {"mode", name_in(trace::kLockModeNames, held.exclusive)}};
}

void put_operation(Json& object, const Trace& trace, const TraceOperation& operation) {
  object["op"] = name_in(trace::kOpNames, operation.op);
  object["action"] = operation.action;
  object["object"] = operation.object ? Json(trace.objects[*operation.object].name) : Json();
}

void put_context(Json& object, const TraceOperation& operation) {
  object["stack"] = operation.stack;
  if (operation.entered > 0) object["entered"] = operation.entered;
  for (const SourceLine& at : operation.called_at)
    put_place(object["called_at"].emplace_back(), at);
  put_place(object, operation.at);
  Json& locks = object["locks"] = Json::array();
  for (const HeldLock& held : operation.locks) locks.push_back(lock_json(held));
  if (!operation.remarks.empty()) object["remarks"] = operation.remarks;
}

Json scenario_json(const Trace& trace) {
  const TraceScenario& scenario = trace.scenario;
  Json object;
  if (!scenario.description.empty()) object["description"] = scenario.description;
  put(object, "load", scenario.load);
  object["model"] = scenario.model;
  Json params = Json::object();
  for (const auto& [name, value] : scenario.params.entries()) {
    params[name] = std::visit([](const auto& each) { return Json(each); }, value);
  }
  object["params"] = std::move(params);
  object["memory_model"] = name_of(scenario.memory_model);
  object["expect"] = trace.violation.kind;
  return object;
}

Json violation_json(const Trace& trace) {
  const TraceViolation& violation = trace.violation;
  Json object{{"kind", violation.kind}, {"message", violation.message}};
  put_place(object, violation.at);
  if (violation.thread) object["thread"] = trace.threads[*violation.thread];
  if (!violation.steps.empty()) object["steps"] = violation.steps;
  put(object, "cycle_start", violation.cycle_start);
  if (violation.happens_on) {
    Json& names = object["happens_on"] = Json::array();
    for (const MemoryModel each : *violation.happens_on) names.push_back(name_of(each));
  }
  return object;
}

Json cause_json(const Trace& trace) {
  const auto& [point, no_run_passes, barriers] = trace.cause;
  Json object = Json::object();
  if (point) {
    object["step"] = point->step;
    object["changed_reads"] = point->changed_reads;
  }
  if (point && point->rival) {
    const RivalAccess& rival = *point->rival;
    Json& other = object["rival"] = {{"thread", trace.threads[rival.thread]},
                                     {"action", rival.action},
                                     {"function", rival.function}};
    put_place(other, rival.at);
    put(other, "step", rival.step);
  }
  if (no_run_passes) object["no_run_passes"] = true;
  if (!barriers) return object;
  Json& cures = object["barriers"] = Json::array();
  for (const std::vector<MissingBarrier>& cure : *barriers) {
    Json& gaps = cures.emplace_back(Json::array());
    for (const auto [after, before] : cure) gaps.push_back({{"after", after}, {"before", before}});
  }
  return object;
}

Json weakened_json(const WeakenedSite& site) {
  Json object;
  put_place(object, site.at);
  object.update({{"column", site.column},
                 {"has_access", site.has_access},
                 {"has_fence", site.has_fence},
                 {"order", name_in(trace::kOrderNames, site.order)},
                 {"store", site.store}});
  return object;
}

Json step_json(const Trace& trace, StepNumber number) {
  const TraceStep& step = trace.step(number);
  Json object{{"step", number}, {"thread", trace.threads[step.thread]}};
  put_operation(object, trace, step);
  if (step.order) object["order"] = name_in(trace::kOrderNames, *step.order);
  put(object, "read", step.read);
  put(object, "expected", step.expected);
  put(object, "written", step.written);
  if (step.read) {
    object["reads_from"] = step.reads_from;
    object["stale"] = step.missed.has_value();
    put(object, "missed", step.missed);
    if (step.buffered) object["buffered"] = true;
  }
  if (step.op == OpKind::choose) {
    object["choice"] = step.choice;
    object["choices"] = step.choices;
  }
  for (const Value result : step.passes) object["passes"].push_back(std::to_string(result));
  put(object, "passed", step.passed);
  put_context(object, step);
  return object;
}

Json end_json(const Trace& trace, const ThreadEnd& end) {
  Json object{{"thread", trace.threads[end.thread]},
              {"status", name_in(trace::kStatusNames, end.status)}};
  put_operation(object, trace, end);
  if (end.wants) object["wants"] = lock_json(*end.wants);
  for (const std::size_t holder : end.holders) object["holders"].push_back(trace.threads[holder]);
  put_context(object, end);
  return object;
}

Json object_json(const TraceObject& shared) {
  Json object{{"name", shared.name},
              {"kind", name_in(trace::kObjectKindNames, shared.kind)},
              {"initial", shared.initial},
              {"value", shared.last}};
  if (!shared.stands_for.empty()) object["stands_for"] = shared.stands_for;
  if (!std::ranges::is_sorted(shared.writes)) object["write_order"] = shared.writes;
  return object;
}

Json parts_json(const Trace& trace) {
  Json rows = Json::array();
  for (const TraceObject& object : trace.objects) {
    for (const auto& [value, parts] : object.parts) {
      Json list = Json::array();
      for (const ValuePart& part : parts) {
        Json& item = list.emplace_back(Json{{"name", part.name}});
        put(item, "value", part.value);
        if (part.text != part.name) item["text"] = part.text;
      }
      rows.push_back({{"object", object.name}, {"value", value}, {"parts", std::move(list)}});
    }
  }
  return rows;
}

// Objects are opened down to `depth`, and a list of objects has one on each line.
void lay_out(const Json& value, std::size_t depth, const std::string& indent, std::string& out) {
  const bool rows = value.is_array() && !value.empty() && value.front().is_object();
  if (!rows && (!value.is_object() || value.empty() || depth == 0)) {
    out += compact(value);
    return;
  }
  const char* separator = rows ? "[\n" : "{\n";
  for (const auto& item : value.items()) {
    out += std::exchange(separator, ",\n") + indent + "  ";
    if (!rows) out += compact(item.key()) + ": ";
    lay_out(item.value(), rows ? 0 : depth - 1, indent + "  ", out);
  }
  out += "\n" + indent + (rows ? "]" : "}");
}

}  // namespace

Json trace_to_json(const Trace& trace) {
  Json steps = Json::array();
  for (StepNumber number = 1; number <= trace.steps.size(); ++number) {
    steps.push_back(step_json(trace, number));
  }
  Json objects = Json::array();
  for (const TraceObject& object : trace.objects) objects.push_back(object_json(object));
  Json ends = Json::array();
  for (const ThreadEnd& end : trace.ends) ends.push_back(end_json(trace, end));
  Json source = Json::object();
  for (const auto& [at, text] : trace.source_text) source[at.file][std::to_string(at.line)] = text;

  Json file{{"format", kTraceFormat},
            {"version", kTraceVersion},
            {"scenario", scenario_json(trace)},
            {"violation", violation_json(trace)},
            {"cause", cause_json(trace)},
            {"source", std::move(source)},
            {"steps", std::move(steps)},
            {"parts", parts_json(trace)},
            {"final", {{"objects", std::move(objects)}, {"threads", std::move(ends)}}}};
  for (const WeakenedSite& site : trace.weakened) file["weakened"].push_back(weakened_json(site));
  return file;
}

std::string write_trace(const Trace& trace) {
  std::string out;
  lay_out(trace_to_json(trace), 2, "", out);
  return out + "\n";
}

std::string json_string(std::string_view text) { return compact(text); }

}  // namespace lockcheck
