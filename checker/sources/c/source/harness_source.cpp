#include "sources/c/source/harness_source.h"

#include <fmt/format.h>

#include <set>

#include "sources/c/source/packing.h"

namespace lockcheck::c {
namespace {

Likeness likeness_of(const World& world, Inferences inferences) {
  return inferences.symmetry ? find_likeness(world)
                             : Likeness{{}, std::vector<bool>(world.processes.size())};
}

// No process that can go on has an identity that begins with 0.
std::vector<Value> identity_of_end(const Failure& failure) {
  std::vector<Value> identity = {0, failure.position.line};
  for (const std::string_view text :
       {std::string_view(failure.kind), std::string_view(failure.message), failure.position.file}) {
    identity.push_back(text.size());
    identity.insert(identity.end(), text.begin(), text.end());
  }
  return identity;
}

}  // namespace

class HarnessSource::Run final : public ThreadRun {
 public:
  Run(HarnessSource& source, ThreadId thread, std::span<const Value> identity)
      : source_(source), thread_(thread), identity_(identity.begin(), identity.end()) {}

  [[nodiscard]] const Op& op() const override { return op_; }
  [[nodiscard]] Position position() const override { return position_; }
  [[nodiscard]] const LockState& locks() const override { return locks_; }
  [[nodiscard]] const Failure& failure() const override { return failure_; }
  [[nodiscard]] std::vector<Value> identity() const override { return identity_; }
  [[nodiscard]] const Effect& effect() const override { return effect_; }

  // To run on could take a step that no search has, and that the layout does not fit.
  [[nodiscard]] std::optional<bool> would_block(Value result) const override {
    return op_.may_block && (result == request_.blocks_on) != request_.unless;
  }

  void begin() {
    Interpreter first(*source_.world_, thread_ + 1, &source_);
    first.begin(source_.world_->processes[thread_].run);
    step(first, std::nullopt, std::nullopt);
  }

  void advance(Value result) override {
    Interpreter& interpreter = source_.interpreters_[thread_];
    unpack(identity_, source_.world_->linker, interpreter);
    step(interpreter, source_.liveness_.point_of(interpreter.process()), result);
    if (!effect_.blocked) results_.push_back(result);
  }

  // A function's arguments are soon dead, so they come from a second run that drops nothing.
  [[nodiscard]] Description describe() const override {
    if (!whole_) {
      whole_.emplace(*source_.world_, thread_ + 1, &source_);
      whole_->remarks.emplace();
      whole_->begin(source_.world_->processes[thread_].run);
      source_.run(*whole_, std::nullopt);
    }
    for (const Value result : std::exchange(results_, {})) {
      whole_->remarks.emplace();
      source_.run(*whole_, result);
    }
    Description description{action_, {}, whole_->remarks.value_or(std::vector<std::string>())};
    if (op_.kind == OpKind::done) return description;
    const Process& process = whole_->process();
    for (std::size_t depth = 1; depth < process.calls.size(); ++depth) {
      const Call& call = process.calls[depth];
      // What is around a function has its name, and the call shows once.
      if (call.function->is_wrapper ||
          (call.function->is_around && depth + 1 < process.calls.size() &&
           process.calls[depth + 1].function->name == call.function->name))
        continue;
      description.stack.push_back(
          {call.function->name,
           source_.names_.arguments_of(*call.function,
                                       std::span(process.registers).subspan(call.registers)),
           process.calls[depth - 1].instruction().position, call.serial});
    }
    return description;
  }

