// Loads, stores and atomics: their bounds, and how one becomes operations on shared memory.
#include <fmt/core.h>
#include <llvm/Support/MathExtras.h>

#include <cstring>
#include <ranges>

#include "sources/c/run/arithmetic.h"
#include "sources/c/run/interpreter.h"

namespace lockcheck::c {
namespace {

constexpr std::size_t kLongestText = 4096;

// A step that has gone round this often may be waiting for a write that has not been seen yet.
constexpr std::uint64_t kManyTurns = 100'000;

Via via(Order order) { return order == Order::plain ? Via::plain : Via::atomic; }

const char* action_of(Arithmetic how) {
  switch (how) {
    case Arithmetic::replace:
      return "exchange";
    case Arithmetic::add:
      return "fetch_add";
    case Arithmetic::subtract:
      return "fetch_sub";
    case Arithmetic::bit_and:
      return "fetch_and";
    case Arithmetic::bit_or:
      return "fetch_or";
    case Arithmetic::bit_xor:
      return "fetch_xor";
    default:
      return "update";
  }
}

// A wrapper that returns the value hands the question to its caller.
bool result_is_used(const Process& process) {
  for (const Call& call : process.calls | std::views::reverse) {
    const Instruction& at = call.instruction();
    if (!at.result_is_used) return false;
    const Instruction* next = &at + 1;
    while (next->opcode == Opcode::fence || next->opcode == Opcode::mark) ++next;
    if (next->opcode != Opcode::leave) break;
  }
  return true;
}

}  // namespace

std::uint32_t Interpreter::size_of(ObjectId object) {
  const std::uint32_t index = index_of(object);
  if (is_symbol(object)) {
    Symbol* symbol = world_.linker.find(object);
    if (symbol != nullptr && !symbol->is_function) return world_.linker.loaded(*symbol).size;
  } else if (is_shared(object)) {
    if ((object ^ kSharedBit) < world_.shared.size()) return world_.shared[index].size;
  } else if (is_private(object)) {
    const bool own = owner_of(object) == owner_;
    const bool on_heap = (object & kHeapBit) != 0;
    if (!own && owner_of(object) > 0 && owner_of(object) <= world_.processes.size()) {
      fail(kInvalidAccess, fmt::format("it uses a pointer into the private memory of {}",
                                       world_.processes[owner_of(object) - 1].name));
    }
    if (own && !on_heap && index < process_.stack.size()) return process_.stack[index];
    const std::vector<std::uint32_t>& heap = own ? process_.heap : world_.heap;
    if (on_heap && (own || owner_of(object) == 0) && index < heap.size() && heap[index] > 0)
      return heap[index] - 1;
    fail(kInvalidAccess, "it uses memory that was freed, or whose function has returned");
  }
  fail(kInvalidAccess, object == 0 ? "it uses a null pointer" : "it uses a wild pointer");
}

void Interpreter::expect_valid(Address address, std::size_t size, bool writes) {
  const ObjectId object = object_of(address);
  const std::uint32_t whole = size_of(object);
  const Symbol* symbol = is_symbol(object) ? world_.linker.find(object) : nullptr;
  if (size > whole || offset_of(address) > whole - size) {
    fail(kInvalidAccess, fmt::format("it {} {} bytes at offset {} of {}, which has {}",
                                     writes ? "writes" : "reads", size, offset_of(address),
                                     symbol != nullptr   ? symbol->name
                                     : is_shared(object) ? world_.shared[index_of(object)].name
                                                         : "a private object",
                                     whole));
  }
  if (writes && symbol != nullptr && symbol->is_constant)
    fail(kInvalidAccess, "it writes to the constant " + symbol->name);
}

bool Interpreter::is_statistic(Address address, std::size_t size) const {
  if (setting_up_ || !is_shared(object_of(address))) return false;
  const auto* statistic = world_.statistics.find(address, size);
  if (statistic == nullptr) return false;
  const Instruction& at = process_.calls.back().instruction();
  const bool unread = at.counts || at.opcode == Opcode::store ||
                      (at.opcode == Opcode::update && !result_is_used(process_));
  if (!unread || address < statistic->start || address + size > statistic->end)
    refuse(statistic->value + " is used, so it cannot be an lc_statistic");
  return true;
}

bool Interpreter::access(const Instruction& at) {
  const Address address = value_of(at.a);
  const unsigned size = (at.bits + 7) / 8;
  const Value operand = value_of(at.b);
  std::optional<Value> result = 0;
  if (at.opcode == Opcode::fence) {
    if (environment_ != nullptr && value_of(at.a) == 0)
      result = environment_->perform(
          {.op = {.kind = OpKind::fence, .order = at.order}, .action = "fence"});
  } else if (expect_valid(address, size, at.opcode != Opcode::load); is_statistic(address, size)) {
    // Nothing can tell that it was left out.
  } else if (at.opcode == Opcode::update) {
    const Arithmetic how{at.detail};
    result = update(address, size,
                    {.op = {.kind = OpKind::update, .order = at.order},
                     .via = Via::atomic,
                     .action = action_of(how)},
                    [&](Value old) { return calculate(how, at.bits, old, operand); });
  } else if (at.opcode == Opcode::compare_exchange) {
    result = update(address, size,
                    {.op = {.kind = OpKind::compare_exchange,
                            .order = at.order,
                            .failure_order = at.failure_order,
                            .operand = operand},
                     .via = Via::atomic,
                     .action = "compare_exchange"},
                    [&](Value old) { return old == operand ? value_of(at.c) : old; });
  } else if (!is_seen_by_others(address)) {
    if (at.opcode == Opcode::load) result = memory_.load(address, size, at.counts);
    if (at.opcode == Opcode::store) memory_.store(address, size, operand, at.counts);
  } else if (at.opcode == Opcode::load) {
    if (!read(address, size, at.order)) return false;
    std::memcpy(&*result, process_.read.data(), size);
    process_.read.clear();
  } else if (!write(address, std::as_bytes(std::span(&operand, 1)).first(size), at.order)) {
    return false;
  }
  if (result) finish(at, *result & llvm::maskTrailingOnes<Value>(at.bits));
  return result.has_value();
}

// `change` gives nothing if the process must wait for another value.
std::optional<Value> Interpreter::update(Address address, unsigned size, Request request,
                                         llvm::function_ref<std::optional<Value>(Value)> change) {
  request.address = address;
  request.size = size;
  const bool alone = !is_seen_by_others(address);
  if (!alone && request.via != Via::lock) {
    const Access access{address, size, request.via, true};
    if (environment_->piece_for(access, process_.held).size != size)
      refuse("this atomic is also accessed in parts, which lockcheck cannot follow");
  }
  // To wait for a lock with another held is never rest, or a cycle of such waits would pass.
  request.op.may_rest = request.op.may_block && process_.resting &&
                        ((request.via != Via::lock && !process_.wanted) || process_.held.empty());
  const std::optional<Value> old =
      alone ? memory_.load(address, size) : environment_->perform(request);
  if (!old) return std::nullopt;
  const std::optional<Value> changed = change(*old);
  if (!changed) {
    if (alone) refuse("it waits, and no other process can wake it");
    stop_ = Stop::blocked;
    return std::nullopt;
  }
  if (alone) {
    memory_.store(address, size, *changed);
  } else if (request.op.kind != OpKind::load) {
    environment_->write(request, *changed);
  }
  return old;
}

// Adds the bytes to Process::read, which has `read_before` others in front of them.
bool Interpreter::read(Address address, std::size_t size, Order order, std::size_t read_before) {
  if (const auto* statistic = setting_up_ ? nullptr : world_.statistics.find(address, size))
    refuse(statistic->value + " is used, so it cannot be an lc_statistic");
  std::vector<std::byte>& bytes = process_.read;
  while (bytes.size() < read_before + size) {
    const std::size_t done = bytes.size();
    const Address next = address + done - read_before;
    const auto left = static_cast<std::uint32_t>(read_before + size - done);
    if (!is_seen_by_others(address)) {
      bytes.resize(done + left);
      memory_.read(next, std::span(bytes).subspan(done));
      break;
    }
    const Piece piece = environment_->piece_for(
        {next, left, via(order), false, {}, turns_ > kManyTurns}, process_.held);
    if (order != Order::plain && piece.size != size)
      refuse("this atomic is also accessed in parts, which lockcheck cannot follow");
    std::optional<Value> value;
    if (!piece.is_constant) {
      value = environment_->perform({{.kind = OpKind::load, .order = order},
                                     next,
                                     piece.size,
                                     via(order),
                                     order == Order::plain ? "read" : "load"});
      if (!value) return false;
    }
    bytes.resize(done + piece.size);
    for (std::size_t at = 0; at < piece.size; at += kWordSize) {
      const unsigned part = std::min(kWordSize, piece.size - at);
      const Value word =
          value && piece.size <= kWordSize ? *value : memory_.base_of(next + at, part);
      std::memcpy(&bytes[done + at], &word, part);
    }
  }
  return true;
}

bool Interpreter::write(Address address, std::span<const std::byte> bytes, Order order) {
  if (!is_seen_by_others(address)) {
    memory_.write(address, bytes);
    return true;
  }
  while (process_.written < bytes.size()) {
    const std::span<const std::byte> rest = bytes.subspan(process_.written);
    const Address next = address + process_.written;
    const Piece piece = environment_->piece_for(
        {next, static_cast<std::uint32_t>(rest.size()), via(order), true, rest}, process_.held);
    if (order != Order::plain && piece.size != bytes.size())
      refuse("this atomic is also accessed in parts, which lockcheck cannot follow");
    Request request{{.kind = OpKind::store, .order = order},
                    next,
                    piece.size,
                    via(order),
                    order == Order::plain ? "write" : "store"};
    if (piece.size <= kWordSize) std::memcpy(&request.op.operand, rest.data(), piece.size);
    if (!environment_->perform(request)) return false;
    environment_->write(request, request.op.operand);
    process_.written += piece.size;
  }
  process_.written = 0;
  return true;
}

// What a message says decides nothing, so shared memory is read as the set-up left it.
std::string Interpreter::text_at(Address address) {
  std::string text;
  for (; text.size() < kLongestText; ++address) {
    expect_valid(address, 1, false);
    const auto letter = static_cast<char>(memory_.load(address, 1));
    if (letter == '\0') break;
    text += letter;
  }
  return text;
}

}  // namespace lockcheck::c
