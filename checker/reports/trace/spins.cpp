#include "reports/trace/spins.h"

#include <algorithm>
#include <tuple>

#include "reports/trace/significance.h"

namespace lockcheck::trace {
namespace {

constexpr std::size_t kLongestSpin = 32;

bool repeats(const Trace& trace, StepNumber earlier, StepNumber later) {
  const auto essence = [&](StepNumber number) {
    const TraceStep& step = trace.step(number);
    return std::tie(step.thread, step.object, step.at, step.read, step.written, step.choice,
                    step.missed, step.action, step.stack, step.remarks);
  };
  return later <= trace.steps.size() && essence(earlier) == essence(later) &&
         later != trace.violation.cycle_start &&
         std::ranges::count(deciding_steps(trace), later) == 0;
}

}  // namespace

std::optional<Spin> spin_at(const Trace& trace, StepNumber first) {
  bool reads = false;
  for (std::size_t length = 1; length <= kLongestSpin && first + length <= trace.steps.size();
       ++length) {
    reads = reads || trace.step(first + length - 1).read;
    std::size_t same = 0;
    while (reads && repeats(trace, first + same, first + length + same)) ++same;
    if (same >= std::max<std::size_t>(length, 2)) return Spin{first, length, same / length};
  }
  return std::nullopt;
}

}  // namespace lockcheck::trace
