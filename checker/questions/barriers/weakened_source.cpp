#include "questions/barriers/weakened_source.h"

#include <algorithm>
#include <utility>

#include "traces/recorder.h"

namespace lockcheck {
namespace {

// Past this many runs in step, the thread is taken to use what it read.
constexpr std::size_t kMaxTwins = 256;

// A loop may hold nothing but a fence. So past this many, one stays as a relaxed fence.
constexpr int kMaxFencesSkipped = 16;

// One run of the inner thread, with the results that it was given.
struct Twin {
  std::unique_ptr<ThreadRun> run;
  std::vector<Value> history;

  void advance(Value result) {
    history.push_back(result);
    run->advance(result);
  }
};

bool alike(const ThreadRun& first, const ThreadRun& second) {
  return first.op() == second.op() && first.position() == second.position() &&
         first.effect() == second.effect() && first.locks() == second.locks() &&
         (first.op().kind != OpKind::fail || first.failure() == second.failure());
}

Order fitted(Order order, OpKind kind) {
  if (order == Order::seq_cst) return order;
  if (kind == OpKind::load) return strongest_below(order, Order::acquire);
  return kind == OpKind::store ? strongest_below(order, Order::release) : order;
}

Op weakened(Op op, const Weakening& weakening) {
  const Order order = weakening.form.order;
  if (op.kind == OpKind::fence) {
    op.order = weakening.site.only_fence() ? strongest_below(op.order, order) : Order::relaxed;
    return op;
  }
  // An access that loses its fences takes its order from them.
  const auto lowered = [&](Order written) {
    return weakening.site.fenced_access() ? order : strongest_below(written, order);
  };
  if (weakening.form.store && op.kind == OpKind::update && !op.may_block) op.kind = OpKind::store;
  op.order = fitted(lowered(op.order), op.kind);
  if (op.kind == OpKind::compare_exchange) {
    op.failure_order = fitted(lowered(op.failure_order), OpKind::load);
  }
  return op;
}

}  // namespace

std::vector<WeakenedSite> sites_of(const std::vector<Weakening>& weakenings) {
  std::vector<WeakenedSite> sites;
  sites.reserve(weakenings.size());
  for (const auto& [site, form] : weakenings) {
    sites.push_back({{trace::without_absolute_path(site.file), site.line},
                     site.column,
                     !site.only_fence(),
                     site.fence_order != Order::relaxed,
                     form.order,
                     form.store});
  }
  return sites;
}

std::vector<Weakening> weakenings_of(const std::vector<WeakenedSite>& sites) {
  std::vector<Weakening> weakenings;
  for (const WeakenedSite& each : sites) {
    CallSite site{each.at.file, each.at.line, each.column, {}, {}};
    if (each.has_access) site.actions = {"access"};
    if (each.has_fence) site.fence_order = Order::seq_cst;
    weakenings.push_back({site, {each.order, each.store}});
  }
  return weakenings;
}

class WeakenedSource::Run : public ThreadRun {
 public:
  Run(WeakenedSource& source, ThreadId thread) : source_(source), thread_(thread) {
    twins_.push_back({source.inner_.start(thread), {}});
    effect_ = inner().effect();
    settle();
  }

  [[nodiscard]] const Op& op() const override { return op_; }
  [[nodiscard]] Position position() const override { return inner().position(); }
  [[nodiscard]] const LockState& locks() const override { return inner().locks(); }
  [[nodiscard]] const Failure& failure() const override { return inner().failure(); }
  [[nodiscard]] const Effect& effect() const override { return effect_; }

  [[nodiscard]] std::optional<bool> would_block(Value result) const override {
    return inner().would_block(result);
  }

  [[nodiscard]] Description describe() const override {
    Description description = inner().describe();
    if (!after_store_.empty()) description.action = "store";
    return description;
  }

  [[nodiscard]] std::vector<Value> identity() const override {
    std::vector<Value> all;
    for (const Twin& twin : twins_) {
      const std::vector<Value> identity = twin.run->identity();
      all.push_back(identity.size());
      all.insert(all.end(), identity.begin(), identity.end());
    }
    return all;
  }

  void advance(Value result) override {
    if (after_store_.empty()) {
      advance_twins(result);
    } else {
      twins_ = std::exchange(after_store_, {});
    }
    effect_ = inner().effect();
    if (op_.writes_after(result) && !effect_.blocked) {
      source_.held_[op_.location].insert(op_.kind == OpKind::store ? op_.operand : effect_.written);
    }
    settle();
  }

 private:
  [[nodiscard]] const ThreadRun& inner() const { return *twins_.front().run; }

  // Goes past the fences that are gone, and works out the operation that comes next.
  void settle() {
    for (int skipped = 0;; ++skipped) {
      source_.note_call_site(inner());
      const Weakening* weakening = source_.weakening_of(inner());
      op_ = weakening != nullptr ? weakened(inner().op(), *weakening) : inner().op();
      const bool gone = weakening != nullptr && op_.kind == OpKind::fence &&
                        op_.order == Order::relaxed && skipped < kMaxFencesSkipped;
      if (!gone) break;
      advance_twins(0);
      effect_.append(inner().effect());
    }
    if (op_.kind != inner().op().kind) prepare_store();
  }

