#include "traces/recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "support/embedded.h"
#include "support/unicode.h"
#include "validator/stuck.h"

namespace lockcheck::trace {
namespace {

std::vector<std::string> trimmed_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    line.erase(0, line.find_first_not_of(" \t"));
    line.erase(line.find_last_not_of(" \t\r") + 1);
    lines.push_back(std::move(line));
  }
  return lines;
}

ObjectKind kind_of(const Location& location) {
  switch (location.storage) {
    case Storage::plain:
    case Storage::guarded:
      return ObjectKind::plain;
    case Storage::ghost:
      return ObjectKind::ghost;
    case Storage::sync:
      return location.lock ? ObjectKind::lock : ObjectKind::semaphore;
    default:
      return ObjectKind::atomic;
  }
}

}  // namespace

std::string without_absolute_path(std::string_view path) {
  return valid_utf8(path.starts_with('/') ? path.substr(path.rfind('/') + 1) : path);
}

Recorder::Recorder(Source& source, bool notes_calls)
    : notes_calls_(notes_calls),
      layout_(source.layout()),
      rerun_(source),
      open_calls_(layout_.threads.size()) {}

SourceLine Recorder::line_of(const Position& position) {
  SourceLine at{without_absolute_path(position.file), position.line};
  const auto [file, unread] = files_.try_emplace(position.file);
  std::vector<std::string>& lines = file->second;
  if (unread) lines = trimmed_lines(lockcheck::source_text(position.file).value_or(""));
  if (at.line >= 1 && at.line <= lines.size())
    text_.try_emplace(at, valid_utf8(lines[at.line - 1]));
  return at;
}

std::string Recorder::show(LocationId location, Value value) const {
  const auto& format = layout_.locations[location].show;
  return format ? valid_utf8(format(value)) : std::to_string(value);
}

std::map<std::string, ValueParts> Recorder::parts_of_values(LocationId location) const {
  const Location& declared = layout_.locations[location];
  std::map<std::string, ValueParts> by_value;
  if (!declared.parts) return by_value;
  const validator::Execution& execution = rerun_.execution();
  std::set<Value> values = {declared.initial};
  for (const EventId write : execution.coherence[location]) {
    values.insert(execution.value_of(write, location));
  }
  for (const Value value : values) {
    ValueParts parts = declared.parts(value);
    for (ValuePart& part : parts) {
      part.name = valid_utf8(part.name);
      part.text = valid_utf8(part.text);
      if (part.value) part.value = valid_utf8(*part.value);
    }
    by_value.try_emplace(show(location, value), std::move(parts));
  }
  return by_value;
}

HeldLock Recorder::named(const LockHold& hold) const {
  return {valid_utf8(layout_.locks[hold.lock]), hold.exclusive};
}

TraceOperation Recorder::operation_of(const ThreadRun& run, ThreadId thread) {
  const Description description = run.describe();
  TraceOperation operation;
  operation.thread = thread;
  operation.op = run.op().kind;
  operation.action = valid_utf8(description.action);
  if (run.op().accesses()) operation.object = run.op().location;
  for (const Frame& frame : description.stack) {
    operation.stack.push_back(
        valid_utf8(fmt::format("{}({})", frame.function, fmt::join(frame.arguments, ", "))));
  }
  const auto first_new =
      std::ranges::mismatch(description.stack, open_calls_[thread], {}, &Frame::serial).in1;
  operation.entered = static_cast<std::size_t>(description.stack.end() - first_new);
  for (auto frame = first_new; notes_calls_ && frame != description.stack.end(); ++frame)
    operation.called_at.push_back(line_of(frame->position));
  operation.at = line_of(run.position());
  for (const LockHold& hold : run.locks().held) operation.locks.push_back(named(hold));
  for (const std::string& remark : description.remarks)
    operation.remarks.push_back(valid_utf8(remark));
  return operation;
}

TraceStep Recorder::perform(const Event& event) {
  const ThreadRun& run = rerun_.run_for(event);
  const Op op = run.op();
  TraceStep step;
  static_cast<TraceOperation&>(step) = operation_of(run, event.thread);
  step.passes = event.passes;
  open_calls_[event.thread].clear();
  for (const Frame& frame : run.describe().stack) {
    open_calls_[event.thread].push_back(frame.serial);
  }

  rerun_.perform(event);
  const validator::Action& action = rerun_.execution().actions.back();

  if (action.accesses() || action.is_fence()) step.order = action.order;
  if (action.writes) step.written = show(op.location, action.written);
  if (action.reads) {
    step.read = show(op.location, action.result);
    step.reads_from = static_cast<StepNumber>(action.reads_from) + 1;
  }
  if (op.kind == OpKind::compare_exchange && !action.writes) {
    step.expected = show(op.location, op.operand);
  }
  if (op.kind == OpKind::choose) {
    step.choice = static_cast<std::uint32_t>(event.result);
    step.choices = static_cast<std::uint32_t>(op.operand);
  }
  return step;
}

ThreadEnd Recorder::end_of(ThreadId thread) {
  ThreadEnd end;
  static_cast<TraceOperation&>(end) = pending(thread);
  if (end.op == OpKind::done) end.status = ThreadStatus::done;
  if (end.op == OpKind::fail) end.status = ThreadStatus::failed;
  if (end.op == OpKind::idle) end.status = ThreadStatus::idle;
  if (!rerun_.blocked_on_last_write(thread)) return end;

  const ThreadRun& run = rerun_.thread(thread);
  end.status = run.op().may_rest ? ThreadStatus::resting : ThreadStatus::blocked;
  if (const std::optional<LockHold> wanted = run.locks().wanted) end.wants = named(*wanted);
  for (const ThreadId holder : validator::holders_in_the_way(rerun_, thread)) {
    end.holders.push_back(holder);
  }
  return end;
}

TraceObject Recorder::object(LocationId location) const {
  const Location& declared = layout_.locations[location];
  TraceObject object{valid_utf8(declared.name),
                     kind_of(declared),
                     show(location, declared.initial),
                     show(location, rerun_.execution().last_value(location)),
                     {}};
  for (const EventId write : rerun_.execution().coherence[location]) {
    object.writes.push_back(static_cast<StepNumber>(write) + 1);
  }
  object.stands_for = valid_utf8(declared.stands_for);
  object.set_parts(parts_of_values(location));
  return object;
}

}  // namespace lockcheck::trace
