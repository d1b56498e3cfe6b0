// Keys that this version does not know are skipped, so that later ones can add some.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>

#include "support/unicode.h"
#include "traces/json.h"
#include "traces/words.h"

namespace lockcheck {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kDeepestNesting = 32;
constexpr std::size_t kMostKeys = 10'000;  // in one object
constexpr std::size_t kLargestNumber = std::numeric_limits<std::int32_t>::max();

// A value, and where it is in the file.
class Field {
 public:
  Field(const Json& value, std::string path) : value_(&value), path_(std::move(path)) {}

  void expect(bool holds, std::string_view rule) const {
    if (holds) return;
    throw TraceError(ascii(fmt::format("{} {}", path_.empty() ? "a trace" : path_, rule)));
  }

  [[nodiscard]] std::optional<Field> find(const std::string& key) const {
    expect(value_->is_object(), "must be an object");
    const auto found = value_->find(key);
    if (found == value_->end() || found->is_null()) return std::nullopt;
    return member(key, *found);
  }
  Field operator[](const std::string& key) const {
    const std::optional<Field> found = find(key);
    expect(found.has_value(), fmt::format("must have \"{}\"", key));
    return found.value_or(*this);
  }

  [[nodiscard]] std::vector<Field> items() const {
    expect(value_->is_array(), "must be a list");
    std::vector<Field> fields;
    for (const Json& item : *value_) {
      fields.emplace_back(item, fmt::format("{}[{}]", path_, fields.size()));
    }
    return fields;
  }
  [[nodiscard]] std::vector<Field> items_of(const std::string& key) const {
    const std::optional<Field> found = find(key);
    return found ? found->items() : std::vector<Field>{};
  }
  [[nodiscard]] std::vector<std::pair<std::string, Field>> members_of(
      const std::string& key) const {
    std::vector<std::pair<std::string, Field>> fields;
    const std::optional<Field> found = find(key);
    if (!found) return fields;
    found->expect(found->value_->is_object(), "must be an object");
    for (const auto& item : found->value_->items()) {
      fields.emplace_back(item.key(), found->member(item.key(), item.value()));
    }
    return fields;
  }

  [[nodiscard]] std::string text() const {
    expect(value_->is_string(), "must be a string");
    return value_->get<std::string>();
  }
  [[nodiscard]] std::optional<std::string> text_of(const std::string& key) const {
    const std::optional<Field> found = find(key);
    return found ? std::optional(found->text()) : std::nullopt;
  }
  [[nodiscard]] bool flag_of(const std::string& key) const {
    const std::optional<Field> found = find(key);
    if (found) found->expect(found->value_->is_boolean(), "must be true or false");
    return found && found->value_->get<bool>();
  }
  [[nodiscard]] std::uint32_t number(std::size_t least, std::size_t most = kLargestNumber) const {
    if (!value_->is_number_unsigned() || value_->get<std::uint64_t>() < least ||
        value_->get<std::uint64_t>() > most) {
      expect(false, fmt::format("must be a whole number from {} to {}", least, most));
    }
    return value_->get<std::uint32_t>();
  }
  template <class Enum, std::size_t Size>
  [[nodiscard]] Enum one_of(const std::array<std::string_view, Size>& names) const {
    const auto found = std::ranges::find(names, text());
    if (found == names.end())
      expect(false, fmt::format("must be one of {}", fmt::join(names, ", ")));
    return static_cast<Enum>(found - names.begin());
  }
  [[nodiscard]] ParameterValue parameter() const {
    if (value_->is_boolean()) return value_->get<bool>();
    if (value_->is_string()) return text();
    expect(value_->is_number_integer() && std::abs(value_->get<double>()) <= kLargestNumber,
           "must be a whole number, a string, true or false");
    return value_->get<int>();
  }

 private:
  [[nodiscard]] Field member(const std::string& key, const Json& value) const {
    return {value, path_.empty() ? key : path_ + "." + key};
  }

  const Json* value_;
  std::string path_;
};

// The threads or the objects of a trace.
class Names {
 public:
  explicit Names(std::string list) : rule_("must be a name in " + std::move(list)) {}

