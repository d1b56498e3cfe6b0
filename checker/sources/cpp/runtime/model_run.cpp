#include "sources/cpp/runtime/model_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "sources/cpp/runtime/ambient.h"
#include "support/sanitizers.h"

namespace lockcheck {
namespace {

constexpr std::size_t kLargestValue = 256;
constexpr std::uint64_t kMostTurnsWithoutOp = 1'000'000;

#if LOCKCHECK_ASAN
// A stack holds the sanitizer's red zones, which memcpy and memcmp may not touch.
[[gnu::no_sanitize_address]] void copy_stack(std::byte* to, const volatile std::byte* from,
                                             std::size_t size) {
  for (std::size_t at = 0; at < size; ++at) to[at] = from[at];
}
[[gnu::no_sanitize_address]] bool same_stack(const std::byte* copy, const volatile std::byte* stack,
                                             std::size_t size) {
  for (std::size_t at = 0; at < size; ++at) {
    if (copy[at] != stack[at]) return false;
  }
  return true;
}
#else
void copy_stack(std::byte* to, const std::byte* from, std::size_t size) {
  std::memcpy(to, from, size);
}
bool same_stack(const std::byte* copy, const std::byte* stack, std::size_t size) {
  return std::memcmp(copy, stack, size) == 0;
}
#endif

// A body may leave a value in errno, where no comparison of memory sees it. So it is never
// forgotten. This stays out of line, since a fiber can move to another OS thread's errno.
[[gnu::noinline]] void remember_errno(History& history) {
  if (errno != 0) history.add(Memento::error_number, static_cast<Value>(errno));
}

}  // namespace

// Forgetting what a body saw is right only if it left its callers' variables as they were. This
// copies their stack on the way in, to compare. An enclosing guard has copied most of it already.
class ModelRun::CallersGuard {
 public:
  CallersGuard(ModelRun& run, const void* callers, Label construct, std::size_t value_size)
      : run_(run),
        outer_(run.guard_),
        construct_(construct),
        callers_(static_cast<const std::byte*>(callers)),
        size_(static_cast<std::size_t>(std::to_address(run.buffers_->fiber.stack().end()) -
                                       callers_)),
        open_calls_(run.buffers_->calls.size()),
        outer_heap_(run.heap_.begin_scope()),
        heap_mark_(run.heap_.mark()),
        heap_digest_(run.heap_.digest(heap_mark_)) {
    if (value_size > kLargestValue) {
      run.misuse([] { return text("a call or loop keeps at most ", kLargestValue, " bytes"); },
                 construct.site);
    }
    std::vector<std::byte>& mirror = run.buffers_->mirror;
    if (mirror.size() < size_) mirror.insert(mirror.begin(), size_, std::byte{});
    copy_stack(copy(), callers_, own_size());
    run.guard_ = this;
  }
  CallersGuard(const CallersGuard&) = delete;
  CallersGuard& operator=(const CallersGuard&) = delete;

  // An exception that passes here forgets nothing, so it needs no comparison.
  ~CallersGuard() {
    run_.guard_ = outer_;
    run_.heap_.end_scope(outer_heap_);
    while (run_.buffers_->calls.size() > open_calls_) run_.buffers_->calls.pop_back();
  }

  void expect_unchanged() const {
    if (run_.is_repeating_) return;
    if (same_stack(copy(), callers_, size_)) {
      if (run_.heap_.digest(heap_mark_) != heap_digest_) run_.refuse(kChangesOuterHeap);
      return;
    }
    const CallersGuard* guilty = this;
    while (same_stack(guilty->copy(), guilty->callers_, guilty->own_size()))
      guilty = guilty->outer_;
    run_.misuse(
        [&] {
          return text("the body of this ", guilty->construct_.text,
                      " changes a variable outside it, and the checker would forget that value. "
                      "Return it, carry it round the loop, or keep it in a local<T>");
        },
        guilty->construct_.site);
  }

