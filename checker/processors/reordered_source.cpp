#include "processors/reordered_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "processors/reordered_run.h"

namespace lockcheck::processors {
namespace {

// On one subject, since a loop with no dependency could go ahead for ever. A plain access has one
// result, so many of those cost little.
std::ptrdiff_t most_early(const Op& op) {
  constexpr std::ptrdiff_t kPlain = 16;
  constexpr std::ptrdiff_t kAtomic = 6;
  return op.order == Order::plain ? kPlain : kAtomic;
}

}  // namespace

ReorderedSource::ReorderedSource(Program& program, Reading reading, bool looks_ahead,
                                 bool delays_helpers)
    : program_(program),
      reading_(reading),
      delays_helpers_(delays_helpers),
      layout_(program.layout()),
      lookahead_(program, reading, !looks_ahead),
      made_(1) {
  layout_.views_ahead = looks_ahead ? views_ahead_for(reading) : 0;
  layout_.has_release_fences = reading == Reading::arm || reading == Reading::arm_llsc;
  layout_.series.clear();
  layout_.renumberings.clear();
}

std::unique_ptr<ThreadRun> ReorderedSource::start(ThreadId thread) {
  return std::make_unique<Run>(*this, thread);
}

std::unique_ptr<ThreadRun> ReorderedSource::resume(ThreadId, std::span<const Value> identity) {
  return std::make_unique<Run>(*this, identity);
}

const std::vector<Made>& ReorderedSource::made(MadeId id) {
  const std::scoped_lock lock(mutex_);
  return made_[id];
}

ReorderedSource::MadeId ReorderedSource::number_of(const std::vector<Made>& made) {
  if (made.empty()) return 0;
  const std::uint64_t hash = hash_of(made);
  const std::scoped_lock lock(mutex_);
  for (auto [at, end] = made_by_hash_.equal_range(hash); at != end; ++at) {
    if (made_[at->second] == made) return at->second;
  }
  made_.push_back(made);
  return made_by_hash_.emplace(hash, made_.size() - 1)->second;
}

const std::vector<ReorderedSource::Option>& ReorderedSource::options(Question question) {
  const std::scoped_lock lock(mutex_);
  const auto known = answers_.find(question);
  if (known != answers_.end()) return known->second;
  return answers_[question] = options_from(lookahead_, question);
}

// The least is kept, so that it does not depend on which OS thread came first.
void ReorderedSource::note_bound(std::string_view why, const Node& load) {
  const std::string text = fmt::format("{} at {}:{}", why, load.position.file, load.position.line);
  if (bound_.empty() || text < bound_) bound_ = text;
}

std::vector<ReorderedSource::Option> ReorderedSource::options_from(Lookahead& lookahead,
                                                                   Question question) {
  const Node& at = program_.node(question.node);
  const std::vector<Made>& made = made_[question.made];
  std::vector<Option> options;
  if (!question.passes_fence && !lookahead.is_worth_passing(at.op)) return options;
  for (const Offer& offer : lookahead.offers(at, made)) {
    const Node& node = *offer.node;
    if (question.passes_fence && !offer.may_pass_release) continue;
    if (offer.is_read_back)
      note_bound("by way of a write that its thread reads back, a store may pass the load", node);
    const auto repeats =
        std::ranges::count_if(made, [&](const Made& each) { return each.is_of(node); });
    if (!question.passes_fence && &node == &at && repeats == 0) continue;
    if (repeats >= most_early(node.op)) {
      if (&lookahead == &lookahead_)
        note_bound("a loop can make ever more stores ahead of the load", at);
      continue;
    }
    const Emitted code = emitted(node.op, reading_, layout_);
    Op op = code.probe.value_or(code.op);
    if (offer.only_if_it_fails && !code.probe)
      op = {.kind = OpKind::load, .order = op.failure_order, .location = op.location};
    if (offer.read_only) op = {.kind = OpKind::load, .location = op.location};
    op.is_early = op.accesses();
    op.views_known = op.is_early ? offer.views_known : 0;
    op.role = LockRole::none;
    op.may_rest = false;
    if (!std::exchange(op.may_block, false) || op.kind == OpKind::load) {
      options.push_back({offer, op});
      continue;
    }
    op.kind = OpKind::compare_exchange;
    for (const Edge* edge : lookahead.edges_of(node)) {
      op.operand = edge->result;
      options.push_back({offer, op});
    }
  }
  return options;
}

ReorderedSource::Changes ReorderedSource::changes() {
  Lookahead wiser(program_, reading_, false);
  const auto lacks_any = [](const std::vector<Option>& list, const std::vector<Option>& wanted) {
    return std::ranges::any_of(wanted, [&](const Option& each) {
      return std::ranges::none_of(list, [&](const Option& own) {
        return own.op == each.op && own.offer.read_only == each.offer.read_only &&
               (own.op.accesses() || own.offer.node->position == each.offer.node->position);
      });
    });
  };
  Changes changes;
  for (const auto& [question, had] : answers_) {
    heed_limits();
    const std::vector<Option> now = options_from(wiser, question);
    changes.adds |= lacks_any(had, now);
    changes.removes |= lacks_any(now, had);
  }
  return changes;
}

class ReorderedSource::Lifting {
 public:
  Lifting(ReorderedSource& source, const Counterexample& found)
      : layout_(source.layout()), lifted_{found.kind, {}, {}, {}} {
    for (ThreadId thread = 0; thread < layout_.threads.size(); ++thread) {
      runs_.emplace_back(source, thread)
          .listen([this, thread](Value result, bool is_the_step, std::vector<Value> passes) {
            if (is_the_step) numbers_.back() = size();
            lifted_.events.push_back(
                {thread, result, is_the_step ? source_ : kInitialWrite, std::move(passes)});
          });
    }
    for (const Event& event : found.events) {
      if (found.cycle_start == static_cast<EventId>(numbers_.size())) lifted_.cycle_start = size();
      step(event.thread, event.result,
           event.reads_from == kInitialWrite ? kInitialWrite : numbers_[event.reads_from]);
    }
    lifted_.coherence = found.coherence;
    lifted_.coherence.resize(layout_.locations.size());
    for (std::vector<EventId>& writes : lifted_.coherence) {
      for (EventId& write : writes) write = numbers_[write];
    }
    for (ThreadId thread = 0; thread < runs_.size() && !found.cycle_start; ++thread) finish(thread);
  }

