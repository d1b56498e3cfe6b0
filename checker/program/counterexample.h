// An execution that ends in a violation, as an engine hands it to the validator.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "program/op.h"

namespace lockcheck {

enum class MemoryModel : std::uint8_t { sc, tso, rc11, arm, arm_llsc, power };

inline constexpr std::array<std::string_view, 6> kMemoryModelNames = {"sc",  "tso",      "rc11",
                                                                      "arm", "arm-llsc", "power"};
inline constexpr std::array kProcessors = {MemoryModel::arm, MemoryModel::arm_llsc,
                                           MemoryModel::power, MemoryModel::tso};

constexpr std::string_view name_of(MemoryModel model) {
  return kMemoryModelNames[static_cast<std::size_t>(model)];
}
constexpr std::string_view processor_name(MemoryModel model) {
  return model == MemoryModel::tso ? "x86" : name_of(model);
}
constexpr bool is_arm_or_power(MemoryModel model) { return model > MemoryModel::rc11; }

// The kinds that the checker finds by itself. Every other kind is a source's own property.
inline constexpr std::string_view kDataRace = "data-race";
inline constexpr std::string_view kDeadlock = "deadlock";
inline constexpr std::string_view kLostWakeup = "lost-wakeup";
inline constexpr std::string_view kLivelock = "livelock";

using EventId = std::int32_t;
inline constexpr EventId kInitialWrite = -1;

// One completed operation. A read-modify-write is one event. Blocked attempts, `fail` and `done`
// are not events.
struct Event {
  ThreadId thread = 0;
  Value result = 0;
  EventId reads_from = kInitialWrite;  // if it reads

  // On Arm and POWER an event may go *early*, ahead of operations of its thread. These are results
  // for those operations with which the thread would come to it. Their own events come later.
  std::vector<Value> passes{};

  bool operator==(const Event&) const = default;
};

// After the last event, the violation holds in one of these ways:
// - a thread stands at a `fail` of this kind;
// - the state is idle or at its end, and that check fails with this kind on the last writes;
// - data-race: two of the events race;
// - deadlock, lost-wakeup, and livelock with no `cycle_start`: while reads see last writes, the
//   threads can always come back to this state, none can fail, and one can never make progress,
//   idle, end or rest. It is a deadlock if threads always wait for each other's locks, or if some
//   holder is always in the way of each that is stuck. Otherwise it is a livelock if a stuck thread
//   with nobody in its way moves, and else a lost wakeup;
// - deadlock: threads are blocked at built-in locks that they hold among themselves;
// - livelock: the events from `cycle_start` on can repeat for ever. They hold no progress, each
//   value that they read is the last write's or is written among them, and a thread with no event
//   among them is done, or blocked at some point of them.
struct Counterexample {
  std::string kind;
  std::vector<Event> events;                    // each after the write that it reads
  std::vector<std::vector<EventId>> coherence;  // by location: its writes, oldest first
  std::optional<EventId> cycle_start;

  bool operator==(const Counterexample&) const = default;
};

}  // namespace lockcheck
