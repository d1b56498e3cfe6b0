// Chrome's trace events, which Perfetto reads: a track a thread, with calls round their steps,
// arrows from writes to other threads' reads, and a track for each hold of a lock.
#include <fmt/format.h>

#include <algorithm>

#include "reports/trace/render.h"
#include "traces/json.h"
#include "traces/words.h"

namespace lockcheck {
namespace {

constexpr std::size_t kTicksPerStep = 10;

class Exporter {
 public:
  explicit Exporter(const Trace& trace)
      : trace_(trace), locks_after_(locks_after_steps(trace)), threads_(trace.threads.size()) {}

  std::string run() && {
    name_track("process_name", 0, trace_.scenario.model + ": " + trace_.violation.kind);
    for (const ThreadEnd& end : trace_.ends) {
      name_track("thread_name", end.thread, trace_.threads[end.thread]);
    }
    for (StepNumber number = 1; number <= trace_.steps.size(); ++number) add_step(number);
    const std::size_t end = (trace_.steps.size() + 1) * kTicksPerStep;
    for (const ThreadEnd& each : trace_.ends) add_end(each, end);
    add("I", "violation", trace_.violation.kind, trace_.violation.thread.value_or(0), end,
        fmt::format(R"("s":"g","args":{{"message":{}}})", json_string(trace_.violation.message)));
    return fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", fmt::join(events_, ",\n"));
  }

 private:
  struct ThreadTrack {
    std::vector<std::string> calls;
    std::vector<std::pair<HeldLock, std::size_t>> holds;  // each with its id
    std::size_t busy_until = 0;
  };

  void add(std::string_view phase, std::string_view category, std::string_view name,
           std::size_t thread, std::size_t time, std::string_view more = {}) {
    events_.push_back(fmt::format(
        R"({{"name":{},"cat":"{}","ph":"{}","ts":{},"pid":1,"tid":{}{}{}}})", json_string(name),
        category, phase, time, thread + 1, more.empty() ? "" : ",", more));
  }

  void name_track(std::string_view key, std::size_t thread, std::string_view name) {
    add("M", "__metadata", key, thread, 0,
        fmt::format(R"("args":{{"name":{}}})", json_string(name)));
  }

  void leave_calls(std::size_t thread, std::size_t staying) {
    ThreadTrack& track = threads_[thread];
    for (; track.calls.size() > staying; track.calls.pop_back()) {
      add("E", "call", track.calls.back(), thread, track.busy_until);
    }
  }

  void add_slice(const TraceOperation& operation, std::string_view category, std::string_view name,
                 std::size_t time, std::string_view arguments) {
    ThreadTrack& track = threads_[operation.thread];
    leave_calls(operation.thread, operation.stack.size() - operation.entered);
    while (track.calls.size() < operation.stack.size()) {
      track.calls.push_back(operation.stack[track.calls.size()]);
      add("B", "call", track.calls.back(), operation.thread, time);
    }
    add("X", category, name, operation.thread, time,
        fmt::format(R"("dur":{},"args":{{"at":{}{}}})", kTicksPerStep - 2,
                    json_string(trace::place(operation.at)), arguments));
    track.busy_until = time + kTicksPerStep - 1;
  }

  // Holds need not nest, so they cannot be slices of the thread's own track.
  void set_holds(std::size_t thread, std::vector<HeldLock> locks, std::size_t time) {
    const auto mark = [&](std::string_view phase, const HeldLock& held, std::size_t id) {
      add(phase, "lock",
          fmt::format("{} holds {} ({})", trace_.threads[thread], held.lock,
                      trace::name_in(trace::kLockModeNames, held.exclusive)),
          thread, time, fmt::format(R"("id":{})", id));
    };
    auto& holds = threads_[thread].holds;
    for (const auto& [held, id] : std::exchange(holds, {})) {
      if (const auto still = std::ranges::find(locks, held); still != locks.end()) {
        locks.erase(still);
        holds.emplace_back(held, id);
      } else {
        mark("e", held, id);
      }
    }
    for (const HeldLock& held : locks) mark("b", held, holds.emplace_back(held, ++last_id_).second);
  }

  void add_arrow(std::string_view name, StepNumber from, StepNumber to) {
    const std::string id = fmt::format(R"("id":{})", ++last_id_);
    add("s", "arrow", name, trace_.step(from).thread, from * kTicksPerStep + 1, id);
    add("f", "arrow", name, trace_.step(to).thread, to * kTicksPerStep + 1, id + R"(,"bp":"e")");
  }

  void add_step(StepNumber number) {
    const TraceStep& step = trace_.step(number);
    std::string arguments = fmt::format(R"(,"step":{})", number);
    if (step.order) {
      arguments += fmt::format(R"(,"order":"{}")", trace::name_in(trace::kOrderNames, *step.order));
    }
    if (step.read) arguments += fmt::format(R"(,"reads_from":{})", step.reads_from);
    if (step.missed) arguments += fmt::format(R"(,"missed":{})", *step.missed);
    add_slice(step, "step", (step.missed ? "STALE " : "") + describe_step(trace_, step),
              number * kTicksPerStep, arguments);
    set_holds(step.thread, step.locks, number * kTicksPerStep);
    set_holds(step.thread, locks_after_[number], threads_[step.thread].busy_until);

    if (step.object && step.reads_from != 0 && trace_.step(step.reads_from).thread != step.thread) {
      const bool wakeup =
          trace_.objects[*step.object].kind == ObjectKind::semaphore && step.action == "wait";
      add_arrow(wakeup ? "wakes" : "read by", step.reads_from, number);
    }
    if (step.passed) add_arrow("goes early, and passes", number, *step.passed);
    if (step.missed) add_arrow("missed by", *step.missed, number);
  }

  void add_end(const ThreadEnd& end, std::size_t time) {
    add_slice(end, "end", trace::describe_end(trace_, end), time, "");
    leave_calls(end.thread, 0);
    set_holds(end.thread, {}, time + kTicksPerStep - 1);
  }

  const Trace& trace_;
  std::vector<std::vector<HeldLock>> locks_after_;
  std::vector<ThreadTrack> threads_;
  std::vector<std::string> events_;
  std::size_t last_id_ = 0;
};

}  // namespace

std::string render_perfetto(const Trace& trace) { return Exporter(trace).run(); }

}  // namespace lockcheck
