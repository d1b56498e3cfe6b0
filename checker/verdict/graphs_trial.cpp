#include "verdict/graphs_trial.h"

#include <algorithm>

#include "verdict/attempts.h"

namespace lockcheck {
namespace {

constexpr std::uint64_t kNever = UINT64_MAX;
constexpr std::uint64_t kGrowth = 4;

// A step of `graphs` costs about an eighth of a transition. The share is large while time is cheap.
std::uint64_t steps_for(std::uint64_t transitions) {
  constexpr std::uint64_t kCheapTransitions = 1 << 16;
  return std::max(4 * std::min(transitions, kCheapTransitions), transitions / 2);
}

}  // namespace

GraphsTrial::GraphsTrial(Program& program, SearchOptions options)
    : program_(program),
      options_(std::move(options)),
      next_trial_(options_.for_tests.transitions_before_trial) {
  options_.jobs = 1;
  options_.goal = {};
  options_.on_progress = nullptr;
  options_.confirm = nullptr;
}

bool GraphsTrial::would_verify(std::uint64_t transitions) {
  while (transitions >= next_trial_) {
    if (verifies_within(steps_for(std::exchange(next_trial_, next_trial_ * kGrowth)))) return true;
  }
  return false;
}

bool GraphsTrial::verifies_within(std::uint64_t steps) {
  options_.most_steps = steps;
  try {
    if (!own_program_)
      own_program_ =
          program_.exclusively([](Source& alone) { return std::make_unique<Program>(alone); });
    const Attempted found = make_attempts(*own_program_, Engine::graphs, options_);
    const bool is_clean = found.violations.empty() && found.unconfirmed.empty();
    // `states` gives the shorter trace, and only it can finish an endless run.
    if (!is_clean || found.setbacks.endless_loop) next_trial_ = kNever;
    return is_clean && found.incomplete.empty();
  } catch (const ModelError&) {
    next_trial_ = kNever;
  } catch (const WrongGuess&) {
    next_trial_ = kNever;
  }
  return false;
}

}  // namespace lockcheck
