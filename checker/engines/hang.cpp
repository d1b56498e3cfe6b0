#include "engines/hang.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <map>
#include <set>

#include "program/counterexample.h"
#include "support/components.h"

namespace lockcheck {
namespace {

constexpr std::size_t kStatesBetweenLimits = 1024;
constexpr std::size_t kBytesBesideMemory = 100;

std::uint64_t bit_of(std::size_t thread) { return std::uint64_t{1} << thread; }

states::Key pair_of(std::uint32_t high, std::uint32_t low) {
  return states::Key{high} << 32U | low;
}

// Who waits for whom, in every state of a closed set.
class Waits {
 public:
  explicit Waits(std::size_t threads) : waits_for_(threads, ~std::uint64_t{0}) {}

  void add_state(Standing threads) {
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      const std::uint64_t holders = holders_in_the_way(threads, threads[thread]->locks);
      waits_for_[thread] &= holders;
      if (holders == 0) not_kept_out_ |= bit_of(thread);
      if (is_out(threads[thread]->op)) out_ |= bit_of(thread);
      failed_ |= threads[thread]->op.kind == OpKind::fail;
    }
  }

  void add_step(ThreadId thread, bool progress) {
    moving_ |= bit_of(thread);
    if (progress) out_ |= bit_of(thread);
  }

  // A cycle of waits is a deadlock. Otherwise the cause is a thread that no lock's holder keeps
  // waiting: a livelock if it goes round, and a lost wakeup if it sleeps. With none, a lock's
  // holder never lets go, and that is a deadlock too. Empty if there is no hang.
  [[nodiscard]] std::string_view kind() const {
    std::uint64_t stuck = 0;
    for (std::size_t thread = 0; thread < waits_for_.size(); ++thread)
      stuck |= bit_of(thread) & ~out_;
    if (stuck == 0 || failed_) return {};
    const std::uint64_t causes = stuck & not_kept_out_;
    if (causes == 0 || has_cycle()) return kDeadlock;
    return (causes & moving_) != 0 ? kLivelock : kLostWakeup;
  }

 private:
  // A reader waits for other readers too if a writer is waiting, since that may hold it back.
  static std::uint64_t holders_in_the_way(Standing threads, const LockState& waiter) {
    if (!waiter.wanted) return 0;
    const LockId lock = waiter.wanted->lock;
    const bool behind_writer =
        !waiter.only_watches && std::ranges::any_of(threads, [&](const Node* each) {
          return each->locks.wanted == LockHold{lock, true};
        });
    std::uint64_t holders = 0;
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      for (const LockHold& held : threads[thread]->locks.held) {
        if (held.lock == lock && (held.exclusive || behind_writer)) holders |= bit_of(thread);
      }
    }
    return holders;
  }

  [[nodiscard]] bool has_cycle() const {
    std::uint64_t rest = ~std::uint64_t{0};
    for (std::uint64_t before = 0; before != rest;) {
      before = std::exchange(rest, 0);
      for (std::size_t thread = 0; thread < waits_for_.size(); ++thread) {
        if ((waits_for_[thread] & before) != 0) rest |= bit_of(thread);
      }
    }
    return rest != 0;
  }

  std::vector<std::uint64_t> waits_for_;  // by thread: the holders that are always in its way
  std::uint64_t not_kept_out_ = 0;        // at some time, no holder is in their way
  std::uint64_t out_ = 0;
  std::uint64_t moving_ = 0;
  bool failed_ = false;
};

}  // namespace

std::string_view classify_hang(Standing threads) {
  Waits waits(threads.size());
  waits.add_state(threads);
  assert(!waits.kind().empty());
  return waits.kind();
}

bool may_join_wait_cycle(const Layout& layout, const Node& node) {
  return node.op.may_block && !node.op.may_rest && node.locks.wanted && !node.locks.held.empty() &&
         layout.locations[node.op.location].lock == node.locks.wanted->lock;
}

