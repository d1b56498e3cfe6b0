#include "reports/trace/interplay.h"

#include <algorithm>
#include <map>

namespace lockcheck::trace {

bool is_data(const TraceObject& object) {
  return object.kind == ObjectKind::atomic || object.kind == ObjectKind::plain;
}

bool misled(const Trace& trace, const TraceStep& step) {
  return step.missed && trace.step(*step.missed).written != step.read;
}

Interplay::Interplay(const Trace& trace)
    : trace_(trace), lasting_(trace.steps.size() + 1), news_(lasting_) {
  std::vector<bool> seen(lasting_.size());
  for (const TraceStep& step : trace.steps) {
    if (step.reads_from == 0 || trace.step(step.reads_from).thread == step.thread) continue;
    seen[step.reads_from] = true;
  }
  for (const TraceObject& object : trace.objects) find_lasting_writes(object, seen);
  find_overtaken_reads();
  find_news();
}

std::set<ValuePart> Interplay::parts_after(const TraceObject& object, StepNumber write) const {
  const ValueParts parts =
      object.parts_of(write == 0 ? object.initial : trace_.step(write).written.value_or(""));
  return {parts.begin(), parts.end()};
}

void Interplay::find_lasting_writes(const TraceObject& object, const std::vector<bool>& seen) {
  std::vector<StepNumber> row{0};
  for (std::size_t at = 0; at < object.writes.size(); ++at) {
    const StepNumber write = row.emplace_back(object.writes[at]);
    if (at + 1 == object.writes.size() || seen[write] ||
        trace_.step(object.writes[at + 1]).thread != trace_.step(write).thread) {
      mark_net_changes(object, row);
      row = {write};
    }
  }
}

// `row` is a write, then those that one thread makes before another looks. One of these lasts if
// it gives a flag its final state, so setting a lock bit and clearing it counts for nothing.
void Interplay::mark_net_changes(const TraceObject& object, const std::vector<StepNumber>& row) {
  const auto first = parts_after(object, row.front());
  const auto last = parts_after(object, row.back());
  ValueParts changed;
  std::ranges::set_symmetric_difference(first, last, std::back_inserter(changed));
  if (first.size() == 1 && last.size() == 1 && !changed.empty()) changed = {*last.begin()};
  for (std::size_t at = row.size() - 1; at > 0 && !changed.empty(); --at) {
    const auto before = parts_after(object, row[at - 1]);
    const auto flips = [&](const ValuePart& part) {
      return before.contains(part) != last.contains(part);
    };
    lasting_[row[at]] = std::erase_if(changed, flips) > 0;
  }
}

// By thread: the last step at which it may still act on what it saw. In a lost wakeup, ending
// without a word to anyone is such an act.
std::vector<StepNumber> Interplay::last_acts() const {
  std::vector<StepNumber> last(trace_.threads.size());
  for (StepNumber number = 1; number <= trace_.steps.size(); ++number) {
    last[trace_.step(number).thread] = number;
  }
  for (const ThreadEnd& end : trace_.ends) {
    if (end.status != ThreadStatus::blocked && trace_.violation.kind != kLostWakeup) continue;
    last[end.thread] = trace_.steps.size();
  }
  return last;
}

// Only a thread's last look before the change counts. An update has already acted on its look, so
// it counts only if a store follows.
void Interplay::find_overtaken_reads() {
  const std::vector<StepNumber> last_act = last_acts();
  std::vector<std::map<std::size_t, Overtaking>> looks(trace_.objects.size());
  for (StepNumber number = 1; number <= trace_.steps.size(); ++number) {
    const TraceStep& step = trace_.step(number);
    if (!step.object || !is_data(trace_.objects[*step.object])) continue;
    std::map<std::size_t, Overtaking>& last_looks = looks[*step.object];
    if (const auto own = last_looks.extract(step.thread);
        own && own.mapped().write != 0 && !step.read) {
      overtaken_.push_back({own.mapped().read, own.mapped().write, number});
    }
    for (auto& [thread, look] : last_looks) {
      if (look.write != 0 || !lasts(number)) continue;
      look.write = number;
      if (!trace_.step(look.read).written && last_act[thread] >= number) overtaken_.push_back(look);
    }
    if (step.read) last_looks[step.thread] = {number};
  }
}

void Interplay::find_news() {
  std::map<std::pair<std::size_t, std::size_t>, std::string> known;
  for (StepNumber number = 1; number <= trace_.steps.size(); ++number) {
    const TraceStep& step = trace_.step(number);
    if (!step.object) continue;
    const std::string& initial = trace_.objects[*step.object].initial;
    std::string& value = known.try_emplace({step.thread, *step.object}, initial).first->second;
    news_[number] = step.read && step.read != value;
    value = step.written.value_or(step.read.value_or(""));
  }
}

}  // namespace lockcheck::trace
