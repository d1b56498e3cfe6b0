#include "engines/engines.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "engines/graphs/observers.h"
#include "engines/graphs/shared_search.h"
#include "engines/graphs/worker.h"

namespace lockcheck {
namespace {

using graphs::Plan;
using graphs::SharedSearch;

// With one job and a budget of steps, what a bounded search finds does not depend on timing.
constexpr std::uint64_t kStepsIfBounded = 200'000;

void run_workers(Program& program, const SearchOptions& options, const Plan& plan,
                 SharedSearch& shared) {
  const auto work = [&] {
    try {
      graphs::Worker(program, options, plan, shared).run();
    } catch (...) {
      shared.failed({}, std::current_exception());
    }
  };
  std::vector<std::jthread> helpers;
  for (unsigned job = 1; job < plan.jobs; ++job) helpers.emplace_back(work);
  work();
}

// Symmetry leaves out the outcomes in which threads of one body have changed places.
void add_mirror_images(const Layout& layout, std::set<Outcome>& outcomes) {
  std::vector<Outcome> pending(outcomes.begin(), outcomes.end());
  while (!pending.empty()) {
    const Outcome outcome = std::move(pending.back());
    pending.pop_back();
    for (std::size_t one = 0; one < layout.threads.size(); ++one) {
      for (std::size_t other = 0; other < one; ++other) {
        if (layout.threads[one].body != layout.threads[other].body) continue;
        Outcome image = outcome;
        std::swap(image.exits[one], image.exits[other]);
        if (outcomes.insert(image).second) pending.push_back(std::move(image));
      }
    }
  }
}

}  // namespace

SearchResult search_graphs(Program& program, const SearchOptions& options, const Attempt& attempt) {
  Plan plan{.jobs = attempt.most_turns ? 1U : std::max(options.jobs, 1U),
            .symmetry = attempt.symmetry && !options.for_tests.fence_order_axiom,
            .waits = options.reduce,
            .overtaken_turns = attempt.overtaken_turns,
            .most_turns = attempt.most_turns};
  plan.most_steps = options.most_steps;
  if (attempt.most_turns && !plan.most_steps) plan.most_steps = kStepsIfBounded;
  plan.observers = plan.symmetry ? graphs::guess_observers(program)
                                 : std::vector<bool>(program.layout().threads.size());
  for (const ThreadId writer : attempt.writers) {
    graphs::drop_observer(program.layout(), writer, plan.observers);
  }
  SharedSearch shared(options, plan);
  run_workers(program, options, plan, shared);
  SearchResult result = shared.result();
  if (attempt.most_turns && result.incomplete.empty()) result.incomplete = "loops were bounded";
  if (plan.symmetry) add_mirror_images(program.layout(), result.outcomes);
  return result;
}

}  // namespace lockcheck