bool has_wait_cycle(Standing threads) {
  std::vector<const Node*> rest(threads.begin(), threads.end());
  while (!rest.empty()) {
    std::set<LockHold> held;
    for (const Node* each : rest) held.insert(each->locks.held.begin(), each->locks.held.end());
    const auto gets_on = [&](const Node* each) {
      const std::optional<LockHold>& wanted = each->locks.wanted;
      return !wanted || !(held.contains({wanted->lock, true}) ||
                          (wanted->exclusive && held.contains({wanted->lock, false})));
    };
    if (std::erase_if(rest, gets_on) == 0) return true;
  }
  return false;
}

HangSearch::HangSearch(Program& program, std::function<void(const HangSearch&)> heed_limits)
    : program_(program),
      heed_limits_(std::move(heed_limits)),
      cells_(program.layout()),
      threads_(program.layout().threads.size()),
      memory_(cells_.initial()) {}

std::size_t HangSearch::bytes() const {
  return states() * sizeof(State) + keys_.bytes() + node_pairs_.bytes() +
         memories_.size() * (kBytesBesideMemory + cells_.size());
}

void HangSearch::forget() {
  memory_numbers_.clear();
  memories_.clear();
  node_pairs_ = {};
  keys_ = {};
  states_.clear();
  kinds_.clear();
}

std::optional<std::string_view> HangSearch::judge(Standing threads,
                                                  const std::function<Value(LocationId)>& newest) {
  for (LocationId location = 0; location < program_.layout().locations.size(); ++location) {
    cells_.set(memory_, location, newest(location));
  }
  const Number state = number_of(threads, number_of_memory());
  for (ThreadId thread = 0; thread < threads.size() && !states_[state].judged; ++thread) {
    if (!can_get_out(state, thread)) judge_all_from(state);
  }
  const auto hang = kinds_.find(state);
  if (hang == kinds_.end()) return std::nullopt;
  return hang->second;
}

HangSearch::Number HangSearch::number_of_memory() {
  const auto [entry, is_new] = memory_numbers_.try_emplace(
      std::string(reinterpret_cast<const char*>(memory_.data()), cells_.size()), memories_.size());
  if (is_new) memories_.push_back(&entry->first);
  return entry->second;
}

HangSearch::Number HangSearch::number_of(Standing threads, Number memory) {
  Number nodes = 0;
  Threads out = 0;
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    const Node& node = *threads[thread];
    nodes = thread == 0 ? node.id : node_pairs_.number(pair_of(nodes, node.id));
    if (is_out(node.op)) out |= node.op.kind == OpKind::fail ? ~Threads{0} : bit_of(thread);
  }
  const Number state = keys_.number(pair_of(nodes, memory));
  if (state == states_.size()) states_.push_back({out});
  return state;
}

void HangSearch::unpack(Number state) {
  if (++unpacked_ % kStatesBetweenLimits == 0) heed_limits_(*this);
  states::Key key = keys_.keys()[state];
  memory_number_ = static_cast<Number>(key);
  std::memcpy(memory_.data(), memories_[memory_number_]->data(), cells_.size());
  for (std::size_t thread = threads_.size(); thread-- > 0;) {
    key = thread == 0 ? key >> 32U : node_pairs_.keys()[key >> 32U];
    threads_[thread] = &program_.node(static_cast<NodeId>(key));
  }
}

void HangSearch::add_steps(ThreadId thread, std::vector<Step>& steps) {
  const Node& node = *threads_[thread];
  const Op& op = node.op;
  if (op.ended()) return;
  const Value before = op.accesses() ? cells_.get(memory_, op.location) : 0;
  for (Value choice = 0; choice < (op.kind == OpKind::choose ? op.operand : 1); ++choice) {
    const Edge& edge = program_.step(node, op.reads() ? before : choice);
    if (edge.effect.blocked) return;
    const bool writes = op.writes_after(edge.result);
    if (writes) cells_.set(memory_, op.location, edge.effect.written);
    const Number memory = writes ? number_of_memory() : memory_number_;
    threads_[thread] = edge.next;
    steps.push_back({number_of(threads_, memory), thread, edge.effect.progress});
    threads_[thread] = &node;
    if (writes) cells_.set(memory_, op.location, before);
  }
}