  Counterexample take() { return std::move(lifted_); }

 private:
  static constexpr int kMostStepsToFinish = 10'000;

  [[nodiscard]] EventId size() const { return static_cast<EventId>(lifted_.events.size()); }

  void step(ThreadId thread, Value result, EventId source) {
    Run& run = runs_[thread];
    const Op op = run.op();
    source_ = source;
    numbers_.push_back(kInitialWrite);
    run.advance(result);
    written_[numbers_.back()] = op.kind == OpKind::store ? op.operand : run.effect().written;
  }

  // Each read takes the last write, and each choice the first way, which is to go in order.
  void finish(ThreadId thread) {
    for (int steps = 0; runs_[thread].is_ahead() && steps < kMostStepsToFinish; ++steps) {
      const Op op = runs_[thread].op();
      if (!op.accesses()) {
        step(thread, 0, kInitialWrite);
        continue;
      }
      std::vector<EventId>& writes = lifted_.coherence[op.location];
      const Value last =
          writes.empty() ? layout_.locations[op.location].initial : written_[writes.back()];
      const bool has_source = op.reads() && !writes.empty();
      step(thread, op.reads() ? last : 0, has_source ? writes.back() : kInitialWrite);
      if (runs_[thread].effect().blocked) return;
      if (op.writes_after(last)) writes.push_back(numbers_.back());
    }
  }

  const Layout& layout_;
  std::deque<Run> runs_;
  Counterexample lifted_;
  std::vector<EventId> numbers_;  // by step: its event, if it is one
  std::map<EventId, Value> written_;
  EventId source_ = kInitialWrite;  // of the step that is being made
};

Counterexample ReorderedSource::lift(const Counterexample& found) {
  return Lifting(*this, found).take();
}

}  // namespace lockcheck::processors