  void advance_twins(Value result) {
    twins_.front().advance(result);
    if (twins_.size() == 1) return;
    try {
      for (Twin& twin : std::span(twins_).subspan(1)) twin.advance(result);
    } catch (const ModelError&) {
      source_.refuse_store();
    }
    merge(twins_);
  }

  // A store names its value beforehand, so copies of the thread are run past the exchange now.
  void prepare_store() {
    source_.stored_to_.insert(op_.location);
    const std::set<Value>& values = source_.assumed_[op_.location];
    if (twins_.size() * values.size() > kMaxTwins) source_.refuse_store();
    try {
      for (const Twin& twin : twins_) {
        for (const Value value : values) {
          Twin copy{source_.inner_.start(thread_), {}};
          for (const Value result : twin.history) copy.advance(result);
          copy.advance(value);
          after_store_.push_back(std::move(copy));
        }
      }
    } catch (const ModelError&) {
      source_.refuse_store();
    }
    merge(after_store_);
    op_.operand = after_store_.front().run->effect().written;
  }

  // Keeps one of each identity.
  void merge(std::vector<Twin>& twins) {
    for (const Twin& twin : twins) {
      if (!alike(*twin.run, *twins.front().run)) source_.refuse_store();
    }
    std::set<std::vector<Value>> seen;
    std::vector<Twin> kept;
    for (Twin& twin : twins) {
      if (seen.insert(twin.run->identity()).second) kept.push_back(std::move(twin));
    }
    twins = std::move(kept);
  }

  WeakenedSource& source_;
  ThreadId thread_;
  std::vector<Twin> twins_;        // they differ only in what a store's exchange read
  std::vector<Twin> after_store_;  // not empty while op_ is a store that stands for an exchange
  Op op_;
  Effect effect_;
};

WeakenedSource::WeakenedSource(Source& inner, std::vector<Weakening> weakenings, HeldValues assumed)
    : inner_(inner), weakenings_(std::move(weakenings)), assumed_(std::move(assumed)) {
  assume_initial_values();
}

void WeakenedSource::revise(const std::string& lessons) {
  inner_.revise(lessons);
  assumed_.clear();
  stored_to_.clear();
  assume_initial_values();
}

void WeakenedSource::assume_initial_values() {
  const std::vector<Location>& locations = inner_.layout().locations;
  assumed_.resize(locations.size());
  for (std::size_t at = 0; at < locations.size(); ++at) assumed_[at].insert(locations[at].initial);
  held_ = assumed_;
}

std::unique_ptr<ThreadRun> WeakenedSource::start(ThreadId thread) {
  return std::make_unique<Run>(*this, thread);
}

std::vector<CallSite> WeakenedSource::call_sites() const {
  std::vector<CallSite> sites;
  sites.reserve(call_sites_.size());
  for (const auto& [position, site] : call_sites_) sites.push_back(site);
  return sites;
}

bool WeakenedSource::assumed_enough() const {
  return std::ranges::all_of(stored_to_, [&](LocationId at) { return held_[at] == assumed_[at]; });
}

// Built-in locks are right by definition, and ghosts order nothing.
bool WeakenedSource::orders_memory(const Op& op) const {
  if (!op.accesses()) return op.kind == OpKind::fence;
  const Storage storage = layout().locations[op.location].storage;
  return op.order != Order::plain && (storage == Storage::atomic || storage == Storage::mixed);
}

const Weakening* WeakenedSource::weakening_of(const ThreadRun& run) const {
  if (!orders_memory(run.op())) return nullptr;
  const Position at = run.position();
  const auto found = std::ranges::find_if(weakenings_, [&](const Weakening& each) {
    return each.site.line == at.line && each.site.column == at.column &&
           (each.site.file == at.file || each.site.file == trace::without_absolute_path(at.file));
  });
  return found != weakenings_.end() ? &*found : nullptr;
}

void WeakenedSource::note_call_site(const ThreadRun& run) {
  const Op& op = run.op();
  if (!weakenings_.empty() || !orders_memory(op)) return;
  const Position position = run.position();
  const Description description = run.describe();
  CallSite& site = call_sites_[position];
  site.file = position.file;
  site.line = position.line;
  site.column = position.column;
  // A frame at this very position is the wrapper, and the reader wants its caller.
  const auto caller = std::find_if(description.stack.rbegin(), description.stack.rend(),
                                   [&](const Frame& frame) { return frame.position != position; });
  if (caller != description.stack.rend()) site.functions.insert(caller->function);
  if (op.kind == OpKind::fence) {
    site.fence_order = weakest_above(site.fence_order, op.order);
    return;
  }
  site.actions.insert(description.action);
  site.reads = site.reads || op.reads();
  site.writes = site.writes || op.kind != OpKind::load;
  site.access_order = weakest_above(site.access_order, op.order);
}

void WeakenedSource::refuse_store() {
  result_is_used_ = true;
  throw ModelError("a store cannot stand for an exchange whose result is used");
}

}  // namespace lockcheck
