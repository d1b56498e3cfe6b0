// A harness, with one set of parameters, as a source of threads.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "sources/c/infer/liveness.h"
#include "sources/c/infer/locations.h"
#include "sources/c/infer/warm_up.h"
#include "sources/c/run/interpreter.h"
#include "sources/common/code_run.h"

namespace lockcheck::c {

class HarnessSource final : public Source, public Environment, public NotesCode {
 public:
  // `keep_alive` owns the world's linker and model.
  HarnessSource(std::shared_ptr<const void> keep_alive, std::unique_ptr<World> world,
                Inferences inferences);

  [[nodiscard]] const Layout& layout() const override { return locations_->layout(); }
  std::unique_ptr<ThreadRun> start(ThreadId thread) override;
  std::vector<Failure> check(Moment moment, std::span<const Value> values) override;

  [[nodiscard]] bool has_exact_identities() const override { return true; }
  std::unique_ptr<ThreadRun> resume(ThreadId thread, std::span<const Value> identity) override;

  [[nodiscard]] bool infers() const override { return true; }
  void revise(const std::string& lessons) override;

  [[nodiscard]] std::string_view advice_on_growth() const override;
  [[nodiscard]] std::vector<std::string> assumed_by_runs() const override;
  [[nodiscard]] CodeRun code_run() const override;  // code_run.cpp

 private:
  class Run;

  Piece piece_for(const Access& access, std::span<const Hold> held) override;
  void use_lock(Address lock, LockUse use) override;
  std::optional<Value> perform(const Request& request) override;
  void write(const Request& request, Value value) override;

  // Gives the interpreter the result of the operation that it stands at, if it has begun.
  Stop run(Interpreter& interpreter, std::optional<Value> result);
  void expect_no_news();

  std::shared_ptr<const void> keep_alive_;
  std::unique_ptr<World> world_;
  Inferences inferences_;
  Likeness likeness_;
  Names names_;
  Sharing sharing_;
  Liveness liveness_;
  WarmUp warm_up_;
  std::optional<Locations> locations_;
  bool is_outdated_ = false;
  unsigned wrong_drops_ = 0;  // searches that dropped a byte which proved live

  std::deque<Interpreter> interpreters_;  // by thread. Each step is unpacked into one

  // Of the step that is being run.
  std::optional<Value> result_;
  bool writes_ = false;
  Value written_ = 0;
  Request pending_;
  std::string action_;
};

}  // namespace lockcheck::c