 private:
  void step(Interpreter& interpreter, std::optional<Liveness::PointId> from,
            std::optional<Value> result) {
    Liveness& liveness = source_.liveness_;
    const bool drops = source_.inferences_.dead_state;
    Stop stop = Stop::failed;
    try {
      stop = source_.run(interpreter, result);
    } catch (const ModelError&) {
      // It may come of a byte that should not have been dropped.
      liveness.add_step(from, std::nullopt, interpreter.memory());
      source_.expect_no_news();
      throw;
    }
    effect_ = stop == Stop::blocked ? Effect{} : interpreter.effect();
    effect_.blocked = stop == Stop::blocked;
    if (!effect_.blocked) effect_.written = source_.written_;
    if (stop == Stop::before_operation) {
      const Liveness::PointId point = liveness.point_of(interpreter.process());
      if (drops) liveness.add_step(from, point, interpreter.memory());
      identity_ = pack(interpreter, [&](Address address, const Memory::Word& word) {
        return drops ? liveness.without_dead(point, address, word) : word.value;
      });
    }
    if (stop == Stop::before_operation || stop == Stop::blocked) {
      request_ = source_.pending_;
      op_ = source_.locations_->op_for(request_);
      position_ = interpreter.position();
      action_ = source_.action_;
    } else {
      if (drops) liveness.add_step(from, std::nullopt, interpreter.memory());
      failure_ = stop == Stop::failed ? interpreter.failure() : Failure{};
      identity_ = identity_of_end(failure_);
      for (const Hold& hold : interpreter.process().held)
        identity_.insert(identity_.end(), {hold.lock, Value{hold.exclusive}});
      op_ = {.kind = stop == Stop::failed ? OpKind::fail : OpKind::done};
      position_ = failure_.position;
      action_ = stop == Stop::failed ? "fail" : "done";
    }
    source_.expect_no_news();
    locks_ = source_.locations_->lock_state(interpreter.process(),
                                            op_.ended() ? nullptr : &source_.pending_);
  }

  HarnessSource& source_;
  ThreadId thread_;
  std::vector<Value> identity_;
  Request request_;
  Op op_;
  Position position_;
  LockState locks_;
  Failure failure_;
  Effect effect_;
  std::string action_;