// Depth first, since one way out is enough. The thread itself moves first, then those that are in
// the middle of something, and last those that would begin new work.
bool HangSearch::can_get_out(Number start, ThreadId thread) {
  const Threads own = bit_of(thread);
  struct Visit {
    Number state;
    std::size_t depth;
  };
  std::vector<Visit> pending{{start, 0}};
  std::vector<Number> way;
  std::vector<Step> steps;
  for (++walks_; !pending.empty();) {
    const Visit visit = pending.back();
    pending.pop_back();
    if (std::exchange(states_[visit.state].last_walk, walks_) == walks_) continue;
    way.resize(visit.depth);
    way.push_back(visit.state);

    bool out = (states_[visit.state].can_get_out & own) != 0;
    steps.clear();
    if (!out) {
      unpack(visit.state);
      for (const bool busy : {false, true}) {
        for (ThreadId other = 0; other < threads_.size(); ++other) {
          if (other != thread && is_out(threads_[other]->op) != busy) add_steps(other, steps);
        }
      }
      add_steps(thread, steps);
    }
    for (const Step& step : steps) {
      out |= (step.progress && step.thread == thread) || (states_[step.to].can_get_out & own) != 0;
      pending.push_back({step.to, way.size()});
    }
    if (!out) continue;
    for (const Number state : way) states_[state].can_get_out |= own;
    return true;
  }
  return false;
}

// All that a judged state leads to is judged, so a closed set is wholly new or wholly old.
void HangSearch::judge_all_from(Number start) {
  std::vector<Number> reached{start};
  std::vector<Arc> arcs;
  std::vector<Step> steps;
  states_[start].last_walk = ++walks_;
  for (std::size_t at = 0; at < reached.size(); ++at) {
    const Number from = reached[at];
    unpack(from);
    steps.clear();
    for (ThreadId thread = 0; thread < threads_.size(); ++thread) add_steps(thread, steps);
    // With a loop at each state, each is in a component.
    arcs.push_back({from, from});
    for (const Step& step : steps) {
      arcs.push_back({from, step.to});
      State& to = states_[step.to];
      if (!to.judged && std::exchange(to.last_walk, walks_) != walks_) reached.push_back(step.to);
    }
  }

  const std::vector<std::uint32_t> components = cyclic_components(arcs);
  std::unordered_map<Number, std::uint32_t> component_of;
  for (std::size_t at = 0; at < arcs.size(); ++at) {
    if (arcs[at].from == arcs[at].to) component_of[arcs[at].from] = components[at];
  }
  std::map<std::uint32_t, std::vector<Number>> closed;
  for (const Number state : reached) closed[component_of[state]].push_back(state);
  for (std::size_t at = 0; at < arcs.size(); ++at) {
    if (components[at] == kAcyclic) closed.erase(component_of[arcs[at].from]);
  }
  for (const auto& [component, members] : closed) judge_closed_set(members);
  for (const Number state : reached) states_[state].judged = true;
}

void HangSearch::judge_closed_set(const std::vector<Number>& members) {
  Waits waits(threads_.size());
  std::vector<Step> steps;
  for (const Number state : members) {
    unpack(state);
    waits.add_state(threads_);
    steps.clear();
    for (ThreadId thread = 0; thread < threads_.size(); ++thread) add_steps(thread, steps);
    for (const Step& step : steps) waits.add_step(step.thread, step.progress);
  }
  if (waits.kind().empty()) return;
  for (const Number state : members) kinds_[state] = waits.kind();
}

}  // namespace lockcheck
