// A counterexample's events, with what the source's own code did at each.
#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "program/counterexample.h"
#include "program/source.h"

namespace lockcheck::validator {

// Thrown by whichever check finds that a counterexample is not real.
class Refuted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Action {
  ThreadId thread = 0;
  OpKind kind = OpKind::idle;
  Order order = Order::relaxed;  // a failed compare_exchange has its failure order
  LocationId location = 0;
  bool reads = false;
  bool writes = false;
  bool ghost = false;
  bool progress = false;
  bool takes_spinlock = false;
  bool waits = false;  // so it is a loop, whatever it reads
  Value result = 0;
  Value written = 0;
  EventId reads_from = kInitialWrite;
  EventId place = 0;             // rises with program order
  Order asked = Order::relaxed;  // a compare_exchange's order, had it written
  bool is_added = false;  // a fence that is being tried out, and that its thread does not run

  [[nodiscard]] bool accesses() const { return reads || writes; }
  [[nodiscard]] bool accesses_memory() const { return accesses() && !ghost; }
  [[nodiscard]] bool is_fence() const { return kind == OpKind::fence; }
};

// What an event does, if its thread stood at `op` and the step had this effect. It has no place
// yet.
Action action_of(const Layout& layout, const Event& event, const Op& op, const Effect& effect);

// Each read comes after its write. Unless some went early, a thread's actions are in program order,
// so program order and reads-from have no cycle.
struct Execution {
  const Layout* layout = nullptr;
  std::vector<Action> actions;
  std::vector<std::vector<EventId>> coherence;  // by location
  bool has_early = false;
  Source* source = nullptr;  // to find dependencies with. Without it there are none

  // In program order.
  [[nodiscard]] std::vector<EventId> events_of(ThreadId thread) const;

  [[nodiscard]] EventId size() const { return static_cast<EventId>(actions.size()); }
  const Action& operator[](EventId event) const { return actions[static_cast<std::size_t>(event)]; }

  [[nodiscard]] Value value_of(EventId write, LocationId location) const {
    return write == kInitialWrite ? layout->locations[location].initial : (*this)[write].written;
  }
  [[nodiscard]] EventId last_write(LocationId location) const {
    return coherence[location].empty() ? kInitialWrite : coherence[location].back();
  }
  [[nodiscard]] Value last_value(LocationId location) const {
    return value_of(last_write(location), location);
  }
};

// Fresh runs of every thread, taken through events one at a time.
class Rerun {
 public:
  explicit Rerun(Source& source);

  // Each throws Refuted if what it is given is not well formed.
  void perform(const Event& event);
  void set_coherence(const std::vector<std::vector<EventId>>& coherence);

  // Throws Refuted unless each thread has come to all that it did early, or has failed on its way.
  void expect_caught_up() const;

  // A run that stands at the event's operation. It lasts until the next call.
  ThreadRun& run_for(const Event& event);

  [[nodiscard]] const Execution& execution() const { return execution_; }
  [[nodiscard]] const ThreadRun& thread(ThreadId thread) const { return *runs_[thread]; }
  [[nodiscard]] ThreadId thread_count() const { return static_cast<ThreadId>(runs_.size()); }

  // Whether the thread would wait if its next operation read `value`. It stays where it is.
  bool refuses(ThreadId thread, Value value);
  bool blocked_on_last_write(ThreadId thread);

 private:
  void expect_possible(const Event& event, const Op& op) const;
  void catch_up(ThreadId thread);
  std::unique_ptr<ThreadRun> run_again(ThreadId thread);

  // An event that its thread has not yet come to.
  struct Early {
    EventId event;
    Op op;
    Position position;
    bool passes_no_order;  // of the operations on the way that it came with
  };

  Source& source_;
  std::vector<std::unique_ptr<ThreadRun>> runs_;
  Execution execution_;
  std::vector<std::vector<Value>> histories_;  // by thread: its results so far, in order
  std::vector<std::vector<Early>> early_;      // by thread
  EventId places_ = 0;
  std::unique_ptr<ThreadRun> ahead_;
  bool ahead_passed_no_order_ = false;
};

}  // namespace lockcheck::validator
