#include "validator/processor_axioms.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "validator/dependencies.h"
#include "validator/matrix.h"

namespace lockcheck::validator {
namespace {

// The work grows with the cube of this.
constexpr std::size_t kMostAccesses = 6000;

// The barriers that its thread has run before an access, counted by what they order.
struct Barriers {
  unsigned full = 0;    // dmb ish, sync
  unsigned loads = 0;   // loads before all: dmb ishld, lwsync
  unsigned stores = 0;  // stores before stores: dmb ishst, lwsync
};

// An update is a read and then a write.
struct Access {
  EventId event = 0;
  ThreadId thread = 0;
  LocationId location = 0;
  bool writes = false;
  bool plain = false;
  bool acquires = false;
  bool releases = false;
  bool exclusive = false;  // it is part of an update, or of an attempt at one
  bool branches = false;   // the instructions of its operation branch on what it reads
  std::size_t age = 0;     // the place in coherence order of the write that it is, or reads
  EventId source = kInitialWrite;
  Barriers barriers{};
};

void count_fence(MemoryModel processor, Order order, Barriers& barriers) {
  if (order == Order::relaxed) return;
  const bool is_power = processor == MemoryModel::power;
  barriers.full += order == Order::seq_cst || (order == Order::acq_rel && !is_power) ? 1 : 0;
  barriers.loads += 1;
  barriers.stores += is_power || order != Order::acquire ? 1 : 0;
}

// A plain access to what no two threads share orders nothing.
std::vector<bool> shared_locations(const Execution& execution) {
  std::vector<std::set<ThreadId>> users(execution.coherence.size());
  for (const Action& action : execution.actions) {
    if (action.accesses()) users[action.location].insert(action.thread);
  }
  std::vector<bool> shared;
  for (LocationId location = 0; location < users.size(); ++location)
    shared.push_back(users[location].size() > 1 && !execution.coherence[location].empty());
  return shared;
}

// Each thread's, in program order.
std::vector<Access> accesses_of(const Execution& execution, MemoryModel processor) {
  std::vector<std::size_t> ages(execution.actions.size());
  for (const std::vector<EventId>& writes : execution.coherence) {
    for (std::size_t at = 0; at < writes.size(); ++at) ages[writes[at]] = at + 1;
  }
  const std::vector<bool> shared = shared_locations(execution);
  std::vector<Access> all;
  for (ThreadId thread = 0; thread < execution.layout->threads.size(); ++thread) {
    Barriers barriers;
    for (const EventId event : execution.events_of(thread)) {
      const Action& action = execution[event];
      if (action.is_fence()) count_fence(processor, action.order, barriers);
      const bool plain = action.order == Order::plain;
      if (!action.accesses_memory() || (plain && !shared[action.location])) continue;
      // One sequence of instructions serves a compare-exchange whether it writes or not.
      const bool compares = action.kind == OpKind::compare_exchange;
      const Order order = compares ? action.asked : action.order;
      const bool is_release = action.kind != OpKind::load && releases(order);
      if (processor == MemoryModel::power && (is_release || order == Order::seq_cst))
        count_fence(processor, order == Order::seq_cst ? order : Order::release, barriers);
      Access access{.event = event,
                    .thread = thread,
                    .location = action.location,
                    .plain = plain,
                    .exclusive = compares || action.kind == OpKind::update,
                    .barriers = barriers};
      if (action.reads) {
        Access& read = all.emplace_back(access);
        read.acquires = acquires(order) || acquires(action.order);
        read.branches = action.waits || (compares && processor != MemoryModel::arm);
        read.source = action.reads_from;
        read.age = read.source == kInitialWrite ? 0 : ages[read.source];
      }
      access.writes = true;
      access.releases = is_release;
      access.age = ages[event];
      if (action.writes) all.push_back(access);
      if (processor == MemoryModel::power && action.takes_spinlock)
        count_fence(processor, Order::acq_rel, barriers);
    }
  }
  if (all.size() > kMostAccesses) throw Refuted("it is too long to hold against the axioms");
  return all;
}

class Axioms {
 public:
  Axioms(const Execution& execution, MemoryModel processor)
      : processor_(processor), accesses_(accesses_of(execution, processor)) {}

