// Every row that a trace's text could have, each under the call that it is in.
#pragma once

#include <optional>
#include <vector>

#include "reports/trace/outline.h"
#include "reports/trace/significance.h"

namespace lockcheck::trace {

struct RowNode {
  enum class Kind : std::uint8_t { call, step, remark };

  OutlineRow row;
  Kind kind = Kind::remark;
  std::optional<std::size_t> call;
  Weight weight = Weight::none;
  std::optional<std::size_t> companion{};  // a lock's release, or how often a spin is repeated

  // The rest are of a call.
  StepNumber last_step = 0;
  std::size_t accesses = 0;
  std::optional<StepNumber> takes_effect{};  // the last step that changes its locks

  // Whether it is too small to show what its thread was about.
  [[nodiscard]] bool is_helper() const { return accesses <= 4; }
};

// In the order of the trace. Without `every_step` a spin has its rows once.
std::vector<RowNode> call_tree(const Trace& trace, bool every_step);

}  // namespace lockcheck::trace