  std::string add(const Field& name) {
    name.expect(indices_.try_emplace(name.text(), indices_.size()).second, "is there twice");
    return name.text();
  }
  std::size_t operator[](const Field& name) const {
    const auto found = indices_.find(name.text());
    name.expect(found != indices_.end(), rule_);
    return found->second;
  }

 private:
  std::string rule_;
  std::map<std::string, std::size_t> indices_;
};

SourceLine read_place(const Field& field) {
  return {field["file"].text(), field["line"].number(0)};
}

HeldLock read_lock(const Field& field) {
  return {field["lock"].text(), field["mode"].one_of<bool>(trace::kLockModeNames)};
}

Value read_value(const Field& field) {
  const std::string text = field.text();
  Value value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  field.expect(parsed.ec == std::errc{} && *parsed.ptr == '\0', "must be a whole number");
  return value;
}

WeakenedSite read_weakened(const Field& field) {
  return {read_place(field),
          field["column"].number(0),
          field.flag_of("has_access"),
          field.flag_of("has_fence"),
          field["order"].one_of<Order>(trace::kOrderNames),
          field.flag_of("store")};
}

TraceScenario read_scenario(const Field& field) {
  TraceScenario scenario{
      .description = field.text_of("description").value_or(""),
      .model = field["model"].text(),
      .memory_model = field["memory_model"].one_of<MemoryModel>(kMemoryModelNames),
      .load = field.text_of("load")};
  for (const auto& [name, value] : field.members_of("params")) {
    scenario.params.set(name, value.parameter());
  }
  return scenario;
}

class Reader {
 public:
  Trace read(const Field& root) && {
    trace_.scenario = read_scenario(root["scenario"]);
    const Field ends = root["final"]["threads"];
    const std::vector<Field> objects = root["final"]["objects"].items();
    for (const Field& end : ends.items()) trace_.threads.push_back(threads_.add(end["thread"]));
    ends.expect(!trace_.threads.empty() && trace_.threads.size() <= kMaxThreads,
                fmt::format("must list 1 to {} threads", kMaxThreads));
    depths_.resize(trace_.threads.size());
    for (const Field& object : objects) read_object(object);
    for (const Field& step : root["steps"].items()) read_step(step);
    for (const Field& step : root["steps"].items()) {
      const StepNumber number = step["step"].number(1);
      if (const auto passed = step.find("passed"))
        trace_.steps[number - 1].passed = passed->number(number + 1, trace_.steps.size());
    }
    for (const Field& end : ends.items()) read_end(end);
    for (const Field& object : objects) read_write_order(object);
    read_violation(root["violation"]);
    if (const auto cause = root.find("cause")) read_cause(*cause);
    for (const Field& site : root.items_of("weakened"))
      trace_.weakened.push_back(read_weakened(site));
    read_source(root);
    if (const auto rows = root.find("parts")) {
      for (const Field& row : rows->items()) read_parts(row);
    } else {
      infer_parts();
    }
    return std::move(trace_);
  }

 private:
  void read_object(const Field& field) {
    trace_.objects.push_back({objects_.add(field["name"]),
                              field["kind"].one_of<ObjectKind>(trace::kObjectKindNames),
                              field["initial"].text(),
                              field["value"].text(),
                              {}});
    trace_.objects.back().stands_for = field.text_of("stands_for").value_or("");
  }

  void read_operation(const Field& field, TraceOperation& operation) {
    operation.thread = threads_[field["thread"]];
    operation.op = field["op"].one_of<OpKind>(trace::kOpNames);
    operation.action = field["action"].text();
    if (Op{.kind = operation.op}.accesses()) operation.object = objects_[field["object"]];
    for (const Field& call : field["stack"].items()) operation.stack.push_back(call.text());
    const std::size_t depth = operation.stack.size();
    const std::size_t before = std::exchange(depths_[operation.thread], depth);
    if (depth > before || field.find("entered")) {
      operation.entered = field["entered"].number(depth - std::min(before, depth), depth);
    }
    if (const auto calls = field.find("called_at")) {
      for (const Field& call : calls->items()) operation.called_at.push_back(read_place(call));
      calls->expect(operation.called_at.size() == operation.entered,
                    "must have a place for each call that was entered");
    }
    operation.at = read_place(field);
    for (const Field& lock : field["locks"].items()) operation.locks.push_back(read_lock(lock));
    for (const Field& remark : field.items_of("remarks"))
      operation.remarks.push_back(remark.text());
  }

