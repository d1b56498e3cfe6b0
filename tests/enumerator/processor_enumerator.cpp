#include "enumerator/processor_enumerator.h"

#include <algorithm>
#include <map>
#include <utility>

#include "enumerator/histories.h"
#include "enumerator/processor_axioms.h"

namespace lockcheck::oracle {
namespace {

class TooLarge : public std::exception {};

// The points after each step. It stops where the thread ends, may wait, or has come round twice.
using Path = std::vector<const Point*>;
using Values = std::vector<std::set<Value>>;  // by location

const Op& op_of(const Point* step) { return step->parent->op; }
bool writes(const Point* step) { return op_of(step).writes_after(step->result); }
Value written_by(const Point* step) {
  return op_of(step).kind == OpKind::store ? op_of(step).operand : step->effect.written;
}
bool is_cut(const Point& point) {
  return point.repeats != nullptr && point.repeats->repeats != nullptr;
}

class Enumerator {
 public:
  Enumerator(MemoryModel processor, Source& source, Dependencies dependencies,
             std::uint64_t most_steps)
      : processor_(processor),
        layout_(source.layout()),
        dependencies_(dependencies),
        steps_left_(most_steps),
        trees_(source),
        values_(layout_.locations.size()),
        paths_(layout_.threads.size()),
        ends_(paths_.size()) {}

  ProcessorBehaviours run() && {
    find_paths();
    choose_path(0);
    for (const Outcome& each : in_order_) found_.by_load_buffering.erase(each);
    return std::move(found_);
  }

 private:
  void step(std::uint64_t cost = 1) {
    if (steps_left_ < cost) throw TooLarge();
    steps_left_ -= cost;
  }

  // A value that no execution has may be one that the model refuses.
  const Point* after(const Point& point, Value result) {
    try {
      return trees_.after(point, result);
    } catch (const ModelError&) {
      return nullptr;
    }
  }

  // A value that takes more writes to compute than an execution has is in none.
  void find_paths() {
    for (LocationId id = 0; id < values_.size(); ++id)
      values_[id] = {layout_.locations[id].initial};
    for (std::size_t round = 0;; ++round) {
      Values more = values_;
      std::size_t most_writes = 0;
      for (ThreadId thread = 0; thread < paths_.size(); ++thread) {
        paths_[thread].clear();
        Path path;
        extend(trees_.root(thread), path);
        std::size_t own = 0;
        for (const Path& each : paths_[thread]) {
          own = std::max<std::size_t>(own, std::ranges::count_if(each, writes));
          for (const Point* at : each) {
            if (writes(at)) more[op_of(at).location].insert(written_by(at));
          }
        }
        most_writes += own;
      }
      if (more == values_ || round >= most_writes) return;
      values_ = std::move(more);
    }
  }

  void extend(const Point& at, Path& path) {
    step(20);
    if (at.op.ended() || at.op.may_block || is_cut(at)) paths_[at.thread].push_back(path);
    if (at.op.ended() || is_cut(at)) return;
    std::set<Value> results = at.op.reads() ? values_[at.op.location] : std::set<Value>{0};
    for (Value way = 1; at.op.kind == OpKind::choose && way < at.op.operand; ++way)
      results.insert(way);
    for (const Value result : results) {
      const Point* const next = after(at, result);
      if (next == nullptr) continue;
      path.push_back(next);
      extend(*next, path);
      path.pop_back();
    }
  }

  void choose_path(ThreadId thread) {
    step();
    if (thread == paths_.size()) return put_together();
    for (const Path& path : paths_[thread]) {
      steps_.insert(steps_.end(), path.begin(), path.end());
      ends_[thread] = path.empty() ? &trees_.root(thread) : path.back();
      choose_path(thread + 1);
      steps_.resize(steps_.size() - path.size());
    }
  }

  [[nodiscard]] bool supplies(const Point* write, const Point* read) const {
    return write != read && writes(write) && op_of(write).location == op_of(read).location &&
           written_by(write) == read->result;
  }
  [[nodiscard]] bool may_be_initial(const Point* read) const {
    return layout_.locations[op_of(read).location].initial == read->result;
  }

  void put_together() {
    for (const Point* read : steps_) {
      if (op_of(read).reads() && !may_be_initial(read) &&
          std::ranges::none_of(steps_, [&](const Point* write) { return supplies(write, read); }))
        return;
    }
    if (steps_.size() > kMaxEvents) throw TooLarge();
    execution_ = {{}, std::vector<std::vector<std::size_t>>(values_.size())};
    for (const Point* at : steps_) {
      const Op& op = op_of(at);
      if (writes(at)) execution_.coherence[op.location].push_back(execution_.operations.size());
      execution_.operations.push_back(
          {at->thread, op, writes(at),
           op.accesses() && layout_.locations[op.location].storage == Storage::ghost});
    }
    order_writes(0);
  }

  // An update reads the write before its own.
  void order_writes(LocationId location) {
    if (location == values_.size()) return choose_source(0);
    std::vector<std::size_t>& order = execution_.coherence[location];
    do {
      step();
      bool fits = true;
      std::map<ThreadId, std::size_t> last_of;
      for (std::size_t at = 0; at < order.size() && fits; ++at) {
        const Point* const write = steps_[order[at]];
        fits = std::exchange(last_of[write->thread], order[at]) <= order[at];
        if (!op_of(write).reads()) continue;
        fits &= at == 0 ? may_be_initial(write) : supplies(steps_[order[at - 1]], write);
        execution_.operations[order[at]].source =
            at == 0 ? std::nullopt : std::optional(order[at - 1]);
      }
      if (fits) order_writes(location + 1);
    } while (std::ranges::next_permutation(order).found);
  }