  [[nodiscard]] Matrix none() const { return Matrix(accesses_.size()); }

  // As if every write depended on every read before it.
  [[nodiscard]] Matrix all_dependencies() const {
    return in_order([](const Access& a, const Access& b) { return !a.writes && b.writes; });
  }

  [[nodiscard]] Matrix from_read_to_write(const Relation& pairs) const {
    const std::set<std::pair<EventId, EventId>> listed(pairs.begin(), pairs.end());
    return in_order([&](const Access& a, const Access& b) {
      return !a.writes && b.writes && listed.contains({a.event, b.event});
    });
  }

  // Empty if all hold.
  [[nodiscard]] std::string_view broken(const Matrix& data, const Matrix& control) const {
    if (!(po_loc_ | rf_ | co_ | fr_).acyclic())
      return "coherence: po-loc | rf | co | fr has a cycle";
    return processor_ == MemoryModel::power ? broken_on_power(data, control | branches_)
                                            : broken_on_arm(data, control | branches_);
  }

  [[nodiscard]] std::optional<std::pair<EventId, EventId>> first_race() const {
    const Matrix seen = rfe_ & where([](auto& a, auto& b) { return !a.plain && !b.plain; });
    const Matrix own = processor_ == MemoryModel::power
                           ? barriers_ | acquired_ | (po_loc_ & to_write_)
                           : ordered_on_arm();
    const Matrix ordered = (own | seen).plus();
    std::optional<std::pair<EventId, EventId>> race;
    for (std::size_t one = 0; one < accesses_.size(); ++one) {
      for (std::size_t other = 0; other < accesses_.size(); ++other) {
        const Access& a = accesses_[one];
        const Access& b = accesses_[other];
        if (a.event < b.event && a.thread != b.thread && a.location == b.location &&
            (a.writes || b.writes) && (a.plain || b.plain) && !ordered.has(one, other) &&
            !ordered.has(other, one) && (!race || b.event < race->second))
          race = {a.event, b.event};
      }
    }
    return race;
  }

 private:
  template <class Holds>
  [[nodiscard]] Matrix where(const Holds& holds) const {
    return {accesses_.size(), [&](std::size_t from, std::size_t to) {
              return holds(accesses_[from], accesses_[to]);
            }};
  }
  template <class Holds>
  [[nodiscard]] Matrix in_order(const Holds& holds) const {
    return where([&](auto& a, auto& b) { return a.thread == b.thread && &a < &b && holds(a, b); });
  }

  // Alglave et al., "Armed Cats", 2021: lws, aob and bob.
  [[nodiscard]] Matrix ordered_on_arm() const {
    const auto is_full_barrier = [&](const Access& a) {
      return processor_ == MemoryModel::arm && a.exclusive && a.releases && (&a - 1)->acquires;
    };
    return barriers_ | acquired_ | (po_loc_ & to_write_) |
           (last_own_write_ & where([](auto& a, auto& b) { return a.exclusive && b.acquires; })) |
           in_order([&](auto& a, auto& b) {
             return b.releases || (a.releases && b.acquires) || is_full_barrier(a);
           });
  }

  [[nodiscard]] std::string_view broken_on_arm(const Matrix& data, const Matrix& control) const {
    const Matrix observed = external_ & (rf_ | co_ | fr_);
    return (observed | ordered_on_arm() | data | control | data * last_own_write_).acyclic()
               ? ""
               : "Arm's external visibility: ordered-before has a cycle";
  }

  // Alglave, Maranget and Tautschnig, "Herding Cats", 2014. An access is initiated (i) and then
  // committed (c), and the four relations order those moments.
  [[nodiscard]] Matrix preserved_on_power(const Matrix& data, const Matrix& control) const {
    Matrix ii = data | (rf_ & po_loc_) | (po_loc_ & (fr_ & external_) * rfe_);
    Matrix ci = acquired_ | (po_loc_ & (co_ & external_) * rfe_);
    Matrix cc = data | po_loc_ | control;
    Matrix ic = none();
    for (std::array before{ic, ic, ic, ic}; before != std::array{ii, ic, ci, cc};) {
      before = {ii, ic, ci, cc};
      ci = ci | ci * ii | cc * ci;
      ii = (ii | ci | ic * ci).plus();
      cc = (cc | ci | ci * ic).plus();
      ic = ic | ii | cc | ic * cc | ii * ic;
    }
    return where([](auto& a, auto&) { return !a.writes; }) & (ii | (ic & to_write_));
  }