 private:
  [[nodiscard]] std::byte* copy() const {
    return std::to_address(run_.buffers_->mirror.end()) - size_;
  }
  [[nodiscard]] std::size_t own_size() const {
    return size_ - (outer_ != nullptr ? outer_->size_ : 0);
  }

  ModelRun& run_;
  const CallersGuard* outer_;
  Label construct_;
  const std::byte* callers_;
  std::size_t size_;
  std::size_t open_calls_;
  std::uint64_t outer_heap_;
  std::uint64_t heap_mark_;
  std::uint64_t heap_digest_;
};

ModelRun::ModelRun(Instance& instance, ThreadId thread) : instance_(instance), thread_(thread) {
  if (const std::scoped_lock lock(instance.spare_mutex_); !instance.spare_buffers_.empty()) {
    buffers_ = std::move(instance.spare_buffers_.back());
    instance.spare_buffers_.pop_back();
  }
  if (!buffers_) buffers_ = std::make_unique<RunBuffers>();
  buffers_->history.forget_after(0);
  buffers_->calls.clear();
  buffers_->locals = instance.initial_locals_;
  buffers_->fiber.start(main, this);
  op_.kind = OpKind::idle;
}

ModelRun::~ModelRun() {
  buffers_->fiber.abandon();
  const std::scoped_lock lock(instance_.spare_mutex_);
  instance_.spare_buffers_.push_back(std::move(buffers_));
}

void ModelRun::main(void* self) {
  auto& run = *static_cast<ModelRun*>(self);
  try {
    run.instance_.bodies_[run.thread_]();
  } catch (const ModelError& error) {
    run.error_ = error.what();
  } catch (const std::exception& error) {
    run.error_ = fmt::format("an exception was not caught: {}", error.what());
  } catch (...) {
    run.error_ = "an exception was not caught";
  }
  run.op_ = {};
  run.stop_for_good();
}

void ModelRun::stop_for_good() {
  for (;;) buffers_->fiber.suspend();
}

void ModelRun::advance(Value result) {
  if (op_.ended()) throw std::logic_error("a thread that has ended was asked to go on");
  result_ = result;
  effect_ = {};
  std::vector<std::string> earlier = std::exchange(remarks_, {});
  {
    const AmbientScope scope({.instance = &instance_, .watched = instance_.watched(), .run = this});
    errno = errno_;
    buffers_->fiber.resume();
    errno_ = errno;
  }
  if (effect_.blocked) remarks_ = std::move(earlier);
  if (error_) {
    throw ModelError(fmt::format("{}: {}", instance_.layout().threads[thread_].name, *error_));
  }
}

// Comparing stacks is nearly half the cost of a replay.
void ModelRun::repeat(Value result) {
  is_repeating_ = true;
  advance(result);
  is_repeating_ = false;
}

Position ModelRun::position() const {
  return op_.kind == OpKind::done ? Position{} : position_of(action_.site);
}

Description ModelRun::describe() const {
  Description description{op_.kind == OpKind::done ? "done" : action_.text, {}, remarks_};
  const AmbientScope scope({.instance = &instance_});
  for (const OpenCall& open : buffers_->calls) {
    description.stack.push_back(
        {open.function.text, open.arguments(), position_of(open.function.site), open.serial});
  }
  return description;
}

std::vector<Value> ModelRun::identity() const {
  // This is asked once for each step that is learned, and a replay only repeats such steps.
  if (instance_.setup_memory_has_changed()) {
    throw ModelError(fmt::format("{}, or another thread, {}",
                                 instance_.layout().threads[thread_].name, kChangesWhatIsShared));
  }
  const bool done = op_.kind == OpKind::done;
  History& history = buffers_->history;
  const std::size_t length = history.length();
  history.add(op_.kind == OpKind::fail ? Memento::failed : Memento::result, buffers_->locals);
  std::vector<Value> identity{done ? ~Value{0} : history.id(instance_.history_ids_)};
  history.forget_after(length);
  for (const LockHold& held : locks_.held) identity.push_back(held.lock * 2ULL + held.exclusive);
  return identity;
}

Value ModelRun::perform(const Op& op, Label action) {
  op_ = op;
  // To wait for a lock with another held is never rest, or a cycle of such waits would pass.
  op_.may_rest = op.may_block && resting_ && (!locks_.wanted || locks_.held.empty());
  action_ = action;
  turns_since_op_ = 0;
  buffers_->fiber.suspend();
  // Even an operation with no result moves the thread on.
  buffers_->history.add(Memento::entered);
  return result_;
}

Value ModelRun::perform(const Op& op, Label action, core::Callback<bool(Value)> accept) {
  History& history = buffers_->history;
  const std::size_t before = history.length();
  for (;;) {
    const Value result = perform(op, action);
    if (purely([&]() -> Value { return accept(result) ? 1 : 0; }) != 0) return result;
    history.forget_after(before);
    effect_.blocked = true;
  }
}

[[gnu::noinline]] Value ModelRun::purely(core::Callback<Value()> function) {
  const CallersGuard guard(*this, __builtin_dwarf_cfa(), {"operation", action_.site}, 0);
  inside_op_ = true;
  Value value = 0;
  try {
    value = function();
  } catch (...) {
    misuse([] { return text("the function given to this operation throws"); }, action_.site);
  }
  inside_op_ = false;
  guard.expect_unchanged();
  return value;
}

Value ModelRun::remember(Value value) {
  buffers_->history.add(Memento::result, value);
  return value;
}

void ModelRun::remember(std::span<const std::byte> bytes) {
  buffers_->history.add(Memento::result, bytes);
}

void ModelRun::call(const void* callers, Label function,
                    core::Callback<std::vector<std::string>()> arguments,
                    core::Callback<void(std::byte*)> body, std::span<std::byte> result) {
  const CallersGuard guard(*this, callers, {"call", function.site}, result.size());
  History& history = buffers_->history;
  const std::size_t before = history.length();
  history.add(Memento::entered);
  if (function.text != nullptr) buffers_->calls.push_back({function, arguments, ++calls_made_});

  std::array<std::byte, kLargestValue> value;  // NOLINT(*-member-init): the body fills it in
  body(value.data());
  guard.expect_unchanged();
  std::copy_n(value.begin(), result.size(), result.begin());
  history.forget_after(before);
  history.add(Memento::returned, result);
  remember_errno(history);
}

void ModelRun::loop(const void* callers, Site site, core::Callback<bool(std::byte*)> body,
                    std::span<std::byte> state) {
  const CallersGuard guard(*this, callers, {"loop", site}, state.size());
  History& history = buffers_->history;
  const std::size_t before = history.length();
  std::array<std::byte, kLargestValue> value;  // NOLINT(*-member-init): copied into below
  const std::span<std::byte> carried(value.data(), state.size());
  std::ranges::copy(state, carried.begin());
  for (bool again = true; again;) {
    if (++turns_since_op_ > kMostTurnsWithoutOp) {
      misuse([] { return text("this loop never reaches a shared operation"); }, site);
    }
    history.forget_after(before);
    history.add(Memento::turn, carried);
    remember_errno(history);
    heap_.begin_scope();
    again = body(value.data());
    guard.expect_unchanged();
    effect_.repeats |= again;
  }
  std::ranges::copy(carried, state.begin());
  history.forget_after(before);
  history.add(Memento::returned, state);
  remember_errno(history);
}

void ModelRun::fail(Label kind, core::Callback<std::string()> message) {
  failure_ = {kind.text, message(), position_of(kind.site)};
  op_ = {.kind = OpKind::fail};
  action_ = {"fail", kind.site};
  stop_for_good();
}

void ModelRun::misuse(core::Callback<std::string()> problem, Site site) {
  error_ = fmt::format("{}:{}: {}", site.file_name(), site.line(), problem());
  op_ = {};
  stop_for_good();
}

void ModelRun::refuse(const char* deed) {
  const Position last = position_of(action_.site);
  error_ = last.line != 0 ? fmt::format("after {}:{}, it {}", last.file, last.line, deed)
                          : fmt::format("before its first operation, it {}", deed);
  op_ = {};
  stop_for_good();
}

}  // namespace lockcheck