  [[nodiscard]] StepNumber earlier_write(const Field& field, const TraceStep& step,
                                         StepNumber least) const {
    const StepNumber write = field.number(least, trace_.steps.size());
    field.expect(
        write == 0 || (trace_.step(write).written && trace_.step(write).object == step.object),
        "must be a step that writes the same object");
    return write;
  }

  void read_step(const Field& field) {
    const StepNumber number = trace_.steps.size() + 1;
    field["step"].expect(field["step"].number(1) == number, fmt::format("must be {}", number));
    TraceStep step;
    read_operation(field, step);
    const Op op{.kind = step.op};
    field["op"].expect(!op.ended(), "cannot be a step");
    if (op.accesses() || op.kind == OpKind::fence) {
      step.order = field["order"].one_of<Order>(trace::kOrderNames);
    }
    if (op.reads()) {
      step.read = field["read"].text();
      step.reads_from = earlier_write(field["reads_from"], step, 0);
      if (const auto missed = field.find("missed")) step.missed = earlier_write(*missed, step, 1);
      step.buffered = field.flag_of("buffered");
    }
    if (op.kind == OpKind::compare_exchange) step.expected = field.text_of("expected");
    if (step.object && op.kind != OpKind::load && !step.expected) {
      step.written = field["written"].text();
      trace_.objects[*step.object].writes.push_back(number);
    }
    if (op.kind == OpKind::choose) {
      step.choices = field["choices"].number(1);
      step.choice = field["choice"].number(0, step.choices - 1);
    }
    for (const Field& result : field.items_of("passes")) step.passes.push_back(read_value(result));
    trace_.steps.push_back(std::move(step));
  }

  void read_end(const Field& field) {
    ThreadEnd& end = trace_.ends.emplace_back();
    read_operation(field, end);
    end.status = field["status"].one_of<ThreadStatus>(trace::kStatusNames);
    if (const auto wants = field.find("wants")) end.wants = read_lock(*wants);
    for (const Field& holder : field.items_of("holders")) end.holders.push_back(threads_[holder]);
  }

  void read_write_order(const Field& field) {
    const std::optional<Field> given = field.find("write_order");
    if (!given) return;
    std::vector<StepNumber> order;
    for (const Field& write : given->items()) order.push_back(write.number(1));
    std::vector<StepNumber> sorted = order;
    std::ranges::sort(sorted);
    std::vector<StepNumber>& writes = trace_.objects[objects_[field["name"]]].writes;
    given->expect(sorted == writes, "must list each step that writes the object once");
    writes = std::move(order);
  }

  void read_parts(const Field& row) {
    ValueParts parts;
    for (const Field& part : row["parts"].items()) {
      const std::string name = part["name"].text();
      parts.push_back({name, part.text_of("value"), part.text_of("text").value_or(name)});
    }
    trace_.objects[objects_[row["object"]]].parts[row["value"].text()] = std::move(parts);
  }

  // A file from 0.1.0 has only the text of each value.
  void infer_parts() {
    for (TraceObject& object : trace_.objects) {
      std::map<std::string, ValueParts> parts{
          {object.initial, parts_by_convention(object.initial)}};
      for (const StepNumber write : object.writes) {
        const std::string value = trace_.step(write).written.value_or("");
        parts.try_emplace(value, parts_by_convention(value));
      }
      object.set_parts(std::move(parts));
    }
  }

  void read_violation(const Field& field) {
    TraceViolation& violation = trace_.violation;
    violation.kind = field["kind"].text();
    violation.message = field["message"].text();
    violation.at = read_place(field);
    if (const auto thread = field.find("thread")) violation.thread = threads_[*thread];
    for (const Field& step : field.items_of("steps")) {
      violation.steps.push_back(step_in(step));
    }
    if (const auto processors = field.find("happens_on")) {
      violation.happens_on.emplace();
      for (const Field& each : processors->items())
        violation.happens_on->push_back(each.one_of<MemoryModel>(kMemoryModelNames));
    }
    if (const auto start = field.find("cycle_start")) {
      violation.cycle_start = step_in(*start);
    }
  }

