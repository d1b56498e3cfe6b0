// A counterexample in its model's own words. It stands alone: showing it needs no model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lockcheck/parameters.h"
#include "program/counterexample.h"
#include "program/source.h"
#include "support/value_parts.h"

namespace lockcheck {

// Steps are numbered from 1, and "step" 0 wrote each object's first value.
using StepNumber = std::size_t;

struct TraceScenario {
  std::string description{};
  std::string model{};
  Parameters params{};  // every one, defaults included
  MemoryModel memory_model = MemoryModel::sc;
  std::optional<std::string> load{};  // of an absolute path, a trace keeps only the last part
  bool is_real_code = false;
};

struct SourceLine {
  std::string file;  // empty if unknown
  std::uint32_t line = 0;

  auto operator<=>(const SourceLine&) const = default;
};

struct HeldLock {
  std::string lock;
  bool exclusive = true;

  bool operator==(const HeldLock&) const = default;
};

// An operation that a thread has reached.
struct TraceOperation {
  std::size_t thread = 0;  // in Trace::threads
  OpKind op = OpKind::done;
  std::string action;                 // "fetch_or", "lock"; for a choice, what is being chosen
  std::optional<std::size_t> object;  // in Trace::objects
  std::vector<std::string> stack;     // outermost first: "LWLockAcquire(partition 1, EXCLUSIVE)"
  std::size_t entered = 0;  // how many of the innermost calls began since the thread's last step
  std::vector<SourceLine> called_at;  // of each of those, if the trace is of real code
  SourceLine at;
  std::vector<HeldLock> locks;       // held as it begins
  std::vector<std::string> remarks;  // on what the thread has done since its last step

  bool operator==(const TraceOperation&) const = default;
};

struct TraceStep : TraceOperation {
  std::optional<Order> order;  // of an access or a fence
  std::optional<std::string> read;
  std::optional<std::string> written;
  std::optional<std::string> expected;  // by a compare_exchange that failed
  StepNumber reads_from = 0;
  std::optional<StepNumber> missed;  // set on a stale read: the newest earlier write
  bool buffered = false;             // that write is still in its thread's store buffer
  std::uint32_t choice = 0;
  std::uint32_t choices = 0;

  // If it went early: as Event::passes, and the step of its thread that it is shown as passing.
  std::vector<Value> passes;
  std::optional<StepNumber> passed;

  bool operator==(const TraceStep&) const = default;
};

enum class ThreadStatus : std::uint8_t { running, idle, blocked, resting, failed, done };

// Where a thread stands after the last step.
struct ThreadEnd : TraceOperation {
  ThreadStatus status = ThreadStatus::running;
  std::optional<HeldLock> wants;     // the lock that it waits for
  std::vector<std::size_t> holders;  // the threads whose holds keep it from that lock

  bool operator==(const ThreadEnd&) const = default;
};

enum class ObjectKind : std::uint8_t { atomic, plain, lock, semaphore, ghost };

struct TraceObject {
  std::string name;
  ObjectKind kind = ObjectKind::atomic;
  std::string initial;
  std::string last;
  std::vector<StepNumber> writes;  // oldest first, which under weak memory may not be step order
  // Of its first value and each one written. Empty if none has more than one part.
  std::map<std::string, ValueParts> parts{};
  std::string stands_for{};  // as Location's

  [[nodiscard]] const std::string& shown_name() const {
    return stands_for.empty() ? name : stands_for;
  }

  // A value that is not listed is one flag.
  [[nodiscard]] ValueParts parts_of(const std::string& value) const;
  void set_parts(std::map<std::string, ValueParts> of_each_value);

  bool operator==(const TraceObject&) const = default;
};

struct TraceViolation {
  std::string kind;
  std::string message;
  SourceLine at;
  std::optional<std::size_t> thread;      // the one whose property failed
  std::vector<StepNumber> steps;          // the two that race
  std::optional<StepNumber> cycle_start;  // a livelock repeats from this step to the last
  std::optional<std::vector<MemoryModel>> happens_on;  // under rc11: the processors that have it

  bool operator==(const TraceViolation&) const = default;
};

// Another thread's access to the object of the turning point, which comes first in a run that
// passes.
struct RivalAccess {
  std::size_t thread = 0;
  std::string action;
  std::string function;  // the innermost, if any
  SourceLine at;
  std::optional<StepNumber> step;  // if the trace has it too

  bool operator==(const RivalAccess&) const = default;
};

// The steps before this one are also the start of a run that passes.
struct TurningPoint {
  StepNumber step = 0;
  std::optional<RivalAccess> rival;
  std::vector<StepNumber> changed_reads;  // of each thread, the first that differs in that run

  bool operator==(const TurningPoint&) const = default;
};

// Two steps of one thread, and there is no full barrier where one is needed between them.
struct MissingBarrier {
  StepNumber after = 0;
  StepNumber before = 0;

  bool operator==(const MissingBarrier&) const = default;
};

// What other runs have shown about the violation. See cause/cause.h.
struct TraceCause {
  std::optional<TurningPoint> turning_point;
  bool no_run_passes = false;  // of those that were tried, with the same choices

  // Each set rules this run out. Empty if no barriers can, and not set if that is not known.
  std::optional<std::vector<std::vector<MissingBarrier>>> barriers;

  bool operator==(const TraceCause&) const = default;
};

// A call site that `lockcheck barriers` made weaker for this run.
struct WeakenedSite {
  SourceLine at;
  std::uint32_t column = 0;
  bool has_access = false;
  bool has_fence = false;
  Order order = Order::relaxed;
  bool store = false;  // an exchange became one

  bool operator==(const WeakenedSite&) const = default;
};

// What a patch changed, for a review to point out. No trace file holds it.
struct PatchMarks {
  std::set<SourceLine> lines;
  std::set<std::string> functions;
};

struct Trace {
  TraceScenario scenario;
  TraceViolation violation;
  std::vector<std::string> threads;
  std::vector<TraceObject> objects;
  std::vector<TraceStep> steps;
  std::vector<ThreadEnd> ends;  // by thread
  std::map<SourceLine, std::string> source_text;
  TraceCause cause;
  std::vector<WeakenedSite> weakened;
  PatchMarks patch;

  [[nodiscard]] const TraceStep& step(StepNumber number) const { return steps.at(number - 1); }
};

// By step number: the locks that its thread holds once it is over.
std::vector<std::vector<HeldLock>> locks_after_steps(const Trace& trace);

// Drops the events that the violation does not rest on, and orders the rest for few thread
// switches and few stale reads. Throws std::logic_error if the validator refutes the
// counterexample, and ModelError if the source is broken.
Trace build_trace(Source& source, const Counterexample& counterexample, TraceScenario scenario);

}  // namespace lockcheck
