#include "questions/scenario/scenario_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>
#include <string_view>

#include "questions/scenario/names.h"
#include "support/files.h"
#include "support/json_document.h"
#include "support/unicode.h"

namespace lockcheck {
namespace {

class ScenarioReader {
  using Type = JsonValue::Type;
  using Word = ScenarioFile::Word;

 public:
  explicit ScenarioReader(ScenarioFile& file) : file_(file) {}

  void read(const JsonValue& root) {
    const std::vector<std::string> keys = {
        "$schema",      "description", "load",       "model",           "params",
        "memory_model", "expect",      "must_reach", "expect_measures", "needs"};
    refuse_other_files(root);
    std::map<std::string, std::size_t> given;
    for (const JsonValue& item : members(root, "a scenario")) {
      const std::string key = file_.look_up(
          {item.key, item.key_offset},
          [&](std::string_view typed) { return keys[index_named(typed, keys, "key")]; });
      if (const auto [first, is_new] = given.emplace(key, item.key_offset); !is_new) {
        file_.fail_as_duplicate(key, item.key_offset, first->second);
      }
      read_key(key, item);
    }
    // A harness in C is one model.
    if (!given.contains("model") && !(file_.load && file_.load->text.ends_with(".c"))) {
      file_.fail(root.offset, "a scenario needs a \"model\"; `lockcheck models` lists them");
    }
  }

 private:
  void read_key(const std::string& key, const JsonValue& value) {
    if (key == "description") file_.description = word(value, key).text;
    if (key == "load") file_.load = word(value, key);
    if (key == "needs") file_.needs = word(value, key);
    if (key == "model") file_.model = word(value, key);
    if (key == "params") file_.params = settings(value, key);
    if (key == "memory_model") read_memory_models(value);
    if (key == "expect" && value.type == Type::object) file_.expect_under = settings(value, key);
    if (key == "expect" && value.type != Type::object) file_.expect = word(value, key);
    if (key == "must_reach") file_.must_reach = words(value, "a path label");
    if (key == "expect_measures") file_.expect_measures = settings(value, key);
  }

  void read_memory_models(const JsonValue& value) {
    std::vector<MemoryModel>& models = file_.memory_models = {};
    for (const Word& each : words(value, "a memory model")) {
      for (const MemoryModel model : file_.look_up(each, memory_models_named)) {
        if (std::ranges::count(models, model) == 0) models.push_back(model);
      }
    }
    if (models.empty()) {
      file_.fail(value.offset, "memory_model is an empty list, so nothing would be checked");
    }
  }

  void refuse_other_files(const JsonValue& root) const {
    for (const JsonValue& item : root.items) {
      if (item.key == "format" && item.text == "lockcheck-trace") {
        file_.fail(item.offset,
                   "this is a trace, not a scenario; use `lockcheck replay` or `show`");
      }
    }
  }

  static std::string_view described(const JsonValue& value) {
    if (value.type == Type::list) return "a list";
    if (value.type == Type::object) return "an object";
    return value.type == Type::string ? "a string" : std::string_view(value.text);
  }

  // A string, a number, true or false.
  [[nodiscard]] Word word(const JsonValue& value, std::string_view what) const {
    if (value.type == Type::null || value.type == Type::list || value.type == Type::object) {
      file_.fail(value.offset, fmt::format("{} must be one value, not {}", what, described(value)));
    }
    return {value.text, value.offset};
  }

  // One value stands for a list of one.
  [[nodiscard]] std::vector<Word> words(const JsonValue& value, std::string_view what) const {
    const std::span<const JsonValue> alone(&value, 1);
    std::vector<Word> found;
    for (const JsonValue& item : value.type == Type::list ? std::span(value.items) : alone) {
      found.push_back(word(item, what));
    }
    return found;
  }

  [[nodiscard]] const std::vector<JsonValue>& members(const JsonValue& object,
                                                      std::string_view what) const {
    if (object.type != Type::object) {
      file_.fail(object.offset,
                 fmt::format("{} must be an object, not {}", what, described(object)));
    }
    return object.items;
  }

  [[nodiscard]] std::vector<ScenarioFile::Setting> settings(const JsonValue& object,
                                                            std::string_view what) const {
    std::vector<ScenarioFile::Setting> found;
    for (const JsonValue& item : members(object, what)) {
      found.push_back(
          {{item.key, item.key_offset}, word(item, item.key.substr(0, kLongestQuoted))});
    }
    return found;
  }

  ScenarioFile& file_;
};

}  // namespace

Place ScenarioFile::place_of(std::size_t offset) const { return place_in(text, offset); }

void ScenarioFile::fail(std::size_t offset, const std::string& problem) const {
  throw InputError(path, place_of(offset), problem);
}

void ScenarioFile::fail_as_duplicate(const std::string& name, std::size_t offset,
                                     std::size_t first) const {
  fail(offset,
       fmt::format("duplicate key \"{}\"; it is also on line {}", name, place_of(first).line));
}

ScenarioFile read_scenario_file(const std::string& path) {
  return parse_scenario_file(read_text_file(path, kMaxScenarioBytes), path);
}

ScenarioFile parse_scenario_file(std::string text, std::string path) {
  ScenarioFile file;
  file.text = std::move(text);
  file.path = std::move(path);
  ScenarioReader(file).read(parse_document(file.text, file.path));
  return file;
}

}  // namespace lockcheck
