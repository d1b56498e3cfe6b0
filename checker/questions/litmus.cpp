#include "questions/litmus.h"

#include <algorithm>
#include <stdexcept>

#include "questions/exact_outcomes.h"

namespace lockcheck {

LitmusReport run_litmus(std::string_view text, std::string_view file, Engine engine,
                        SearchOptions options) {
  const std::unique_ptr<LitmusTest> test = read_litmus(text, file);
  options.goal.stop = Goal::Stop::never;
  options.collect_outcomes = true;
  Decision decision = decide(*test, engine, options);
  ExactOutcomes found{decision.outcomes, false, decision.incomplete};
  if (is_arm_or_power(options.memory_model)) {
    // The search gives an upper bound, loops and all. The axioms then say which of those are real.
    found = exact_outcomes(*test, options);
    if (decision.incomplete.empty() && !decision.has(kDataRace) && found.incomplete.empty()) {
      if (found.race || !std::ranges::includes(decision.outcomes, found.outcomes))
        throw std::logic_error("the search missed an execution that the axioms allow");
      found.loop_was_cut &= found.outcomes != decision.outcomes;
    }
    if (found.race && !decision.has(kDataRace)) decision.violations.emplace_back().kind = kDataRace;
  } else if (decision.has(kDataRace)) {
    found = exact_outcomes(*test, options);
  }
  return {test->answer(found.outcomes, decision.violations, found.incomplete, found.loop_was_cut),
          decision.engine, decision.stats};
}

}  // namespace lockcheck
