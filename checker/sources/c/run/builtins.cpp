#include "sources/c/run/builtins.h"

#include <fmt/core.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cstring>

namespace lockcheck::c {
namespace {

constexpr Value kLargestBlock = 1U << 30U;

// What setjmp keeps in its buffer.
struct JumpTarget {
  ObjectId function;
  std::uint32_t at;
  std::uint32_t depth;
  std::uint32_t stack;
};

std::optional<std::uint32_t> place_of(const std::vector<Term>& terms, const std::string& name) {
  const auto found = std::ranges::find(terms, name, &Term::name);
  if (found == terms.end()) return std::nullopt;
  return found - terms.begin();
}

}  // namespace

Builtins::Handler Builtins::find(const std::string& name) {
  static const llvm::StringMap<Handler> kHandlers = {
      {"memcpy", &Builtins::copy_memory},
      {"memmove", &Builtins::copy_memory},
      {"memset", &Builtins::set_memory},
      {"memcmp", &Builtins::compare_memory},
      {"setjmp", &Builtins::set_jump},
      {"_setjmp", &Builtins::set_jump},
      {"__sigsetjmp", &Builtins::set_jump},
      {"longjmp", &Builtins::long_jump},
      {"siglongjmp", &Builtins::long_jump},
      {"lc_allocate", &Builtins::allocate},
      {"lc_free", &Builtins::free},
      {"lc_size_of", &Builtins::size_of},
      {"lc_inner_", &Builtins::inner},
      {"lc_fail", &Builtins::fail},
      {"lc_exit", &Builtins::exit},
      {"lc_choose", &Builtins::choose},
      {"lc_remark", &Builtins::remark},
      {"lc_reached", &Builtins::reached},
      {"lc_measure", &Builtins::measure},
      {"lc_idle", &Builtins::idle},
      {"lc_progress", &Builtins::progress},
      {"lc_resting", &Builtins::resting},
      {"lc_shared", &Builtins::shared},
      {"lc_ghost", &Builtins::ghost},
      {"lc_processes", &Builtins::processes},
      {"lc_when_idle", &Builtins::when_idle},
      {"lc_at_end", &Builtins::at_end},
      {"lc_use_real", &Builtins::use_real},
      {"lc_racy_", &Builtins::racy},
      {"lc_statistic_", &Builtins::statistic},
      {"lc_assume", &Builtins::assume},
      {"lc_refuse", &Builtins::refuse},
      {"lc_show_bits_", &Builtins::show_bits},
      {"lc_name", &Builtins::name},
      {"lc_lock", &Builtins::lock},
      {"lc_try_lock", &Builtins::try_lock},
      {"lc_spin_lock", &Builtins::spin_lock},
      {"lc_unlock", &Builtins::unlock},
      {"lc_held", &Builtins::held},
      {"lc_held_lock", &Builtins::held_lock},
      {"lc_note_waiting", &Builtins::note_waiting},
      {"lc_note_acquired", &Builtins::note_acquired},
      {"lc_note_released", &Builtins::note_released},
      {"lc_semaphore_wait", &Builtins::semaphore_wait},
      {"lc_semaphore_post", &Builtins::semaphore_post},
      {"lc_wait_while", &Builtins::wait_while}};
  return kHandlers.lookup(name);
}

bool Builtins::call(Handler handler) {
  const Result result = (this->*handler)();
  if (result && !jumped_) in_.finish(at_, *result & llvm::maskTrailingOnes<Value>(at_.result_bits));
  return result.has_value();
}

Value Builtins::argument(std::size_t place) const {
  if (place >= arguments_.size()) in_.refuse("this call has too few arguments");
  return arguments_[place];
}

std::string Builtins::formatted(std::size_t place) {
  const std::string format = in_.text_at(argument(place));
  std::string text;
  for (std::size_t at = 0; at < format.size(); ++at) {
    const std::size_t end = format.find_first_not_of("lz", at + 1);
    if (format[at] != '%' || end == std::string::npos) {
      text += format[at];
      continue;
    }
    const bool wide = end > at + 1;
    at = end;
    if (format[at] == '%') {
      text += '%';
    } else if (const Value value = argument(++place); format[at] == 's') {
      text += in_.text_at(value);
    } else if (format[at] == 'd') {
      text += std::to_string(llvm::SignExtend64(value, wide ? 64 : 32));
    } else if (format[at] == 'u' || format[at] == 'x') {
      text += format[at] == 'u' ? std::to_string(value) : fmt::format("{:x}", value);
    } else {
      in_.refuse("a format may have only %d, %u, %x and %s");
    }
  }
  return text;
}

Environment& Builtins::environment() {
  if (in_.environment_ == nullptr) in_.refuse("only a running process may do this");
  return *in_.environment_;
}

Builtins::Result Builtins::copy_memory() {
  const Value size = argument(2);
  if (size == 0) return argument(0);
  in_.expect_valid(argument(1), size, false);
  in_.expect_valid(argument(0), size, true);
  if (!in_.read(argument(1), size, Order::plain) ||
      !in_.write(argument(0), process_.read, Order::plain))
    return std::nullopt;
  process_.read.clear();
  return argument(0);
}

Builtins::Result Builtins::set_memory() {
  if (argument(2) == 0) return argument(0);
  in_.expect_valid(argument(0), argument(2), true);
  const std::vector bytes(argument(2), static_cast<std::byte>(argument(1)));
  return in_.write(argument(0), bytes, Order::plain) ? Result(argument(0)) : std::nullopt;
}

Builtins::Result Builtins::compare_memory() {
  const Value size = argument(2);
  if (size == 0) return 0;
  in_.expect_valid(argument(0), size, false);
  in_.expect_valid(argument(1), size, false);
  if (!in_.read(argument(0), size, Order::plain) ||
      !in_.read(argument(1), size, Order::plain, size))
    return std::nullopt;
  const int order = std::memcmp(process_.read.data(), process_.read.data() + size, size);
  process_.read.clear();
  return std::clamp(order, -1, 1);
}

Builtins::Result Builtins::set_jump() {
  const Call& top = process_.calls.back();
  const JumpTarget target{top.function->id, top.at,
                          static_cast<std::uint32_t>(process_.calls.size()),
                          static_cast<std::uint32_t>(process_.stack.size())};
  in_.expect_valid(argument(0), sizeof target, true);
  if (is_shared(object_of(argument(0)))) in_.refuse("setjmp's buffer is in shared memory");
  in_.memory_.write(argument(0), std::as_bytes(std::span(&target, 1)));
  return 0;
}

Builtins::Result Builtins::long_jump() {
  JumpTarget target{};
  in_.expect_valid(argument(0), sizeof target, false);
  in_.memory_.read(argument(0), std::as_writable_bytes(std::span(&target, 1)));
  if (target.depth == 0 || target.depth > process_.calls.size() ||
      process_.calls[target.depth - 1].function->id != target.function)
    in_.fail(kUndefinedBehaviour, "it makes a longjmp to a function that has returned");
  Call& call = process_.calls[target.depth - 1];
  const auto sources = call.function->jump_sources.find(target.at);
  if (sources == call.function->jump_sources.end() ||
      std::ranges::count(sources->second, call.at) == 0)
    throw Unsupported("a longjmp to a setjmp that is not on every path to it");
  process_.calls.resize(target.depth);
  process_.registers.resize(call.registers + call.function->registers);
  in_.pop_stack(target.stack);
  call.at = target.at;
  in_.finish(call.instruction(), argument(1) != 0 ? argument(1) : 1);
  in_.effect_.repeats = jumped_ = true;
  return 0;
}

// The lowest free place, so that states which hold the same blocks are equal. A place that was used
// before the processes ran is never used again, since its bytes are in an image.
Builtins::Result Builtins::allocate() {
  std::vector<std::uint32_t>& heap = process_.heap;
  const std::size_t kept =
      (in_.owner_ > 0 ? world_.processes[in_.owner_ - 1].heap : world_.heap).size();
  heap.resize(std::max(heap.size(), kept));
  const std::size_t place = std::find(heap.begin() + kept, heap.end(), 0) - heap.begin();
  if (argument(0) > kLargestBlock || place + 1 == kHeapBit) in_.refuse("it allocates too much");
  heap.resize(std::max(heap.size(), place + 1));
  heap[place] = argument(0) + 1;
  return private_address(in_.owner_, true, place);
}

Builtins::Result Builtins::free() {
  const Value size = *size_of();
  const ObjectId object = object_of(argument(0));
  if (owner_of(object) != in_.owner_) return 0;  // inherited
  in_.memory_.clear(argument(0), size);
  process_.heap[index_of(object)] = 0;
  while (!process_.heap.empty() && process_.heap.back() == 0) process_.heap.pop_back();
  return 0;
}

Builtins::Result Builtins::size_of() {
  const ObjectId object = object_of(argument(0));
  if (!is_private(object) || (object & kHeapBit) == 0 || offset_of(argument(0)) != 0)
    in_.fail(kInvalidAccess, "it frees or resizes what was not allocated");
  return in_.size_of(object);
}

Builtins::Result Builtins::inner() { return argument(0) + 1; }

Builtins::Result Builtins::fail() {
  std::string kind = in_.text_at(argument(0));
  if (!place_of(world_.model.properties, kind) && !place_of(built_in_properties(), kind))
    in_.refuse(fmt::format("\"{}\" is not declared with LC_PROPERTY", kind));
  in_.fail(std::move(kind), formatted(1));
}

Builtins::Result Builtins::exit() {
  environment();
  in_.stop_ = Stop::done;
  return std::nullopt;
}

Builtins::Result Builtins::choose() {
  if (integer(0) < 1) in_.refuse("there is nothing to choose from");
  if (integer(0) == 1) return 0;
  const std::string what = in_.text_at(argument(1));
  return environment().perform(
      {.op = {.kind = OpKind::choose, .operand = argument(0)}, .action = what.c_str()});
}

Builtins::Result Builtins::remark() {
  if (in_.remarks) in_.remarks->push_back(formatted(0));
  return 0;
}

// The set-up may pass through the same code as the processes, but a check has no such reason.
void Builtins::expect_no_check() const {
  if (in_.owner_ == 0 && !in_.setting_up_)
    in_.refuse("only a process can mark a path or record a measure");
}

Builtins::Result Builtins::reached() {
  expect_no_check();
  const std::string name = in_.text_at(argument(0));
  const auto place = place_of(world_.model.paths, name);
  if (!place) in_.refuse(fmt::format("\"{}\" is not declared with LC_PATH", name));
  in_.effect_.paths |= std::uint64_t{1} << *place;
  return 0;
}

Builtins::Result Builtins::measure() {
  expect_no_check();
  const std::string name = in_.text_at(argument(0));
  const auto place = place_of(world_.model.measures, name);
  if (!place) in_.refuse(fmt::format("\"{}\" is not declared with LC_MEASURE", name));
  in_.effect_.measurements.push_back({*place, static_cast<std::int64_t>(argument(1))});
  return 0;
}

Builtins::Result Builtins::idle() {
  return environment().perform({.op = {.kind = OpKind::idle}, .action = "idle"});
}

Builtins::Result Builtins::progress() {
  in_.effect_.progress = true;
  return 0;
}

Builtins::Result Builtins::resting() {
  process_.resting = argument(0) != 0;
  return 0;
}

}  // namespace lockcheck::c
