// The "coverage" of a result, as schemas/result.schema.json describes it.
#pragma once

#include <nlohmann/json.hpp>

#include "sources/common/code_run.h"

namespace lockcheck {

nlohmann::ordered_json code_run_to_json(const CodeRun& run);

// Of what the other wrote. Throws nlohmann's exceptions.
CodeRun code_run_from_json(const nlohmann::ordered_json& json);

}  // namespace lockcheck
