// The words and sentences that every form of a trace shares.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "traces/trace.h"

namespace lockcheck {

// What one step does, without its thread: "fetch_or lock.state: FREE -> HAS_WAITERS".
std::string describe_step(const Trace& trace, const TraceStep& step);

}  // namespace lockcheck

namespace lockcheck::trace {

// Each by its enum's values. Trace files hold these.
inline constexpr auto kOpNames = std::to_array<std::string_view>(
    {"load", "store", "update", "compare_exchange", "fence", "choose", "idle", "fail", "done"});
inline constexpr auto kOrderNames = std::to_array<std::string_view>(
    {"plain", "relaxed", "acquire", "release", "acq_rel", "seq_cst"});
inline constexpr auto kStatusNames =
    std::to_array<std::string_view>({"running", "idle", "blocked", "resting", "failed", "done"});
inline constexpr auto kObjectKindNames =
    std::to_array<std::string_view>({"atomic", "plain", "lock", "semaphore", "ghost"});
inline constexpr auto kLockModeNames = std::to_array<std::string_view>({"shared", "exclusive"});

template <std::size_t Size, class Enum>
std::string_view name_in(const std::array<std::string_view, Size>& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& items);

// "on power and arm-llsc; not on x86 or arm", or "only in C11".
std::string describe_processors(const std::vector<MemoryModel>& happens_on);

// Without its arguments.
std::string function_of(const std::string& call);

std::string place(const SourceLine& at);

// A flag or a field that a step adds, removes, or gives another value.
struct PartChange {
  std::optional<ValuePart> before;
  std::optional<ValuePart> after;
};

// None unless the step reads and writes, and leaves some part of the value as it was.
std::vector<PartChange> changed_parts(const Trace& trace, const TraceStep& step);

// As describe_step, but of a word of flags it gives only what changes.
std::string describe_briefly(const Trace& trace, const TraceStep& step);

// " (PATCH line 12)" for a line that the patch changed, and " (PATCHED)" for a call of a function
// that it changed. Otherwise empty. `depth` is a call's place in the stack, among those entered.
std::string patch_mark(const Trace& trace, const SourceLine& at);
std::string patch_mark_of_call(const Trace& trace, const TraceOperation& operation,
                               std::size_t depth);
// The same for a step, and for each call that begins with it.
std::string patch_mark_of_step(const Trace& trace, const TraceStep& step);

// Whether what it waits on is a semaphore.
bool sleeps(const Trace& trace, const ThreadEnd& end);

// Without the thread's name: "waits for partition 1, which backend 0 holds".
std::string describe_end(const Trace& trace, const ThreadEnd& end);

// For the violations that the checker finds by itself, which have no message of the model's.
std::string describe_race(const Trace& trace);
std::string describe_hang(const Trace& trace, const std::vector<ThreadId>& stuck);
std::string describe_livelock(const Trace& trace);

}  // namespace lockcheck::trace
