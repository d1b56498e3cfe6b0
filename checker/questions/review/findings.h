// What came of one job on one tree, from the report of the process that did it.
#pragma once

#include <string>
#include <vector>

#include "questions/result.h"
#include "questions/review/jobs.h"
#include "sources/common/code_run.h"

namespace lockcheck::review {

// A generated header's name begins so among a job's inputs, wherever a tree has it.
inline constexpr std::string_view kGenerated = "<generated>/";

struct Findings {
  std::vector<Entry> entries;  // as the job's memory models. Each was expected to verify
  CodeRun code_run;

  // Each search ended by itself.
  [[nodiscard]] bool are_whole() const;
  [[nodiscard]] double seconds() const;
};

// From a JSON report of `lockcheck run --coverage`, with one coverage for all its results. Empty if
// it is no report.
std::string condensed(const std::string& report, const std::string& generated_folder);

// From that. `errors` is what the process said beside it.
Findings read_findings(const std::string& condensed, const Job& job,
                       const std::string& errors = {});

}  // namespace lockcheck::review