  [[nodiscard]] std::string_view broken_on_power(const Matrix& data, const Matrix& control) const {
    const Matrix happens_before = (preserved_on_power(data, control) | barriers_ | rfe_).plus();
    if (!happens_before.irreflexive()) return "POWER's happens-before: it has a cycle";
    const Matrix then = happens_before.or_equal();
    const Matrix fre = fr_ & external_;
    const Matrix overwrites = fre | (co_ & external_);
    const Matrix base = (barriers_ | rfe_ * barriers_) * then;
    const Matrix propagates =
        (base & where([](auto& a, auto& b) { return a.writes && b.writes; })) |
        (rfe_ | overwrites | overwrites * rfe_).or_equal() * base.star() * full_barriers_ * then;
    if (!(co_ | propagates).acyclic()) return "POWER's propagation: co | prop has a cycle";
    if (!(fre * propagates * then).irreflexive())
      return "POWER's observation: a read misses a write that has reached it";
    const Matrix exclusives = in_order([](auto& a, auto& b) { return a.exclusive && b.exclusive; });
    return (co_ | exclusives).acyclic() ? ""
                                        : "POWER's order of conditional stores: it has a cycle";
  }

  static bool is_later(const Access& a, const Access& b) {
    return a.location == b.location && b.writes && a.age < b.age;
  }

  MemoryModel processor_;
  std::vector<Access> accesses_;
  Matrix external_ = where([](auto& a, auto& b) { return a.thread != b.thread; });
  Matrix to_write_ = where([](auto&, auto& b) { return b.writes; });
  Matrix po_loc_ = in_order([](auto& a, auto& b) { return a.location == b.location; });
  Matrix rf_ = where([](auto& a, auto& b) { return a.writes && !b.writes && b.source == a.event; });
  Matrix rfe_ = rf_ & external_;
  Matrix co_ = where([](auto& a, auto& b) { return a.writes && is_later(a, b); });
  Matrix fr_ = where([](auto& a, auto& b) { return !a.writes && is_later(a, b); });
  Matrix acquired_ = in_order([](auto& a, auto&) { return a.acquires; });
  Matrix branches_ = in_order([](auto& a, auto& b) { return a.branches && b.writes; });
  Matrix full_barriers_ =
      in_order([](auto& a, auto& b) { return a.barriers.full < b.barriers.full; });
  Matrix barriers_ = full_barriers_ | in_order([](auto& a, auto& b) {
                       return a.writes ? b.writes && a.barriers.stores < b.barriers.stores
                                       : a.barriers.loads < b.barriers.loads;
                     });

  // From a write to the later reads of its thread that have no other write of that location
  // between.
  Matrix last_own_write_ = [&] {
    const Matrix overwritten = (po_loc_ & to_write_) * po_loc_;
    return po_loc_ & Matrix(accesses_.size(), [&](std::size_t from, std::size_t to) {
             return accesses_[from].writes && !accesses_[to].writes && !overwritten.has(from, to);
           });
  }();
};

}  // namespace

// To find dependencies is to run threads with values that they may never read, so that is done only
// if the answer turns on them.
void expect_allowed_by(MemoryModel processor, const Execution& execution) {
  const Axioms axioms(execution, processor);
  const Matrix all = axioms.all_dependencies();
  if (axioms.broken(all, all).empty()) return;
  std::string_view broken = axioms.broken(axioms.none(), axioms.none());
  if (broken.empty()) {
    const auto [data, control] = dependencies_of(execution);
    broken = axioms.broken(axioms.from_read_to_write(data), axioms.from_read_to_write(control));
  }
  if (!broken.empty()) throw Refuted(fmt::format("it breaks {}", broken));
}

std::optional<std::pair<EventId, EventId>> first_race_on(MemoryModel processor,
                                                         const Execution& execution) {
  return Axioms(execution, processor).first_race();
}

}  // namespace lockcheck::validator
