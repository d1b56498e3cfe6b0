#include "enumerator/processor_axioms.h"

#include <algorithm>

namespace lockcheck::oracle {
namespace {

enum class Barrier : std::uint8_t { dmb, dmb_ld, dmb_st, sync, lwsync };

// The names are those of herd7's models.
class Instructions {
 public:
  Instructions(MemoryModel processor, const ProcessorExecution& execution)
      : processor_(processor), execution_(execution) {
    for (const Operation& each : execution.operations) {
      reads_.emplace_back();
      writes_.emplace_back();
      if (each.op.kind == OpKind::fence) add_fence(each);
      if (each.op.accesses() && !each.ghost) add_access(each);
    }
  }

  [[nodiscard]] std::optional<Judgement> judge() {
    if (threads_.size() > kMaxEvents) return std::nullopt;
    relate();
    if (!(po_loc_ | rf_ | co_ | fr_).acyclic()) return Judgement::forbidden;
    if (!(processor_ == MemoryModel::power ? power_allows() : arm_allows()))
      return Judgement::forbidden;
    return has_race() ? Judgement::racy : Judgement::allowed;
  }

 private:
  using Event = std::optional<std::size_t>;

  Set add(const Operation& of) {
    threads_.push_back(of.thread);
    return threads_.size() <= kMaxEvents ? only(threads_.size() - 1) : 0;
  }
  void add(const Operation& of, Barrier barrier) { barriers_.at(std::size_t(barrier)) |= add(of); }

  void add_fence(const Operation& fence) {
    const Order order = fence.op.order;
    if (order == Order::relaxed) return;
    if (processor_ == MemoryModel::power)
      return add(fence, order == Order::seq_cst ? Barrier::sync : Barrier::lwsync);
    if (order >= Order::acq_rel) return add(fence, Barrier::dmb);
    add(fence, Barrier::dmb_ld);
    if (order == Order::release) add(fence, Barrier::dmb_st);
  }

  void add_access(const Operation& access) {
    const Op& op = access.op;
    const bool is_power = processor_ == MemoryModel::power;
    const bool is_release = op.kind != OpKind::load && releases(op.order);
    const bool is_acquire =
        op.reads() &&
        (acquires(op.order) || (op.kind == OpKind::compare_exchange && acquires(op.failure_order)));
    if (is_power && op.order == Order::seq_cst) add(access, Barrier::sync);
    if (is_power && op.order != Order::seq_cst && is_release) add(access, Barrier::lwsync);
    Set own = 0;
    if (op.reads()) {
      reads_.back() = threads_.size();
      r_ |= own = add(access);
      a_ |= is_acquire ? own : 0;
      tested_ |= op.kind == OpKind::compare_exchange && processor_ != MemoryModel::arm ? own : 0;
    }
    if (access.writes) {
      writes_.back() = threads_.size();
      const Set write = add(access);
      w_ |= write;
      l_ |= is_release ? write : 0;
      own |= write;
    }
    x_ |= op.kind == OpKind::update || op.kind == OpKind::compare_exchange ? own : 0;
    plain_ |= op.order == Order::plain ? own : 0;
    if (is_power && op.role == LockRole::acquire_spin) add(access, Barrier::lwsync);
  }

  static void link(Relation& relation, Event from, Event to) {
    if (from && to) relation.add(*from, *to);
  }

  void relate() {
    const std::size_t size = threads_.size();
    po_ = loc_ = rf_ = co_ = fr_ = rmw_ = data_ = ctrl_ = Relation(size);
    for (std::size_t later = 0; later < size; ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (threads_[earlier] == threads_[later]) po_.add(earlier, later);
      }
    }
    const std::vector<Operation>& all = execution_.operations;
    for (std::size_t at = 0; at < all.size(); ++at) {
      link(rmw_, reads_[at], writes_[at]);
      if (all[at].source) link(rf_, writes_[*all[at].source], reads_[at]);
      for (std::size_t other = 0; other < all.size(); ++other) {
        if ((all[at].data_from & only(other)) != 0) link(data_, reads_[other], writes_[at]);
        if ((all[at].control_from & only(other)) != 0) link(ctrl_, reads_[other], writes_[at]);
        if (all[at].op.location != all[other].op.location) continue;
        for (const Event from : {reads_[at], writes_[at]}) {
          for (const Event to : {reads_[other], writes_[other]}) link(loc_, from, to);
        }
      }
    }
    for (const std::vector<std::size_t>& writes : execution_.coherence) {
      for (std::size_t at = 1; at < writes.size(); ++at)
        link(co_, writes_[writes[at - 1]], writes_[writes[at]]);
    }
    co_ = co_.closure();
    for (std::size_t at = 0; at < all.size(); ++at) {
      if (!reads_[at]) continue;
      const std::vector<std::size_t>& writes = execution_.coherence[all[at].op.location];
      auto later = all[at].source ? std::ranges::find(writes, *all[at].source) + 1 : writes.begin();
      for (; later != writes.end(); ++later) link(fr_, reads_[at], writes_[*later]);
    }
    ctrl_ = ctrl_ | po_.from(tested_).to(w_);
    po_loc_ = po_ & loc_;
  }

