// What is fixed about a program before it runs: its locations, locks, threads and labels.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "program/op.h"
#include "support/value_parts.h"

namespace lockcheck {

enum class Storage : std::uint8_t {
  atomic,   // atomic accesses only
  mixed,    // atomic and plain accesses; a plain one can race with either
  plain,    // plain loads and stores, checked for races
  guarded,  // plain, and the source fails any thread that touches it without its built-in lock
  sync,     // a built-in lock or semaphore: atomic, and each access reads or follows the last write
  ghost,    // updates only, in one total order that is part of reads-from but orders no memory
};

struct Location {
  std::string name;
  Storage storage = Storage::atomic;
  std::uint8_t width = sizeof(Value);  // in bytes; every value written fits
  Value initial = 0;
  std::function<std::string(Value)> show;  // empty: a decimal number
  std::uint8_t identity_bytes = 0;  // bit i: byte i of a value is a ThreadId plus 1, or 0 for none
  std::optional<LockId> lock{};     // the built-in lock whose word it is
  bool names_threads = false;       // a value may be one of Layout::identities
  std::function<ValueParts(Value)> parts{};  // empty: a value has no flags or fields
  std::string stands_for{};  // if it is only a model's way to keep the state of that
};

struct Thread {
  std::string name;
  // Threads with the same body run the same code and cannot tell themselves apart.
  std::uint32_t body = 0;
  // Threads with the same role run the same code, but know who they are.
  std::optional<std::uint32_t> role{};
};

// Values that stand for threads: for each, the `span` values from its start. Some may have none.
struct Identities {
  std::vector<std::optional<Value>> starts;  // by thread
  Value span = 1;
};

// Things that are numbered from 0, such as pages.
struct SeriesUse {
  std::string choice;  // the action of a choice that picks one
  std::vector<std::pair<LocationId, std::uint8_t>> holders;  // and which byte holds a number
};

// A source's guess at a symmetry. See engines/states/products/renumberings.h.
struct Permutation {
  std::vector<LocationId> locations;               // where each goes
  std::vector<std::vector<std::uint8_t>> numbers;  // by series: what each number becomes

  auto operator<=>(const Permutation&) const = default;
};

inline constexpr LocationId kNoLocation = ~LocationId{0};
inline constexpr std::size_t kMaxThreads = 64;
inline constexpr std::size_t kMaxPaths = 64;

struct Layout {
  std::vector<Location> locations;
  std::vector<std::string> locks;  // by LockId
  std::vector<Thread> threads;
  std::vector<std::string> paths;     // bit i of Effect::paths
  std::vector<std::string> measures;  // by Measurement::measure
  std::vector<std::string> assumes;   // what the source's author says that a verdict rests on
  std::vector<std::string> assumes_if_weak;  // the same, under any memory model but sc
  // Each row has one field's location by thread, or kNoLocation for a thread that is like no other
  // in the row.
  std::vector<std::vector<LocationId>> per_thread;
  std::vector<Identities> identities;
  std::vector<SeriesUse> series;
  std::vector<Permutation> renumberings;
  bool fuses_plain_accesses = false;  // see engines/states/machine.cpp
  std::uint8_t views_ahead = 0;       // for each thread, if operations may go early
  bool has_release_fences = false;    // see FenceRole::after_release
  bool has_idle_check = false;
  bool has_end_check = false;
};

}  // namespace lockcheck