  void choose_source(std::size_t at) {
    while (at < steps_.size() && (!op_of(steps_[at]).reads() || writes(steps_[at]))) ++at;
    if (at == steps_.size()) return judge();
    std::optional<std::size_t>& source = execution_.operations[at].source;
    source.reset();
    if (may_be_initial(steps_[at])) choose_source(at + 1);
    for (const std::size_t write : execution_.coherence[op_of(steps_[at]).location]) {
      if (!supplies(steps_[write], steps_[at])) continue;
      source = write;
      choose_source(at + 1);
    }
  }

  [[nodiscard]] bool shows_branches(const Point* at) const {
    const Op& op = op_of(at);
    return op.accesses() && op.kind != OpKind::load && op.order != Order::plain &&
           layout_.locations[op.location].storage != Storage::ghost;
  }

  // The thread goes on with the same results, for as long as it does the same things.
  void compare(std::size_t read, Value value) {
    const Point* other = after(*steps_[read]->parent, value);
    std::map<LocationId, Value> own;
    if (other != nullptr && writes(steps_[read]))
      own[op_of(other).location] = writes(other) ? written_by(other) : value;
    if (other != nullptr && writes(steps_[read]) &&
        (!writes(other) || written_by(other) != written_by(steps_[read])))
      execution_.operations[read].data_from |= only(read);
    bool has_branched = false;
    for (std::size_t at = read + 1;
         at < steps_.size() && steps_[at]->thread == steps_[read]->thread; ++at) {
      const Op& op = op_of(steps_[at]);
      Operation& operation = execution_.operations[at];
      // One instruction cannot be a release on one way, and none on the other.
      has_branched |= other == nullptr || other->op.kind != op.kind ||
                      other->op.location != op.location ||
                      releases(other->op.order) != releases(op.order);
      if (has_branched) {
        if (dependencies_ == Dependencies::most) operation.control_from |= only(read);
        continue;
      }
      const bool is_forwarded = operation.source &&
                                steps_[*operation.source]->thread == other->thread &&
                                own.contains(op.location);
      other = after(*other, is_forwarded ? own[op.location] : steps_[at]->result);
      if (other != nullptr && writes(other)) own[op.location] = written_by(other);
      if (other != nullptr && shows_branches(other) &&
          (!writes(other) || written_by(other) != written_by(steps_[at])))
        operation.data_from |= only(read);
    }
  }

  void find_dependencies() {
    for (Operation& each : execution_.operations) each.data_from = each.control_from = 0;
    for (std::size_t read = 0; read < steps_.size(); ++read) {
      const Op& op = op_of(steps_[read]);
      if (!op.reads() || layout_.locations[op.location].storage == Storage::ghost) continue;
      // A wait is a loop, and so a branch, whatever values it is ever given.
      for (std::size_t at = read + 1;
           op.may_block && at < steps_.size() && steps_[at]->thread == steps_[read]->thread; ++at)
        execution_.operations[at].control_from |= only(read);
      std::set<Value> others = values_[op.location];
      if (dependencies_ == Dependencies::fewest) {
        others = {layout_.locations[op.location].initial};
        for (const std::size_t write : execution_.coherence[op.location])
          others.insert(written_by(steps_[write]));
      }
      for (const Value value : others) compare(read, value);
    }
  }

  [[nodiscard]] bool has_load_buffering() const {
    Relation causes(steps_.size());
    for (std::size_t at = 0; at < steps_.size(); ++at) {
      if (at > 0 && steps_[at - 1]->thread == steps_[at]->thread) causes.add(at - 1, at);
      if (const auto source = execution_.operations[at].source) causes.add(*source, at);
    }
    return !causes.acyclic();
  }

  void judge() {
    step(200);
    find_dependencies();
    const std::optional<Judgement> judgement = judge_on(processor_, execution_);
    if (!judgement) throw TooLarge();
    if (judgement == Judgement::forbidden) return;
    found_.race |= judgement == Judgement::racy;
    Outcome outcome;
    for (LocationId id = 0; id < values_.size(); ++id) {
      const std::vector<std::size_t>& order = execution_.coherence[id];
      outcome.values.push_back(order.empty() ? layout_.locations[id].initial
                                             : written_by(steps_[order.back()]));
    }
    bool waits = false;
    for (const Point* end : ends_) {
      outcome.exits.push_back(end->op.operand);
      for (const Point* at = end; is_cut(*end) && at != end->repeats; at = at->parent)
        found_.partial |= at->has_effect();
      if (!end->op.ended() && !trees_.blocked(*end, outcome.values)) return;
      waits |= !end->op.ended();
    }
    found_.hang |= waits;
    if (waits) return;
    (has_load_buffering() ? found_.by_load_buffering : in_order_).insert(outcome);
    found_.outcomes.insert(std::move(outcome));
  }

  MemoryModel processor_;
  const Layout& layout_;
  Dependencies dependencies_;
  std::uint64_t steps_left_;
  HistoryTrees trees_;
  Values values_;
  std::vector<std::vector<Path>> paths_;  // by thread

  Path steps_;  // of every thread, end to end
  std::vector<const Point*> ends_;
  ProcessorExecution execution_;
  std::set<Outcome> in_order_;
  ProcessorBehaviours found_;
};

}  // namespace

std::optional<ProcessorBehaviours> enumerate_on(MemoryModel processor, Source& source,
                                                Dependencies dependencies,
                                                std::uint64_t most_steps) {
  try {
    return Enumerator(processor, source, dependencies, most_steps).run();
  } catch (const TooLarge&) {
    return std::nullopt;
  }
}

}  // namespace lockcheck::oracle