  [[nodiscard]] Relation external(const Relation& relation) const { return relation - po_; }
  [[nodiscard]] Relation across(Barrier barrier) const {
    return (po_.to(barriers_.at(std::size_t(barrier))) * po_).within(r_ | w_);
  }
  [[nodiscard]] Relation lrs() const { return po_loc_.from(w_).to(r_) - po_loc_.to(w_) * po_loc_; }

  [[nodiscard]] Relation arm_barriers() const {
    Set amo_writes = 0;
    for (std::size_t read = 0; processor_ == MemoryModel::arm && read < threads_.size(); ++read)
      amo_writes |= rmw_.from(a_).to(l_).after(read);
    const Relation bob = across(Barrier::dmb) | across(Barrier::dmb_ld).from(r_) |
                         across(Barrier::dmb_st).within(w_) | po_.from(l_).to(a_) |
                         po_.from(a_ | amo_writes) | po_.to(l_);
    return bob.within(r_ | w_) | rmw_ | lrs().from(x_).to(a_) | po_loc_.to(w_);
  }

  [[nodiscard]] bool arm_allows() const {
    return (external(rf_ | co_ | fr_) | data_ | ctrl_ | data_ * lrs() | arm_barriers()).acyclic();
  }

  [[nodiscard]] Relation power_fences() const {
    return across(Barrier::sync) | (across(Barrier::lwsync) - po_.from(w_).to(r_));
  }

  [[nodiscard]] bool power_allows() const {
    const Relation rfe = external(rf_);
    const Relation fre = external(fr_);
    const Relation coe = external(co_);
    const Relation ii0 = data_ | (rf_ & po_) | (po_loc_ & fre * rfe);
    const Relation ci0 = po_.from(a_).to(r_ | w_) | (po_loc_ & coe * rfe);
    const Relation cc0 = data_ | po_loc_ | ctrl_;
    Relation ii(threads_.size());
    Relation ic = ii;
    Relation ci = ii;
    Relation cc = ii;
    for (std::array<Relation, 4> before = {po_, po_, po_, po_};
         before != std::array{ii, ic, ci, cc};) {
      before = {ii, ic, ci, cc};
      ii = ii0 | ci | ic * ci | ii * ii;
      ic = ii | cc | ic * cc | ii * ic;
      ci = ci0 | ci * ii | cc * ci;
      cc = cc0 | ci | ci * ic | cc * cc;
    }
    const Relation hb = ii.within(r_) | ic.from(r_).to(w_) | power_fences() | rfe;
    const Relation hb_star = hb.closure().or_same();
    const Relation propbase = rfe.or_same() * power_fences() * hb_star;
    const Relation chapo = rfe | fre | coe | fre * rfe | coe * rfe;
    const Relation prop = propbase.within(w_) | chapo.or_same() * propbase.closure().or_same() *
                                                    across(Barrier::sync) * hb_star;
    return hb.acyclic() && (co_ | prop).acyclic() && (fre * prop * hb_star).irreflexive() &&
           (co_ | po_.within(x_)).acyclic();
  }

  [[nodiscard]] bool has_race() const {
    const Relation own = processor_ == MemoryModel::power
                             ? power_fences() | po_.from(a_).to(r_ | w_) | po_loc_.to(w_)
                             : arm_barriers();
    const Relation ordered = (own | external(rf_).within(~plain_)).closure();
    for (std::size_t second = 0; second < threads_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const Set both = only(first) | only(second);
        if (loc_.has(first, second) && !po_.has(first, second) && (both & w_) != 0 &&
            (both & plain_) != 0 && !ordered.has(first, second) && !ordered.has(second, first))
          return true;
      }
    }
    return false;
  }

  MemoryModel processor_;
  const ProcessorExecution& execution_;
  std::vector<ThreadId> threads_;  // by event
  std::vector<Event> reads_;       // by operation
  std::vector<Event> writes_;
  std::array<Set, 5> barriers_{};
  Set r_ = 0, w_ = 0, a_ = 0, l_ = 0, x_ = 0, plain_ = 0, tested_ = 0;
  Relation po_{0}, loc_{0}, po_loc_{0}, rf_{0}, co_{0}, fr_{0}, rmw_{0}, data_{0}, ctrl_{0};
};

}  // namespace

std::optional<Judgement> judge_on(MemoryModel processor, const ProcessorExecution& execution) {
  return Instructions(processor, execution).judge();
}

}  // namespace lockcheck::oracle
