// Takes a source through events, and puts each into the source's own words.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "traces/trace.h"
#include "validator/execution.h"

namespace lockcheck::trace {

// A trace must read the same wherever its files were.
std::string without_absolute_path(std::string_view path);

// In what it returns, a thread is a ThreadId and an object is a LocationId.
class Recorder {
 public:
  explicit Recorder(Source& source, bool notes_calls = false);

  // Throws validator::Refuted if the event cannot happen. It does not tell a stale read.
  TraceStep perform(const Event& event);

  TraceOperation operation_of(const ThreadRun& run, ThreadId thread);
  TraceOperation pending(ThreadId thread) { return operation_of(rerun_.thread(thread), thread); }
  ThreadEnd end_of(ThreadId thread);
  SourceLine line_of(const Position& position);

  [[nodiscard]] std::string show(LocationId location, Value value) const;
  [[nodiscard]] TraceObject object(LocationId location) const;
  [[nodiscard]] validator::Rerun& rerun() { return rerun_; }

  // Of each line so far whose file the program carries.
  [[nodiscard]] const std::map<SourceLine, std::string>& source_text() const { return text_; }

 private:
  [[nodiscard]] std::map<std::string, ValueParts> parts_of_values(LocationId location) const;
  [[nodiscard]] HeldLock named(const LockHold& hold) const;

  bool notes_calls_;
  const Layout& layout_;
  validator::Rerun rerun_;
  std::vector<std::vector<std::uint64_t>> open_calls_;  // by thread: serials at its last step
  std::map<std::string_view, std::vector<std::string>> files_;
  std::map<SourceLine, std::string> text_;
};

}  // namespace lockcheck::trace
