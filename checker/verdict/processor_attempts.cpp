// Each search is of a ReorderedSource under views, which allows more than the processor does.
//
// The weakest reading of the instructions goes first, since it is the cheapest and holds for every
// processor. The processor's own follows only if that leaves a doubt. Under each, a search is made
// again for as long as what it has learned lets more operations go early.
#include "verdict/processor_attempts.h"

#include <fmt/core.h>

#include <algorithm>

#include "engines/engines.h"
#include "processors/reordered_source.h"

namespace lockcheck {
namespace {

using processors::Reading;
using processors::ReorderedSource;

class ProcessorInquiry {
 public:
  ProcessorInquiry(Program& program, const SearchOptions& options)
      : program_(program), options_(options) {}

  AttemptedOnProcessor make() && {
    const Reading own = reading_of(options_.memory_model);
    if (options_.reduce && options_.reductions.weakest_reading && !options_.collect_outcomes)
      search_until_stable(Reading::weakest, Persistence::after_wrong_guesses);
    if (may_go_on()) search_until_stable(own, Persistence::after_wrong_guesses);
    if (may_go_on()) search_until_stable(own, Persistence::with_states);
    result_.attempts = std::move(attempts_);
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool may_go_on() const {
    const bool is_cut =
        result_.incomplete.ends_with(kOutOfTime) || result_.incomplete.ends_with(kInterrupted);
    return attempts_.empty() || (!is_cut && !result_.meets(options_.goal) && is_doubtful_);
  }

  void search_until_stable(Reading reading, Persistence persistence) {
    why_ = attempts_.empty() ? "" : "a possible violation was not confirmed";
    for (bool looks_ahead = has_looked_ahead_;; looks_ahead = has_looked_ahead_ = true) {
      ReorderedSource source(program_, reading, looks_ahead,
                             options_.reduce && options_.reductions.late_helpers);
      const Limits limits(source, options_);
      search(source, reading, persistence);
      const bool is_cut = !result_.incomplete.empty() && !is_doubtful_;
      if (is_cut || result_.meets(options_.goal)) return;

      const ReorderedSource::Changes changes = source.changes();
      // A search that stopped at a doubt has not learned enough for more of them to be worth
      // adding.
      if (!on_any_rank(options_, is_doubtful_ && options_.goal.stop != Goal::Stop::never
                                     ? changes.removes
                                     : changes.adds || (is_doubtful_ && changes.removes))) {
        note_bound(source);
        result_.holds_on_every_processor = reading == Reading::weakest;
        return;
      }
      why_ = "what was learned changes which stores can go early";
    }
  }

  void note_bound(const ReorderedSource& source) {
    if (!on_any_rank(options_, !source.bound().empty()) || !result_.incomplete.empty()) return;
    // Another rank may have met the bound.
    result_.incomplete =
        source.bound().empty() ? "a store may go further ahead than was searched" : source.bound();
    is_doubtful_ = true;
  }

  void search(ReorderedSource& source, Reading reading, Persistence persistence) {
    SearchOptions options = options_;
    options.memory_model = MemoryModel::rc11;
    options.subject += fmt::format(", search {}", ++searches_);
    options.confirm = [&](const Counterexample& each) {
      return options_.confirm(source.lift(each));
    };
    std::vector<Counterexample> violations = std::move(result_.violations);
    result_ = {};
    try {
      with_program(source, {}, options, [&](Program& reordered) {
        static_cast<Attempted&>(result_) =
            make_attempts(reordered, Engine::states, options, persistence);
        result_.coverage = reordered.coverage();
      });
    } catch (const ModelError& fault) {
      // Only the last resort is free of approximate views, and even that allows too much.
      if (persistence == Persistence::with_states && source.layout().views_ahead == 0) throw;
      result_.incomplete =
          fmt::format("the model failed in a run that may be impossible: {}", fault.what());
      result_.unconfirmed = {"fault"};
      result_.attempts.push_back({{.memory_model = MemoryModel::rc11}, ""});
    }
    for (const Counterexample& each : std::exchange(result_.violations, std::move(violations))) {
      if (!result_.has(each.kind)) result_.violations.push_back(source.lift(each));
    }
    std::erase_if(result_.unconfirmed, [&](const std::string& kind) { return result_.has(kind); });
    is_doubtful_ = !result_.unconfirmed.empty() || result_.setbacks.writes_pile_up;
    result_.searched_under = options_.memory_model;
    note_attempts(reading, source.layout().views_ahead > 0);
  }

  void note_attempts(Reading reading, bool has_early_operations) {
    result_.attempts.front().why = why_;
    for (AttemptMade& each : result_.attempts) {
      if (each.attempt.memory_model == MemoryModel::rc11)
        each.attempt.memory_model = options_.memory_model;
      each.attempt.weakest_reading = reading == Reading::weakest;
      each.attempt.early_operations = has_early_operations;
      attempts_.push_back(std::move(each));
    }
  }

  Program& program_;
  const SearchOptions& options_;
  AttemptedOnProcessor result_;
  std::vector<AttemptMade> attempts_;
  std::string why_;
  unsigned searches_ = 0;
  bool is_doubtful_ = false;
  bool has_looked_ahead_ = false;
};

}  // namespace

Reading reading_of(MemoryModel processor) {
  if (processor == MemoryModel::power) return Reading::power;
  return processor == MemoryModel::arm ? Reading::arm : Reading::arm_llsc;
}

AttemptedOnProcessor make_attempts_on_processor(Program& program, const SearchOptions& options) {
  return ProcessorInquiry(program, options).make();
}

}  // namespace lockcheck
