// What came of checking one scenario under one memory model. Reports are made from these alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "questions/scenario/scenario.h"
#include "sources/common/code_run.h"
#include "support/input_error.h"
#include "traces/trace.h"
#include "verdict/decide.h"

namespace lockcheck {

// From best to worst: a run's status is the worst of its parts.
enum class Status : std::uint8_t { as_expected, incomplete, unexpected, bad_input, broken };

// It keeps no counterexample: `kinds` and `trace` say what they showed.
struct Result : Decision {
  Scenario scenario;
  Parameters params;  // every one, defaults included
  MemoryModel memory_model = MemoryModel::sc;

  std::vector<std::string> kinds;   // sorted
  std::optional<Trace> trace;       // of the expected kind if that was found, else of the first
  std::vector<Trace> other_traces;  // one for each other kind

  std::optional<CodeRun> code_run;  // if it was asked for

  Status status = Status::incomplete;
  std::vector<std::string> surprises;  // each way in which it is not what the scenario expects

  std::vector<std::string> rerun;  // the words of a command that gives it again
  std::string trace_file;          // if the trace was written
};

// There is no result: the input is bad, or a model or the checker is broken. With a lesser status,
// it is code in a review that no scenario ran.
struct Error {
  Status status = Status::bad_input;
  std::string file;
  Place place;
  std::string problem;
  std::optional<MemoryModel> memory_model;
  std::string details{};  // lines to show under the message

  [[nodiscard]] std::string message() const { return located(file, place, problem); }
};

using Entry = std::variant<Result, Error>;

inline Status status_of(const Entry& entry) {
  return std::visit([](const auto& each) { return each.status; }, entry);
}

// Call this in a catch block. `file` is what was being worked on.
Error current_error(const std::string& file);

}  // namespace lockcheck
