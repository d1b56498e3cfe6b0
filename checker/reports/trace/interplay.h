// How the accesses of a trace's threads bear on each other.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "traces/trace.h"

namespace lockcheck::trace {

// Neither a lock, a semaphore nor a ghost.
bool is_data(const TraceObject& object);

// A stale read of the very value that it missed changes nothing.
bool misled(const Trace& trace, const TraceStep& step);

class Interplay {
 public:
  // A read, and the write by which another thread then made it untrue.
  struct Overtaking {
    StepNumber read = 0;
    StepNumber write = 0;
    std::optional<StepNumber> lost_at{};  // where the reader stores over that write, unseen
  };

  explicit Interplay(const Trace& trace);

  // Whether its thread does not undo it before another looks.
  [[nodiscard]] bool lasts(StepNumber write) const { return lasting_[write]; }
  // Whether it reads a value from another thread that its own has not seen.
  [[nodiscard]] bool brings_news(StepNumber read) const { return news_[read]; }
  [[nodiscard]] const std::vector<Overtaking>& overtaken() const { return overtaken_; }

 private:
  [[nodiscard]] std::set<ValuePart> parts_after(const TraceObject& object, StepNumber write) const;
  void find_lasting_writes(const TraceObject& object, const std::vector<bool>& seen);
  void mark_net_changes(const TraceObject& object, const std::vector<StepNumber>& row);
  [[nodiscard]] std::vector<StepNumber> last_acts() const;
  void find_overtaken_reads();
  void find_news();

  const Trace& trace_;
  std::vector<bool> lasting_;  // by step number
  std::vector<bool> news_;
  std::vector<Overtaking> overtaken_;
};

}  // namespace lockcheck::trace
