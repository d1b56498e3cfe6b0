// One thread of a ReorderedSource.
#pragma once

#include "processors/reordered_source.h"

namespace lockcheck::processors {

class ReorderedSource::Run final : public ThreadRun {
 public:
  // Is told of each of the program's own events. An early one has the way to it.
  using Listener = std::function<void(Value result, bool is_the_step, std::vector<Value> passes)>;

  Run(ReorderedSource& source, ThreadId thread);
  Run(ReorderedSource& source, std::span<const Value> identity);

  [[nodiscard]] const Op& op() const override { return op_; }
  [[nodiscard]] Position position() const override { return node_->position; }
  [[nodiscard]] const LockState& locks() const override { return node_->locks; }
  [[nodiscard]] const Failure& failure() const override;
  [[nodiscard]] Description describe() const override { return {}; }
  [[nodiscard]] std::vector<Value> identity() const override;
  [[nodiscard]] const Effect& effect() const override { return effect_; }
  void advance(Value result) override;

  void listen(Listener listener) { listener_ = std::move(listener); }
  [[nodiscard]] bool is_ahead() const { return made_ != 0 && !op_.ended(); }

 private:
  // What is next, in this order. The first two come before the node's own operation. A run that
  // has turned out to be none of the program's goes no further.
  enum class Stage : std::uint8_t { after, rejoin, before, probe, opening, operation, impossible };

  // `choice_` is one of these, or kFirstOption plus the option that is being made.
  static constexpr Value kNotAsked = 0;
  static constexpr Value kInOrder = 1;
  static constexpr Value kFirstOption = 2;

  [[nodiscard]] Question question() const { return {node_->id, made_, stage_ == Stage::after}; }
  [[nodiscard]] const Option& option() const;
  [[nodiscard]] std::optional<Op> next_op() const;
  [[nodiscard]] std::uint8_t view_for(const Offer& offer) const;
  [[nodiscard]] bool owes_a_store() const;
  void plan_to_rejoin();
  void settle();
  void catch_up();
  void follow(const Edge& edge);
  void complete(Value result);
  void complete_early(Value result);
  [[nodiscard]] std::vector<Value> results_on_the_way(const Offer& offer) const;

  ReorderedSource& source_;
  const Node* node_;
  MadeId made_ = 0;
  Stage stage_ = Stage::before;
  Order after_order_ = Order::relaxed;  // of the fence after the last operation
  FenceRole after_ = FenceRole::none;
  Value choice_ = kNotAsked;
  std::uint8_t views_to_rejoin_ = 0;

  Op op_;
  Effect effect_;
  Listener listener_;
};

}  // namespace lockcheck::processors
