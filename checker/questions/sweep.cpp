#include "questions/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

namespace lockcheck {
namespace {

void add_range(std::int64_t first, std::int64_t last, Axis& axis) {
  if (first > last) throw InputError(fmt::format("the range {}..{} is empty", first, last));
  if (static_cast<std::size_t>(last - first) + axis.values.size() >= kMaxSweepRows) {
    throw InputError(
        fmt::format("{} has over {} values; give it a narrower range", axis.name, kMaxSweepRows));
  }
  for (std::int64_t value = first; value <= last; ++value) {
    axis.values.emplace_back(static_cast<int>(value));
  }
}

void add_every_value(const Parameter& parameter, Axis& axis) {
  if (std::holds_alternative<int>(parameter.fallback)) {
    add_range(parameter.least, parameter.most, axis);
  } else if (std::holds_alternative<bool>(parameter.fallback)) {
    axis.values = {false, true};
  } else {
    axis.values.assign(parameter.choices.begin(), parameter.choices.end());
  }
}

void add_values(const Parameter& parameter, std::string_view typed, Axis& axis) {
  const std::size_t dots = typed.find("..");
  if (dots == std::string_view::npos || !std::holds_alternative<int>(parameter.fallback)) {
    axis.values.push_back(value_for(parameter, typed));
  } else {
    add_range(std::get<int>(value_for(parameter, typed.substr(0, dots))),
              std::get<int>(value_for(parameter, typed.substr(dots + 2))), axis);
  }
}

std::size_t cell_count(const std::vector<Axis>& axes) {
  std::size_t count = 1;
  for (const Axis& axis : axes) {
    count *= axis.values.size();
    if (count > kMaxSweepRows) {
      throw InputError(fmt::format("the sweep is over the limit of {} rows", kMaxSweepRows));
    }
  }
  return count;
}

Parameters cell_at(const std::vector<Axis>& axes, std::size_t cell) {
  Parameters varied;
  std::size_t stride = cell_count(axes);
  for (const Axis& axis : axes) {
    stride /= axis.values.size();
    varied.set(axis.name, axis.values[cell / stride % axis.values.size()]);
  }
  return varied;
}

struct Sweeper {
  const Scenario& base;
  const SearchSettings& settings;
  const std::function<void(const std::string&)>& on_search;

  struct Attempt {
    Entry entry;
    bool refused = false;  // by the model, before any search
  };

  [[nodiscard]] Attempt search(const Parameters& varied, MemoryModel memory_model) const {
    Scenario scenario = base;
    scenario.expect_everywhere(std::string(kVerified));
    scenario.expect_measures.clear();
    for (const auto& [name, value] : varied.entries()) {
      scenario.params.set(name, value);
      scenario.param_places.erase(name);
    }
    on_search(fmt::format("{} [{}]", fmt::join(assignments(varied), " "), name_of(memory_model)));
    std::unique_ptr<Source> source;
    try {
      source = instantiate(scenario, memory_model, settings);
      SearchSettings own = settings;
      own.finds_cause = false;
      Result result = check(*source, scenario, memory_model, own);
      result.trace.reset();
      result.other_traces.clear();
      return {std::move(result)};
    } catch (...) {
      const Error error = current_error(scenario.file);
      return {error, !source && error.status == Status::bad_input};
    }
  }

  // A value may verify though a greater one does not, so each is tried from the lowest up. A value
  // that the model refuses is passed over. One whose search is cut leaves the least unknown.
  void find_least(const Axis& axis, SweepRow& row) const {
    bool searched = false;
    for (const ParameterValue& value : axis.values) {
      Parameters varied = row.varied;
      varied.set(axis.name, value);
      auto [entry, refused] = search(varied, row.memory_model);
      if (refused) {
        if (!searched) row.entry = std::move(entry);
        continue;
      }
      searched = true;
      row.entry = std::move(entry);
      const auto* result = std::get_if<Result>(&row.entry);
      if (result == nullptr || result->verdict != Verdict::violation) {
        if (result != nullptr && result->verdict == Verdict::verified) {
          row.least = std::get<int>(value);
        }
        return;
      }
      row.kinds_below = result->kinds;
    }
  }
};

}  // namespace

Axis parse_axis(const Model& model, std::string_view typed) {
  const std::size_t equals = typed.find('=');
  const Parameter& parameter = parameter_named(model, typed.substr(0, equals));
  Axis axis{parameter.name, {}};
  if (equals == std::string_view::npos) add_every_value(parameter, axis);
  for (std::size_t at = equals; at != std::string_view::npos;) {
    const std::size_t comma = typed.find(',', at + 1);
    add_values(parameter, typed.substr(at + 1, comma - at - 1), axis);
    at = comma;
  }
  return axis;
}

SweepPlan plan_sweep(const Model& model, const std::vector<std::string>& axes,
                     const std::string& least) {
  SweepPlan plan;
  for (const std::string& typed : axes) {
    Axis axis = parse_axis(model, typed);
    if (std::ranges::count(plan.axes, axis.name, &Axis::name) > 0) {
      throw InputError(fmt::format("{} is varied twice", axis.name));
    }
    plan.axes.push_back(std::move(axis));
  }
  if (!least.empty()) {
    const Parameter& parameter = parameter_named(model, least);
    if (!std::holds_alternative<int>(parameter.fallback)) {
      throw InputError(fmt::format("{} is not a number, so it has no least value", parameter.name));
    }
    const auto given = std::ranges::find(plan.axes, parameter.name, &Axis::name);
    plan.least = given != plan.axes.end() ? *given : parse_axis(model, parameter.name);
    if (given != plan.axes.end()) plan.axes.erase(given);
    std::ranges::sort(plan.least->values);
  }
  cell_count(plan.axes);
  return plan;
}

Status SweepRow::status() const {
  const auto* result = std::get_if<Result>(&entry);
  if (result == nullptr) return status_of(entry);
  const bool cut = result->verdict == Verdict::incomplete || !result->incomplete.empty();
  return cut ? Status::incomplete : Status::as_expected;
}

Sweep sweep(const Scenario& scenario, const SweepPlan& plan, const SearchSettings& settings,
            const std::function<void(const std::string&)>& on_search) {
  const Sweeper sweeper{scenario, settings, on_search};
  Sweep done{scenario, plan, {}};
  const std::size_t cells = cell_count(plan.axes);
  std::size_t place = 0;
  for (std::size_t cell = 0; cell < cells; ++cell) {
    for (const MemoryModel memory_model : scenario.memory_models) {
      if (!plan.shard.holds(place++)) continue;
      SweepRow& row = done.rows.emplace_back();
      row.varied = cell_at(plan.axes, cell);
      row.memory_model = memory_model;
      if (plan.least) {
        sweeper.find_least(*plan.least, row);
      } else {
        row.entry = sweeper.search(row.varied, memory_model).entry;
      }
    }
  }
  return done;
}

}  // namespace lockcheck
