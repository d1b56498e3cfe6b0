#include "sources/c/infer/warm_up.h"

#include <deque>
#include <random>

#include "sources/c/run/interpreter.h"

namespace lockcheck::c {
namespace {

constexpr std::uint64_t kLongestRun = 3000;
constexpr std::uint64_t kFirstOperations = 100'000;
constexpr unsigned kMostDoublings = 3;
constexpr unsigned kLeastQuietRuns = 100;
constexpr unsigned kRunsPerFreshStart = 8;
constexpr unsigned kOpeningsCompared = 8;
constexpr unsigned kMostTurnsUndone = 12;

}  // namespace

// One run under sequential consistency.
class WarmUp::RandomRun final : public Environment {
 public:
  RandomRun(WarmUp& warm_up, World& world, Sharing& sharing, Liveness& liveness)
      : warm_up_(warm_up),
        sharing_(sharing),
        liveness_(liveness),
        random_(warm_up.random_),
        shared_(world.linker, world.image, world.image) {
    for (const ProcessImage& each : world.processes) {
      runners_.push_back({Interpreter(world, runners_.size() + 1, this)});
      runners_.back().interpreter.begin(each.run);
    }
  }

  // New facts make more accesses into operations, so an old opening may be followed only roughly.
  void run(std::span<const Turn> opening) {
    for (Runner& each : runners_) advance(each);
    for (const Turn turn : opening) {
      if (!failed_ && runners_[turn.process].can_move(writes_)) take(turn);
    }
    const std::uint64_t usual_burst = 1U << random_() % 8;
    std::vector<std::uint16_t> able;
    while (turns_.size() < kLongestRun && !failed_) {
      able.clear();
      for (std::size_t each = 0; each < runners_.size(); ++each) {
        if (runners_[each].can_move(writes_)) able.push_back(static_cast<std::uint16_t>(each));
      }
      if (able.empty()) break;
      const std::uint16_t process = able[random_() % able.size()];
      for (auto left = 1 + random_() % (2 * usual_burst);
           left > 0 && runners_[process].can_move(writes_); --left)
        take({process, static_cast<std::uint16_t>(random_())});
    }
  }

  [[nodiscard]] const std::vector<Turn>& turns() const { return turns_; }
  [[nodiscard]] const std::vector<std::size_t>& new_after() const { return new_after_; }
  [[nodiscard]] bool taught() const { return taught_; }

  Piece piece_for(const Access& access, std::span<const Hold> held) override {
    return sharing_.piece_for(access, held);
  }
  void use_lock(Address lock, LockUse use) override { sharing_.use_lock(lock, use); }

  std::optional<Value> perform(const Request& request) override {
    if (!std::exchange(may_perform_, false)) return std::nullopt;
    accessed_ = request.op.accesses() ? request.address : 0;
    if (request.op.kind == OpKind::choose) return turns_.back().choice % request.op.operand;
    if (!request.op.reads() || request.size > kWordSize) return 0;
    const Value value = request.via == Via::lock ? locks_[request.address]
                                                 : shared_.load(request.address, request.size);
    accessed_ += value * 0xD6E8FEB86659FD93ULL;
    return value;
  }

  void write(const Request& request, Value value) override {
    ++writes_;
    sharing_.note_written(request, value);
    if (request.via == Via::lock) {
      locks_[request.address] = value;
    } else if (request.size <= kWordSize) {
      shared_.store(request.address, request.size, value);
    }
  }

 private:
  struct Runner {
    Interpreter interpreter;
    std::optional<Liveness::PointId> point{};  // none once it has ended
    std::optional<std::uint64_t> blocked_at{};

    [[nodiscard]] bool can_move(std::uint64_t writes) const {
      return point && blocked_at != writes;
    }
  };

  void take(Turn turn) {
    Runner& runner = runners_[turn.process];
    const std::uint64_t from = runner.point.value_or(0);
    turns_.push_back(turn);
    may_perform_ = true;
    advance(runner);
    const std::uint64_t step =
        (from << 32U | runner.point.value_or(0)) * 0x9E3779B97F4A7C15ULL + accessed_;
    if (warm_up_.steps_made_.insert(step >> 1U).second) new_after_.push_back(turns_.size());
  }

  void advance(Runner& runner) {
    Stop stop = Stop::failed;
    try {
      stop = runner.interpreter.run();
    } catch (const ModelError&) {
      // This run may have raced. If the error is real, the search will meet it.
      failed_ = true;
    }
    if (stop == Stop::blocked) {
      runner.blocked_at = writes_;
      return;
    }
    const auto from = std::exchange(runner.point, std::nullopt);
    if (stop == Stop::before_operation)
      runner.point = liveness_.point_of(runner.interpreter.process());
    taught_ |= liveness_.add_step(from, runner.point, runner.interpreter.memory());
  }

  WarmUp& warm_up_;
  Sharing& sharing_;
  Liveness& liveness_;
  std::mt19937_64& random_;
  Memory shared_;
  AddressMap<Value> locks_;
  std::deque<Runner> runners_;
  std::vector<Turn> turns_;
  std::vector<std::size_t> new_after_;  // how many turns, for each step that was new
  std::uint64_t accessed_ = 0;          // a hash of where the last operation was, and what it read
  std::uint64_t writes_ = 0;
  bool may_perform_ = false;
  bool failed_ = false;
  bool taught_ = false;
};

// One that has been used little, less its last few turns, so that they can go another way.
std::span<const WarmUp::Turn> WarmUp::pick_opening() {
  if (openings_.empty() || random_() % kRunsPerFreshStart == 0) return {};
  Opening* best = nullptr;
  for (unsigned tried = 0; tried < kOpeningsCompared; ++tried) {
    Opening& each = openings_[random_() % openings_.size()];
    if (best == nullptr || each.uses < best->uses || (each.uses == best->uses && &each > best))
      best = &each;
  }
  ++best->uses;
  const std::size_t undone = std::min<std::size_t>(best->length, random_() % kMostTurnsUndone);
  return std::span(turns_).subspan(best->first, best->length - undone);
}

void WarmUp::run(World& world, Sharing& sharing, Liveness& liveness, const Source& limits) {
  const unsigned doublings = std::min(calls_++, kMostDoublings);
  const std::uint64_t most_operations = kFirstOperations << doublings;
  const unsigned quiet_runs = kLeastQuietRuns << 2 * doublings;
  std::uint64_t operations = 0;
  for (unsigned runs = 0, last_lesson = 0;
       operations < most_operations && runs < 2 * last_lesson + quiet_runs; ++runs) {
    limits.heed_limits();
    RandomRun run(*this, world, sharing, liveness);
    run.run(pick_opening());
    operations += run.turns().size() + 1;
    if (sharing.take_news() || run.taught()) last_lesson = runs;
    if (run.new_after().empty()) continue;
    // New steps come in stretches, and the ends of a stretch stand for it.
    const std::vector<std::size_t>& lengths = run.new_after();
    for (std::size_t at = 0; at < lengths.size(); ++at) {
      const bool is_inside =
          at > 0 && at + 1 < lengths.size() && lengths[at + 1] == lengths[at - 1] + 2;
      if (!is_inside) openings_.push_back({turns_.size(), lengths[at]});
    }
    turns_.insert(turns_.end(), run.turns().begin(), run.turns().end());
  }
}

}  // namespace lockcheck::c
