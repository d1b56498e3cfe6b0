// One run of one of a model's threads, on a fiber.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lockcheck/core.h"
#include "program/source.h"
#include "sources/cpp/runtime/fiber.h"
#include "sources/cpp/runtime/history.h"
#include "sources/cpp/runtime/instance.h"
#include "sources/cpp/runtime/write_watch.h"

namespace lockcheck {

struct OpenCall {
  Label function;
  core::Callback<std::vector<std::string>()> arguments;
  std::uint64_t serial;
};

// What is costly to make for each run, and is handed from one to the next.
struct RunBuffers {
  Fiber fiber;
  std::vector<std::byte> mirror;  // a copy of the top of the stack, ending where that ends
  History history;
  std::vector<std::byte> locals;
  std::vector<OpenCall> calls;
};

class ModelRun final : public ThreadRun {
 public:
  ModelRun(Instance& instance, ThreadId thread);
  ~ModelRun() override;

  [[nodiscard]] const Op& op() const override { return op_; }
  [[nodiscard]] Position position() const override;
  [[nodiscard]] const LockState& locks() const override { return locks_; }
  [[nodiscard]] const Failure& failure() const override { return failure_; }
  [[nodiscard]] Description describe() const override;
  [[nodiscard]] std::vector<Value> identity() const override;
  [[nodiscard]] const Effect& effect() const override { return effect_; }
  void advance(Value result) override;
  void repeat(Value result) override;

  // The rest run on the fiber.

  [[nodiscard]] const Instance& instance() const { return instance_; }
  [[nodiscard]] bool inside_op() const { return inside_op_; }
  [[nodiscard]] ThreadId thread() const { return thread_; }
  [[nodiscard]] std::span<const std::byte> stack() const { return buffers_->fiber.stack(); }
  OwnedHeap& heap() { return heap_; }
  Effect& pending_effect() { return effect_; }
  LockState& lock_state() { return locks_; }
  std::span<std::byte> locals() { return buffers_->locals; }
  bool set_resting(bool resting) { return std::exchange(resting_, resting); }
  void remark(std::string text) { remarks_.push_back(std::move(text)); }

  // Stops at `op` until the engine gives a result that `accept` takes.
  Value perform(const Op& op, Label action);
  Value perform(const Op& op, Label action, core::Callback<bool(Value)> accept);

  // Runs a function that is part of an operation, and so may only compute.
  Value purely(core::Callback<Value()> function);

  // Whatever the model is told must go through one of these, or unlike states would be merged.
  Value remember(Value value);
  void remember(std::span<const std::byte> bytes);

  // `callers` is where the stack of the code that must not be changed begins.
  void call(const void* callers, Label function,
            core::Callback<std::vector<std::string>()> arguments,
            core::Callback<void(std::byte*)> body, std::span<std::byte> result);
  void loop(const void* callers, Site site, core::Callback<bool(std::byte*)> body,
            std::span<std::byte> state);

  [[noreturn]] void fail(Label kind, core::Callback<std::string()> message);
  [[noreturn]] void misuse(core::Callback<std::string()> problem, Site site);

  [[noreturn]] void refuse(const char* deed);  // done since the last operation

 private:
  class CallersGuard;

  static void main(void* self);
  [[noreturn]] void stop_for_good();

  Instance& instance_;
  ThreadId thread_;
  std::unique_ptr<RunBuffers> buffers_;

  Op op_;
  Label action_{"", Site{}};
  Value result_ = 0;
  int errno_ = 0;
  Effect effect_;
  Failure failure_;
  std::vector<std::string> remarks_;
  std::optional<std::string> error_;

  const CallersGuard* guard_ = nullptr;  // the innermost
  OwnedHeap heap_;
  LockState locks_;
  bool resting_ = false;
  bool inside_op_ = false;
  bool is_repeating_ = false;
  std::uint64_t calls_made_ = 0;
  std::uint64_t turns_since_op_ = 0;
};

}  // namespace lockcheck
