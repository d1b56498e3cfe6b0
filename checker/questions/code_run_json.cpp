#include "questions/code_run_json.h"

#include <array>

namespace lockcheck {
namespace {

constexpr std::array<std::pair<const char*, std::set<std::string> CodeRun::*>, 5> kNameLists = {
    {{"units", &CodeRun::units},
     {"inputs", &CodeRun::inputs},
     {"types", &CodeRun::types},
     {"shared_names", &CodeRun::shared_names},
     {"replaced", &CodeRun::replaced}}};

}  // namespace

nlohmann::ordered_json code_run_to_json(const CodeRun& run) {
  nlohmann::ordered_json json = {{"lines", nlohmann::ordered_json::object()}};
  for (const auto& [file, lines] : run.lines) {
    auto& rows = json["lines"][file];
    for (const auto& [line, parts] : lines)
      rows.push_back({line.first, line.second, parts.beside_others, parts.alone});
  }
  for (const auto& [key, names] : kNameLists) json[key] = run.*names;
  return json;
}

CodeRun code_run_from_json(const nlohmann::ordered_json& json) {
  CodeRun run;
  for (const auto& [file, rows] : json.at("lines").items()) {
    auto& lines = run.lines[file];
    for (const auto& row : rows) lines[{row.at(0), row.at(1)}] = {row.at(2), row.at(3)};
  }
  for (const auto& [key, names] : kNameLists) json.at(key).get_to(run.*names);
  return run;
}

}  // namespace lockcheck