  [[nodiscard]] StepNumber step_in(const Field& field) const {
    return field.number(1, trace_.steps.size());
  }

  void read_cause(const Field& field) {
    TraceCause& cause = trace_.cause;
    if (const auto step = field.find("step")) {
      TurningPoint& point = cause.turning_point.emplace();
      point.step = step_in(*step);
      for (const Field& read : field.items_of("changed_reads"))
        point.changed_reads.push_back(step_in(read));
      if (const auto rival = field.find("rival")) {
        const auto number = rival->find("step");
        point.rival = {threads_[(*rival)["thread"]], (*rival)["action"].text(),
                       (*rival)["function"].text(), read_place(*rival),
                       number ? std::optional(step_in(*number)) : std::nullopt};
      }
    }
    cause.no_run_passes = field.flag_of("no_run_passes");
    if (!field.find("barriers")) return;
    auto& cures = cause.barriers.emplace();
    for (const Field& cure : field["barriers"].items()) {
      cures.emplace_back();
      for (const Field& gap : cure.items())
        cures.back().push_back({step_in(gap["after"]), step_in(gap["before"])});
      cure.expect(!cures.back().empty(), "must not be empty");
    }
  }

  void read_source(const Field& root) {
    for (const auto& file : root.members_of("source")) {
      for (const auto& [line, text] : root["source"].members_of(file.first)) {
        SourceLine at{file.first, 0};
        const auto parsed = std::from_chars(line.data(), line.data() + line.size(), at.line);
        text.expect(parsed.ec == std::errc{} && *parsed.ptr == '\0',
                    "must be keyed by line number");
        trace_.source_text[at] = text.text();
      }
    }
  }

  Trace trace_;
  Names threads_{"final.threads"};
  Names objects_{"final.objects"};
  std::vector<std::size_t> depths_;  // by thread: of its stack at its last step
};

// The parser copies values as an object grows, and a copy recurses. It also compares each key with
// all those before it.
void expect_within_limits(std::string_view text) {
  std::vector<std::size_t> keys;  // of each list or object that is open
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char each = text[at];
    if (each == '"') in_string = !in_string;
    if (in_string) {
      if (each == '\\') ++at;
    } else if (each == '[' || each == '{') {
      if (keys.size() == kDeepestNesting) {
        throw TraceError(fmt::format("it is nested more than {} deep", kDeepestNesting));
      }
      keys.push_back(0);
    } else if (!keys.empty() && (each == ']' || each == '}')) {
      keys.pop_back();
    } else if (!keys.empty() && each == ':' && ++keys.back() > kMostKeys) {
      throw TraceError(fmt::format("it has an object with more than {} keys", kMostKeys));
    }
  }
}

Json parse(std::string_view text) {
  if (text.empty()) throw TraceError("it is empty");
  expect_within_limits(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    constexpr std::size_t kLongestComplaint = 200;  // it quotes the last token, however long
    const std::string_view what = error.what();
    throw TraceError("it is not JSON: " +
                     ascii(what.substr(what.find(' ') + 1, kLongestComplaint)));
  }
}

}  // namespace

Trace read_trace(std::string_view text) {
  const Json json = parse(text);
  const Field root(json, "");
  if (const std::optional<std::string> format = root.text_of("format"); format != kTraceFormat) {
    const char* hint = "";
    if (format == "lockcheck-result") hint = ". This is a result: --trace-dir writes its traces";
    if (!format && root.find("model")) hint = ". This is a scenario: run it with --trace-dir";
    root.expect(false, fmt::format(R"(must have "format": "{}"{})", kTraceFormat, hint));
  }
  if (const std::uint32_t version = root["version"].number(1); version > kTraceVersion) {
    throw TraceError(fmt::format("it has version {}, which needs a newer lockcheck", version));
  }
  return Reader().read(root);
}

}  // namespace lockcheck
