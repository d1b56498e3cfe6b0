// One model with its parameters fixed: what its set-up declared.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "lockcheck/model.h"
#include "program/source.h"
#include "sources/common/lock_word.h"
#include "sources/cpp/runtime/fiber.h"
#include "sources/cpp/runtime/history.h"
#include "sources/cpp/runtime/unchanging.h"
#include "sources/cpp/runtime/write_watch.h"

namespace lockcheck {

class ModelRun;
struct RunBuffers;

struct LockInfo {
  core::LockKind kind = core::LockKind::modelled;
  LocationId location = 0;  // of a built-in lock
};

class Instance final : public Source, public Setup {
 public:
  Instance(const ModelDefinition& definition, const Parameters& given);
  ~Instance() override;

  [[nodiscard]] const Layout& layout() const override { return layout_; }
  std::unique_ptr<ThreadRun> start(ThreadId thread) override;
  std::vector<Failure> check(Moment moment, std::span<const Value> values) override;
  [[nodiscard]] bool runs_in_parallel() const override { return true; }
  [[nodiscard]] std::string_view advice_on_divergence() const override {
    return "Keep no mutable state in statics or on the heap; use local<T>";
  }
  [[nodiscard]] std::string_view advice_on_growth() const override {
    return "Write a loop with loop(), not with while or for, and keep what it carries bounded";
  }

  [[nodiscard]] std::vector<std::string> assumed_by_runs() const override;

  [[nodiscard]] const Parameters& params() const override { return parameters_; }
  void when_idle(std::function<void()> check) override;
  void at_end(std::function<void()> check) override;
  void assume(std::string assumption) override;
  void assume_under_weak_memory(std::string assumption) override;
  void allow_renumbering(const std::vector<Series>& series,
                         const std::vector<Renumbering>& renumberings) override;

  LocationId declare_cell(core::CellSpec spec);
  void declare_stand_in(LocationId cell, std::string name) {
    layout_.locations.at(cell).stands_for = std::move(name);
  }
  LockId declare_lock(std::string name, core::LockKind kind);
  std::size_t declare_local(std::span<const std::byte> initial);
  void declare_identities(int threads);
  void begin_slot(int place);
  void end_slot();

  [[nodiscard]] const std::string& name() const { return definition_.name; }
  [[nodiscard]] const LockInfo& lock(LockId lock) const { return locks_[lock]; }
  [[nodiscard]] std::optional<LockId> guard_of(LocationId cell) const { return guards_[cell]; }
  [[nodiscard]] bool declares_kind(std::string_view kind) const;

  // See write_watch.h.
  void watch_writes(LoadedCode& code);
  [[nodiscard]] bool watched() const { return code_ != nullptr; }
  [[nodiscard]] LoadedCode* code() const { return code_; }
  SetUpMemory& setup_memory() { return setup_memory_; }
  [[nodiscard]] bool setup_memory_has_changed() {
    return watched() && setup_memory_.has_changed(*code_);
  }
  FreedHeap& freed_by_setup() { return freed_by_setup_; }
  [[nodiscard]] std::span<const std::byte> setup_stack() const { return setup_fiber_.stack(); }

 private:
  friend class ModelRun;

  void keep(std::shared_ptr<const void> object) override;
  void add_threads(std::vector<std::string> names, std::function<void()> body) override;
  static void run_setup(void* self);
  void finish_setup();
  void tell_threads_apart();

  const ModelDefinition& definition_;
  Parameters parameters_;
  Fiber setup_fiber_{std::size_t{8} << 20U};
  std::exception_ptr setup_error_;
  LoadedCode* code_ = nullptr;
  SetUpMemory setup_memory_;
  FreedHeap freed_by_setup_;
  Layout layout_;
  std::vector<std::shared_ptr<const void>> objects_;
  std::vector<std::function<void()>> bodies_;  // by thread
  std::vector<std::function<void()>> idle_checks_;
  std::vector<std::function<void()>> end_checks_;
  std::vector<LockInfo> locks_;
  std::vector<std::optional<LockId>> guards_;  // by location
  std::vector<std::byte> initial_locals_;
  std::vector<int> identity_counts_;
  std::vector<Series> series_;
  std::vector<Renumbering> renumberings_;
  std::vector<std::pair<int, std::size_t>> open_slots_;  // each one's place and first location
  std::vector<std::vector<LocationId>> owned_;           // by thread

  HistoryIds history_ids_;
  std::mutex spare_mutex_;
  std::vector<std::unique_ptr<RunBuffers>> spare_buffers_;
};

}  // namespace lockcheck
