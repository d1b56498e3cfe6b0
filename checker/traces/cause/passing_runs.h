// Tries schedules that go on from the first events of a failing run, for one that passes.
//
// From there on each read sees the last write, so every memory model allows the run. It *passes* if
// no thread or check fails, nothing races, and each thread gets at least as far as in the failing
// run: it ends, or rests, or is idle after as many pieces of work. A thread that does none of those
// must keep making progress. Choices go as they went, so that only the order differs.
#pragma once

#include <map>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "program/program.h"
#include "validator/execution.h"

namespace lockcheck::trace {

class PassingRuns {
 public:
  PassingRuns(Source& source, const validator::Execution& failing, MemoryModel model);

  // `shared` events of the failing run, none of them early, and then a step for each of `turns`,
  // whose choices they also give. Nothing if none of so many schedules passes.
  std::optional<validator::Execution> find(EventId shared, std::span<const Event> turns,
                                           unsigned schedules);

  // The same for one schedule: a turn that cannot be taken is skipped, and the last thread goes on.
  std::optional<validator::Execution> follow(EventId shared, std::span<const Event> turns);

  // Whether it has done all the work that one trace is worth. It then finds nothing more.
  [[nodiscard]] bool is_spent() const;

 private:
  class Walk;

  // What a thread did in the failing run.
  struct Precedent {
    std::map<Position, std::vector<Value>> choices;
    unsigned idles = 0;
  };

  std::optional<validator::Execution> finish(Walk walk, ThreadId first,
                                             std::optional<std::uint64_t> burst);
  [[nodiscard]] bool has_race(const validator::Execution& execution);

  Program program_;
  const validator::Execution& failing_;
  MemoryModel model_;
  std::vector<Precedent> precedents_;
  bool a_thread_stops_ = false;  // it fails or waits, so no check is to blame
  std::mt19937_64 random_;       // NOLINT(cert-msc32-c,cert-msc51-cpp): a trace must repeat
  std::uint64_t work_ = 0;
};

}  // namespace lockcheck::trace