  mutable std::optional<Interpreter> whole_;
  mutable std::vector<Value> results_;  // that `whole_` has yet to be given
};

HarnessSource::HarnessSource(std::shared_ptr<const void> keep_alive, std::unique_ptr<World> world,
                             Inferences inferences)
    : keep_alive_(std::move(keep_alive)),
      world_(std::move(world)),
      inferences_(inferences),
      likeness_(likeness_of(*world_, inferences)),
      names_(*world_),
      sharing_(*world_, likeness_, inferences) {
  for (Owner owner = 1; owner <= world_->processes.size(); ++owner)
    interpreters_.emplace_back(*world_, owner, this);
  HarnessSource::revise({});
}

void HarnessSource::revise(const std::string& lessons) {
  constexpr unsigned kMostWrongDrops = 2;
  if (inferences_.may_give_up_dead_state && liveness_.dropped_too_much() &&
      ++wrong_drops_ == kMostWrongDrops)
    inferences_.dead_state = false;
  if (!lessons.empty()) {
    WireReader in(std::as_bytes(std::span(lessons)));
    sharing_.load(in);
    liveness_.load(in);
  }
  is_outdated_ = true;  // until the layout fits, in case a limit cuts the warm-up short
  if (inferences_.warm_up) warm_up_.run(*world_, sharing_, liveness_, *this);
  // A run on facts that have since been corrected may be one that the code does not have.
  for (auto& [function, marks] : world_->marks_met) {
    for (MarkMet& each : marks) each.beside_others = false;
  }
  sharing_.make_alike();
  liveness_.begin_search();
  locations_.emplace(*world_, sharing_, likeness_, names_);
  locations_->layout().fuses_plain_accesses = true;
  is_outdated_ = false;
}

// Other OS threads may ask for more steps before the search has stopped.
void HarnessSource::expect_no_news() {
  is_outdated_ |= sharing_.take_news() || (inferences_.dead_state && liveness_.dropped_too_much());
  if (!is_outdated_) return;
  throw SourceOutdated([this] {
    Message out;
    sharing_.save(out);
    liveness_.save(out);
    return std::string(reinterpret_cast<const char*>(out.data()), out.size());
  });
}

std::unique_ptr<ThreadRun> HarnessSource::start(ThreadId thread) {
  auto run = std::make_unique<Run>(*this, thread, std::span<const Value>());
  run->begin();
  return run;
}

std::unique_ptr<ThreadRun> HarnessSource::resume(ThreadId thread, std::span<const Value> identity) {
  return std::make_unique<Run>(*this, thread, identity);
}

Stop HarnessSource::run(Interpreter& interpreter, std::optional<Value> result) {
  expect_no_news();
  result_ = result;
  written_ = 0;
  const Stop stop = interpreter.run();
  expect_no_news();
  return stop;
}

Piece HarnessSource::piece_for(const Access& access, std::span<const Hold> held) {
  return sharing_.piece_for(access, held);
}

void HarnessSource::use_lock(Address lock, LockUse use) { sharing_.use_lock(lock, use); }

std::optional<Value> HarnessSource::perform(const Request& request) {
  pending_ = request;
  action_ = request.action;
  if (!result_) return std::nullopt;
  // A ghost is only ever updated, so a read writes back what it saw.
  writes_ = locations_->op_for(request).writes_after(*result_);
  if (writes_) written_ = *result_;
  return std::exchange(result_, std::nullopt);
}

void HarnessSource::write(const Request& request, Value value) {
  sharing_.note_written(request, value);
  if (writes_) written_ = value;
}

std::vector<Failure> HarnessSource::check(Moment moment, std::span<const Value> values) {
  std::vector<Failure> failures;
  for (const Address each : moment == Moment::idle ? world_->idle_checks : world_->end_checks) {
    Interpreter checker(*world_, 0, nullptr);
    locations_->write_to(checker.memory(), values);
    checker.begin(each);
    if (checker.run() == Stop::failed) failures.push_back(checker.failure());
  }
  return failures;
}

std::string_view HarnessSource::advice_on_growth() const {
  return "If some value that it keeps, such as a count of tries, grows without end, give the "
         "function that counts a stand-in, or bound the workload";
}

std::vector<std::string> HarnessSource::assumed_by_runs() const {
  const Linker& linker = world_->linker;
  std::vector<std::string> all = {
      fmt::format("{} runs as Clang 16 compiles it for {}, with its assertions on and its accesses "
                  "in the order written, and "
                  "uninitialised memory holds zeros",
                  linker.tree().facts().version.empty() ? "the C" : linker.tree().facts().version,
                  std::array{"plain AArch64", "x86-64", "POWER"}.at(
                      static_cast<std::size_t>(linker.processor())))};
  all.emplace_back(
      "freed memory is not used once it is allocated again, or if the set-up allocated it");
  for (const std::string& name : linker.own_arounds()) {
    if (!world_->arounds_run.contains(name))
      all.push_back(fmt::format("LC_AROUND({}) has nothing to check, since it never ran", name));
  }
  const auto values_of = [](const Ranges<std::string>& ranges) {
    std::set<std::string> values;
    for (const auto& [end, range] : ranges.all()) values.insert(range.value);
    return values;
  };
  std::set<std::string> replaced;
  for (const Symbol* symbol : world_->stand_ins_run) replaced.insert(symbol->name);
  if (!replaced.empty()) all.push_back(fmt::format("{}{}", kStandIns, fmt::join(replaced, ", ")));
  std::ranges::copy(values_of(world_->racy), std::back_inserter(all));
  if (!world_->racy.all().empty())
    all.emplace_back(
        "the compiler does not merge, repeat or drop the accesses that race on purpose");
  if (const auto statistics = values_of(world_->statistics); !statistics.empty()) {
    all.push_back(
        fmt::format("a race on a statistic does not matter: {}", fmt::join(statistics, ", ")));
  }
  std::ranges::copy(world_->assumes, std::back_inserter(all));
  return all;
}

}  // namespace lockcheck::c
