// What a front end supplies: threads that can be run one operation at a time. A C++ model is one
// kind of source, a litmus file another.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "program/layout.h"
#include "program/op.h"

namespace lockcheck {

// The source itself is broken: it is not deterministic, or it misuses the API. Never a verdict.
class ModelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A source that infers its layout has run a step that the layout does not fit. Nothing that was
// learned from it counts any longer. Call Source::revise, and start again.
class SourceOutdated : public std::exception {
 public:
  explicit SourceOutdated(std::function<std::string()> lessons) : lessons(std::move(lessons)) {}
  std::function<std::string()> lessons;  // all that it now knows, for another process to adopt
};

struct Position {
  std::string_view file;  // lives as long as the source
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  auto operator<=>(const Position&) const = default;
};

struct Failure {
  std::string kind;
  std::string message;
  Position position;
  bool is_impossible =
      false;  // no violation: processors/ has guessed, and the program has no such run

  bool operator==(const Failure&) const = default;
};

struct Measurement {
  std::uint32_t measure = 0;
  std::int64_t value = 0;

  bool operator==(const Measurement&) const = default;
};

// What a thread did with a result, up to its next operation.
struct Effect {
  bool blocked = false;   // it refused the value, did nothing, and stands at the same operation
  bool progress = false;  // a cycle through this step is no livelock
  bool repeats = false;   // it began another turn of a loop; a hint for finding cycles
  bool knows_who_it_is = false;  // what it did may depend on which thread it is
  Value written = 0;             // if the operation wrote
  std::uint64_t paths = 0;
  std::vector<Measurement> measurements;

  // Adds what the thread did next, for a source that makes one step of two.
  void append(const Effect& more) {
    progress |= more.progress;
    repeats |= more.repeats;
    knows_who_it_is |= more.knows_who_it_is;
    paths |= more.paths;
    measurements.insert(measurements.end(), more.measurements.begin(), more.measurements.end());
  }

  bool operator==(const Effect&) const = default;
};

struct LockHold {
  LockId lock = 0;
  bool exclusive = true;

  auto operator<=>(const LockHold&) const = default;
};

struct LockState {
  std::vector<LockHold> held;  // sorted
  std::optional<LockHold> wanted;
  bool only_watches = false;  // it waits for the holder of `wanted` to act, and not for the lock

  bool operator==(const LockState&) const = default;
};

struct Frame {
  std::string function;
  std::vector<std::string> arguments;
  Position position;
  std::uint64_t serial = 0;  // tells two calls in one run apart
};

// The pending operation in the words of the source's author.
struct Description {
  std::string action;        // "fetch_or", "lock", "load"; for a choice, what is being chosen
  std::vector<Frame> stack;  // outermost first
  std::vector<std::string> remarks{};  // on what it has done since its last step, such as an ERROR
};

// One run of one thread, stopped before an operation.
class ThreadRun {
 public:
  virtual ~ThreadRun() = default;

  [[nodiscard]] virtual const Op& op() const = 0;
  [[nodiscard]] virtual Position position() const = 0;
  [[nodiscard]] virtual const LockState& locks() const = 0;
  [[nodiscard]] virtual const Failure& failure() const = 0;  // at OpKind::fail
  [[nodiscard]] virtual Description describe() const = 0;

  // Two runs of one body with equal identities behave alike from here on.
  [[nodiscard]] virtual std::vector<Value> identity() const = 0;

  // What the last advance() did or, before the first, what the thread did on its way to op().
  [[nodiscard]] virtual const Effect& effect() const = 0;

  // Whether advance() would block on this value, if that is known without running on.
  [[nodiscard]] virtual std::optional<bool> would_block(Value /*result*/) const {
    return std::nullopt;
  }

  // Completes op() with `result` and runs to the next operation. Throws ModelError.
  virtual void advance(Value result) = 0;

  // The same, for a step that a run with this very history has made, and been checked in, before.
  virtual void repeat(Value result) { advance(result); }
};

enum class Moment : std::uint8_t {
  idle,  // every thread is done, at OpKind::idle, or blocked where it may rest
  end,   // every thread is done, or blocked where it may rest. Such a state is idle too
};

// How a run in which every thread ended came out.
struct Outcome {
  std::vector<Value> exits;   // by thread
  std::vector<Value> values;  // by location: the last write

  auto operator<=>(const Outcome&) const = default;
};

class Limits;

// A source and its runs are used by one OS thread at a time, and the runs do not outlive it.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const Layout& layout() const = 0;
  virtual std::unique_ptr<ThreadRun> start(ThreadId thread) = 0;

  // Whether different runs may be started, advanced and destroyed on different OS threads at once.
  // ThreadRun::identity and check() still go one at a time.
  [[nodiscard]] virtual bool runs_in_parallel() const { return false; }

  // Whether an identity is a thread's whole state. Then nothing needs an audit, and resume() gives
  // a run that has that identity, on which only advance() may be called first.
  [[nodiscard]] virtual bool has_exact_identities() const { return false; }
  virtual std::unique_ptr<ThreadRun> resume(ThreadId, std::span<const Value>) { return nullptr; }

  // Whether any function here may throw SourceOutdated. revise() then makes a new layout, from what
  // the source has seen or, if they are not empty, from these lessons. No run may be alive.
  [[nodiscard]] virtual bool infers() const { return false; }
  virtual void revise(const std::string& /*lessons*/) {}

  // What its author can do about a thread that was seen to act in two ways after the same results.
  [[nodiscard]] virtual std::string_view advice_on_divergence() const { return {}; }
  // The same for a thread that keeps passing one line, and never comes back to the same state.
  [[nodiscard]] virtual std::string_view advice_on_growth() const { return {}; }

  // What the runs so far have shown that a verdict rests on, beyond Layout::assumes.
  [[nodiscard]] virtual std::vector<std::string> assumed_by_runs() const { return {}; }

  // Every property of that moment that fails, given the last value of each location.
  virtual std::vector<Failure> check(Moment moment, std::span<const Value> values) = 0;

  // Whoever works long on this source calls this often. See program/limits.h.
  void heed_limits() const;
  [[nodiscard]] Limits* limits() const { return limits_; }

 private:
  friend class Limits;
  Limits* limits_ = nullptr;
};

}  // namespace lockcheck
