#include "processors/reordered_run.h"

#include <algorithm>

namespace lockcheck::processors {

ReorderedSource::Run::Run(ReorderedSource& source, ThreadId thread)
    : source_(source), node_(&source.program_.root(thread)) {
  follow(source.program_.start_of(thread));
  settle();
}

ReorderedSource::Run::Run(ReorderedSource& source, std::span<const Value> identity)
    : source_(source),
      node_(&source.program_.node(static_cast<NodeId>(identity[0]))),
      made_(static_cast<MadeId>(identity[1])),
      stage_(static_cast<Stage>(identity[2])),
      after_order_(static_cast<Order>(identity[3])),
      after_(static_cast<FenceRole>(identity[4])),
      choice_(identity[5]),
      views_to_rejoin_(static_cast<std::uint8_t>(identity[6])) {
  settle();
}

std::vector<Value> ReorderedSource::Run::identity() const {
  return {node_->id,
          made_,
          static_cast<Value>(stage_),
          static_cast<Value>(after_order_),
          static_cast<Value>(after_),
          choice_,
          views_to_rejoin_};
}

const Failure& ReorderedSource::Run::failure() const {
  static const Failure kImpossible{"impossible", {}, {}, true};
  return stage_ == Stage::impossible ? kImpossible : node_->failure;
}

const ReorderedSource::Option& ReorderedSource::Run::option() const {
  return source_.options(question()).at(choice_ - kFirstOption);
}

bool ReorderedSource::Run::owes_a_store() const {
  return made_ != 0 && source_.made(made_).back().only_helps;
}

// Nothing if this stage has no operation.
std::optional<Op> ReorderedSource::Run::next_op() const {
  if (choice_ >= kFirstOption) {
    Op early = option().op;
    early.view_ahead = view_for(option().offer);
    return early;
  }
  const bool may_go_ahead = stage_ == Stage::after
                                ? after_ == FenceRole::after_release
                                : stage_ == Stage::before && node_->op.accesses();
  if (may_go_ahead && choice_ == kNotAsked) {
    if (const std::size_t count = source_.options(question()).size(); count > 0)
      return Op{.kind = OpKind::choose, .operand = (owes_a_store() ? 0 : 1) + count};
  }
  const Emitted code = emitted(node_->op, source_.reading_, source_.layout_);
  switch (stage_) {
    case Stage::after:
      if (after_ == FenceRole::none && after_order_ == Order::relaxed) return std::nullopt;
      if (after_ == FenceRole::after_release && made_ != 0)
        return fence(after_order_, FenceRole::late_release);
      return fence(after_order_, after_);
    case Stage::rejoin:
      return Op{
          .kind = OpKind::fence, .fence_role = FenceRole::rejoins, .views_known = views_to_rejoin_};
    case Stage::impossible:
      return Op{.kind = OpKind::fail};
    case Stage::before:
      return code.before;
    case Stage::probe:
      return code.probe;
    case Stage::opening:
      return code.opening;
    default:
      return code.op;
  }
}

void ReorderedSource::Run::settle() {
  std::optional<Op> next;
  while (!(next = next_op())) {
    if (stage_ == Stage::after) {
      catch_up();
    } else {
      stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
      choice_ = kInOrder;
    }
  }
  op_ = *next;
}

// An acquire gets a view of its own while there is one, and so does an atomic write after it. What
// lies between two of them can then be told of the first alone. The numbers never fall along a
// list.
std::uint8_t ReorderedSource::Run::view_for(const Offer& offer) const {
  const std::vector<Made>& made = source_.made(made_);
  if (made.empty()) return 0;
  const std::uint8_t last = made.back().view_ahead;
  const Op& op = offer.node->op;
  const bool follows_acquire = std::ranges::any_of(made, [&](const Made& each) {
    return each.view_ahead == last && each.op.order > Order::relaxed;
  });
  const bool is_atomic_write = op.accesses() && op.kind != OpKind::load && op.order != Order::plain;
  const bool needs_own =
      !offer.read_only && (op.order > Order::relaxed || (is_atomic_write && follows_acquire));
  return std::min<std::uint8_t>(last + (needs_own ? 1 : 0), source_.layout_.views_ahead - 1);
}

void ReorderedSource::Run::plan_to_rejoin() {
  std::vector<Made> rest = source_.made(made_);
  views_to_rejoin_ = views_known_before(rest, source_.layout_, source_.reading_);
  for (Made& each : rest) each.view_ahead -= std::min(each.view_ahead, views_to_rejoin_);
  made_ = source_.number_of(rest);
}

// Goes past what has been made already. A thread that is ahead of itself is never idle.
void ReorderedSource::Run::catch_up() {
  // The store could not go after all, or it passes the fence that has now been run.
  if (made_ != 0) {
    std::vector<Made> unbound = source_.made(made_);
    for (Made& each : unbound) each.only_helps = false;
    made_ = source_.number_of(unbound);
  }
  const MadeId before = made_;
  while (made_ != 0 && node_->op.kind != OpKind::fail) {
    std::vector<Made> rest = source_.made(made_);
    const auto own = first_of(*node_, rest);
    if (node_->op.kind == OpKind::idle) {
      if (listener_) listener_(0, false, {});
      follow(source_.program_.step(*node_, 0));
      continue;
    }
    if (own == rest.end() &&
        passing_of(node_->op, source_.reading_, source_.layout_) == Passing::free)
      break;
    if (own != rest.end() && own->read_only) break;
    const Edge* const edge = own != rest.end() && own->op == node_->op
                                 ? &source_.program_.step(*node_, own->result)
                                 : nullptr;
    if (edge == nullptr || edge->effect.blocked ||
        (node_->op.reads() && node_->op.writes_after(own->result) &&
         edge->effect.written != own->written)) {
      // A result that is new has shown a dependency. No processor has this run, and the next
      // Lookahead will not offer it.
      made_ = 0;
      break;
    }
    rest.erase(own);
    made_ = source_.number_of(rest);
    follow(*edge);
  }
  if (made_ != before) plan_to_rejoin();
  stage_ = views_to_rejoin_ > 0 ? Stage::rejoin : Stage::before;
  choice_ = kNotAsked;
}

void ReorderedSource::Run::follow(const Edge& edge) {
  effect_.append(edge.effect);
  node_ = edge.next;
}

void ReorderedSource::Run::advance(Value result) {
  effect_ = {};
  if (choice_ >= kFirstOption) {
    complete_early(result);
  } else if (op_.kind == OpKind::choose && stage_ != Stage::operation) {
    choice_ = (owes_a_store() ? kFirstOption : kInOrder) + result;
  } else if (stage_ == Stage::after) {
    after_ = FenceRole::none;
    after_order_ = Order::relaxed;
  } else if (stage_ == Stage::operation ||
             (stage_ == Stage::probe && result != node_->op.operand)) {
    complete(result);
  } else {
    choice_ = stage_ == Stage::rejoin ? kNotAsked : kInOrder;
    views_to_rejoin_ = 0;
    stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
  }
  settle();
}

void ReorderedSource::Run::complete(Value result) {
  const Node& node = *node_;
  const Edge& edge = source_.program_.step(node, result);
  effect_.blocked = edge.effect.blocked;
  if (effect_.blocked) return;
  if (listener_) listener_(result, true, {});
  effect_.written = edge.effect.written;
  if (made_ != 0) {
    std::vector<Made> rest = source_.made(made_);
    const auto own = first_of(node, rest);
    // An update reads once. The run in which it reads what it read early is another.
    if (own != rest.end() && own->result != result) {
      stage_ = Stage::impossible;
      choice_ = kInOrder;
      return;
    }
    if (own != rest.end()) rest.erase(own);
    made_ = source_.number_of(rest);
  }
  const std::optional<Op> after = emitted(node.op, source_.reading_, source_.layout_).after;
  if (after && node.op.writes_after(result)) {
    after_order_ = after->order;
    after_ = after->fence_role;
  }
  follow(edge);
  stage_ = Stage::after;
  choice_ = kNotAsked;
}

// An operation that could wait is only tried. If that fails, the thread goes on in order.
void ReorderedSource::Run::complete_early(Value result) {
  const Offer offer = option().offer;
  const Node& node = *offer.node;
  Made made{node.op,         node.op.kind == OpKind::choose ? node.position : Position(),
            result,          0,
            offer.read_only, op_.view_ahead};
  choice_ = kInOrder;
  if (!offer.read_only && node.op.reads()) {
    if (node.op.writes_after(result) != op_.writes_after(result)) return;
    if (node.op.may_block || node.op.writes_after(result)) {
      const Effect& effect = source_.program_.step(node, result).effect;
      if (effect.blocked) return;
      made.written = effect.written;
    }
  }
  effect_.written = node.op.kind == OpKind::store ? node.op.operand : made.written;
  if (listener_ && !offer.read_only) listener_(result, true, results_on_the_way(offer));
  std::vector<Made> all = source_.made(made_);
  for (Made& each : all) each.only_helps = false;
  made.only_helps =
      source_.delays_helpers_ && (!offer.is_store || offer.read_only || !op_.writes_after(result));
  all.push_back(made);
  made_ = source_.number_of(all);
  choice_ = kNotAsked;
}

// Less those at the start that have been made, which the validator has gone past already.
std::vector<Value> ReorderedSource::Run::results_on_the_way(const Offer& offer) const {
  const std::scoped_lock lock(source_.mutex_);
  std::vector<Made> rest = source_.made(made_);
  std::vector<Value> results;
  for (const Edge* edge : source_.lookahead_.way_to(*node_, rest, offer)) {
    const auto own = first_of(*edge->from, rest);
    if (results.empty() && own != rest.end() && !own->read_only) {
      rest.erase(own);
    } else {
      results.push_back(edge->result);
    }
  }
  return results;
}

}  // namespace lockcheck::processors
