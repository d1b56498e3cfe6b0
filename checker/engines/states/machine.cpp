#include "engines/states/machine.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <ranges>
#include <type_traits>

#include "memory/sequential.h"
#include "memory/store_buffers.h"
#include "memory/views.h"
#include "support/cache_lines.h"

namespace lockcheck::states {
namespace {

// A step may always end early. These keep a loop from making one endless, or very wide.
constexpr unsigned kLongestStep = 64;
constexpr Value kWidestStep = 256;

// Fused steps (Lipton, "Reduction: A Method of Proving Properties of Parallel Programs", 1975).
//
// Claim: switching threads only between steps of the form "right movers, one operation of any kind,
// left movers" loses no failure, race, idle state, hang or livelock. Mover, in memory/memory.h,
// says what those are. An operation that moves both ways may come anywhere in a step, and the one
// that need not move is its *commit*.
//
// Why: take any run, and cut each thread's operations into such steps. Moving each step's right
// movers later and its left movers sooner brings it together, and changes nothing that any thread
// is told. A shared lock's count of readers may differ, but no thread sees that. A quiet fence may
// learn less, which only allows more. A step may be unfinished when the run ends. If it is past its
// commit, its left movers never block, so it can finish the step, and that undoes no other thread's
// failure. If it is not, it has done only what can happen later, which no other thread has seen,
// and the run is as good without it. That leaves the states in which it matters where every thread
// stands, and a step ends at each of those places: before `idle`, `done` and `fail`, before an
// access that can race (`stops_before_`), and before a wait (see runs_on). An endless run is
// brought together a step at a time in the same way, so it still goes round stored states, less any
// step that never ends, whose locks could have been taken later; CycleGraph puts those back, and
// judges fairness unfused. Ending a step early only adds states, so the limits above are safe.
//
// Off with --no-reduce. Guarded by "both engines agree with the enumerator on small random
// programs" (tests/oracle), which runs each program both ways.
enum class Phase : std::uint8_t {
  open,       // nothing that another thread could notice, so far
  acquiring,  // only acquires
  spinning,   // only acquires, a spinlock among them
  closing,
};

struct Progression {
  Phase phase = Phase::open;
  unsigned length = 0;
  bool repeats = false;
  bool progress = false;
  bool in_plain_run = false;  // see plain_runs_commute
  Value width = 1;            // how many ways this step has branched by choices
};

Phase phase_after(Phase phase, Mover mover, const Op& op) {
  if (mover == Mover::left || mover == Mover::none) return Phase::closing;
  if (mover != Mover::right) return phase;
  return op.role == LockRole::acquire_spin ? Phase::spinning : Phase::acquiring;
}

template <MemoryModelRules Memory>
class alignas(128) MachineOn final : public Machine {
  using State = typename Memory::State;

 public:
  MachineOn(Program& program, const MachineOptions& options)
      : program_(program),
        options_(options),
        memory_(program.layout(), options.memory),
        threads_(static_cast<ThreadId>(program.layout().threads.size())),
        standing_(threads_),
        loaded_(memory_.initial()),
        images_(program, options.symmetry) {
    for (const Location& location : program.layout().locations) {
      const bool can_race = location.storage == Storage::mixed ||
                            (options.ghosts_race && location.storage == Storage::ghost) ||
                            (!Memory::kTracksRaces && location.storage == Storage::plain);
      stops_before_.push_back(can_race ? 1 : 0);
    }
  }

  void initial(StateList& out) override {
    for (ThreadId thread = 0; thread < threads_; ++thread)
      standing_[thread] = &program_.root(thread);
    loaded_ = memory_.initial();
    raced_ = false;
    copy(out);
  }

  void load(StateRef state) override {
    std::ranges::copy(state.standing, standing_.begin());
    memory_.decode(state.memory, loaded_);
    looked_at_.clear();
    if constexpr (Memory::kTracksRaces) {
      raced_ = std::exchange(loaded_.raced, false);
    } else if (options_.fuse && program_.layout().fuses_plain_accesses && !options_.ghosts_race) {
      knows_plain_runs_ = false;
    }
  }

  void expand(StateList& out) override {
    for (ThreadId thread = 0; thread < threads_; ++thread) {
      if (!twin_went(thread)) expand(thread, out);
    }
  }

  void expand(ThreadId thread, StateList& out) override {
    if (!std::exchange(knows_plain_runs_, true)) fuses_plain_runs_ = plain_runs_commute();
    out_ = &out;
    thread_ = thread;
    const Node* const start = start_ = standing_[thread];
    if (!start->op.ended()) perform(*start, loaded_, 0, {}, mover_of(loaded_, start->op));
    standing_[thread] = start;
    if (memory_.buffered(loaded_, thread)) {
      working_[0] = loaded_;
      memory_.flush(working_[0], thread);
      trail_[0] = {thread, nullptr, 0};
      emit(working_[0], 1);
    }
  }

  void copy(StateList& out) override {
    out_ = &out;
    working_[0] = loaded_;
    if constexpr (Memory::kTracksRaces) working_[0].raced = raced_;
    write(working_[0], 0);
  }

  void mirrors(StateRef state, StateList& out) override {
    if (options_.symmetry == nullptr || options_.symmetry->sorts()) return;
    const std::span<const std::size_t> tied = images_.least(state.standing, out.room_for_nodes());
    if (tied.size() > 1) memory_.decode(state.memory, loaded_);
    for (const std::size_t renaming : tied.subspan(1)) {
      memory_.rename(loaded_, options_.symmetry->renamings()[renaming], renamed_);
      std::ranges::copy(state.standing, out.room_for_nodes().begin());
      out.commit(memory_.encode(renamed_, out.room_for_memory(memory_.most_bytes(renamed_))));
    }
  }

  [[nodiscard]] Value newest(LocationId location) const override {
    return memory_.newest(loaded_, location);
  }
  [[nodiscard]] bool buffered(ThreadId thread) const override {
    return memory_.buffered(loaded_, thread);
  }
  [[nodiscard]] Mover mover(ThreadId thread) const override {
    const Op& op = standing_[thread]->op;
    return touches_memory(op) ? memory_.mover(loaded_, thread, op) : Mover::both;
  }
  bool blocked(ThreadId thread) override { return refuses(loaded_, thread, *standing_[thread]); }
  [[nodiscard]] std::span<const LocationId> looked_at() const override { return looked_at_; }
  [[nodiscard]] bool raced() const override { return raced_; }
  [[nodiscard]] bool has_repeated(NodeId node) const override {
    return node < repeated_.size() && repeated_[node] != 0;
  }
  [[nodiscard]] bool overflowed() const override { return overflowed_; }

 private:
  static bool touches_memory(const Op& op) { return op.kind <= OpKind::fence; }

  [[nodiscard]] Mover mover_of(const State& state, const Op& op) const {
    return touches_memory(op) ? memory_.mover(state, thread_, op) : Mover::both;
  }

  // Two like threads at one node have the same successors, once those are sorted, so the second
  // need not move. That holds only if memory keeps nothing by thread.
  [[nodiscard]] bool twin_went(ThreadId thread) const {
    return !Memory::kKnowsThreads && options_.symmetry != nullptr && options_.symmetry->sorts() &&
           thread > 0 && standing_[thread] == standing_[thread - 1];
  }

  [[nodiscard]] bool continues_plain_run(const Op& op, Mover mover) const {
    return mover == Mover::watched ||
           (mover == Mover::both && touches_memory(op) && !op.may_block &&
            !(op.accesses() && stops_before_[op.location] != 0));
  }

  // Plain runs. Under sc and tso a race shows as two threads that stand at its accesses, so a step
  // ends before each plain one. A step that begins with one may go on through the *run* of them
  // that follows, if no two threads' runs from this state conflict.
  //
  // Claim: that loses nothing. Why: until the first race, a plain access commutes with every step
  // of another thread, and so is a right mover. Take the first race. The plain accesses that lead
  // up to it can be moved later, so some stored state has both threads at the start of the runs
  // that hold it. Those runs conflict. So steps from that state end before each plain access, and
  // from the next too, until the threads stand at the race.
  //
  // Off with --no-reduce. Guarded by tests/c/test_agreement.py.
  bool plain_runs_commute() {
    const auto begins_run = [&](ThreadId thread) { return mover(thread) == Mover::watched; };
    if (std::ranges::count_if(std::views::iota(ThreadId{0}, threads_), begins_run) < 2) return true;
    footprints_.clear();
    for (thread_ = 0; thread_ < threads_; ++thread_) {
      if (!begins_run(thread_)) continue;
      const std::size_t others = footprints_.size();
      State& state = working_[0] = loaded_;
      const Node* node = standing_[thread_];
      for (unsigned length = 0; length < kLongestStep; ++length) {
        const Op& op = node->op;
        const Mover moves = mover_of(state, op);
        if (!continues_plain_run(op, moves)) break;
        if (moves == Mover::watched) {
          for (const auto& [location, writes] : std::span(footprints_).first(others)) {
            if (location == op.location && (writes || !op.reads())) return false;
          }
          footprints_.emplace_back(op.location, !op.reads());
        }
        const Value result = op.reads() ? memory_.visible(state, thread_, op.location) : 0;
        const Edge& edge = program_.step(*node, result);
        memory_.apply(state, thread_, op, {.value = result}, edge.effect.written);
        node = edge.next;
      }
    }
    return true;
  }

  bool refuses(const State& state, ThreadId thread, const Node& node) {
    if (!node.op.may_block) return false;
    if (options_.record_moves) looked_at_.push_back(node.op.location);
    return program_.step(node, memory_.visible(state, thread, node.op.location)).effect.blocked;
  }

  // Tries each way that the node's operation can go. Only `working_[depth]` and beyond may change.
  void perform(const Node& node, const State& from, unsigned depth, Progression so_far,
               Mover mover) {
    const Op& op = node.op;
    assert(mover != Mover::left || !op.may_block);
    assert(depth <= so_far.length && so_far.length < kLongestStep);
    if (options_.record_moves && op.accesses()) looked_at_.push_back(op.location);
    so_far.phase = phase_after(so_far.phase, mover, op);
    so_far.in_plain_run = so_far.length == 0
                              ? mover == Mover::watched && fuses_plain_runs_
                              : so_far.in_plain_run && continues_plain_run(op, mover);
    const auto go = [&](Choice choice, bool last) {
      const Edge& edge = program_.step(node, choice.value);
      assert(!edge.effect.blocked || (op.may_block && edge.next == &node));
      if (edge.effect.blocked) return;
      const unsigned at = &from == &working_[depth] && !last ? depth + 1 : depth;
      State& state = working_[at];
      if (&state != &from) state = from;
      if (touches_memory(op)) memory_.apply(state, thread_, op, choice, edge.effect.written);
      edge.take();
      trail_[so_far.length] = {thread_, &edge, choice.age};
      arrive(*edge.next, at,
             {so_far.phase, so_far.length + 1, so_far.repeats || edge.effect.repeats,
              so_far.progress || edge.effect.progress, so_far.in_plain_run, so_far.width});
    };

    if (!touches_memory(op)) {
      const Value count = op.kind == OpKind::choose ? op.operand : 1;
      so_far.width *= count;
      for (Value value = 0; value < count; ++value) go({.value = value}, value + 1 == count);
    } else if constexpr (!Memory::kHasChoices) {
      go({.value = op.reads() ? memory_.visible(from, thread_, op.location) : 0}, true);
    } else {
      const std::size_t first = choices_.size();
      memory_.choices(from, thread_, op, choices_);
      if (options_.drops_covered && !options_.record_moves) drop_alike_reads(node, from, first);
      const std::size_t end = choices_.size();
      for (std::size_t at = first; at < end; ++at) go(choices_[at], at + 1 == end);
      choices_.resize(first);
    }
  }

  // As covered reads in memory/views.cpp, for reads of different values that the thread treats
  // alike. The older leads to a state that covers the newer's, so that one is not even made. The
  // search for livelocks cares which edge is taken, and records moves, so it sees both.
  void drop_alike_reads(const Node& node, const State& from, std::size_t first) {
    if (choices_.size() - first < 2 || node.op.writes_after(~node.op.operand)) return;
    std::size_t kept = first;
    for (std::size_t at = first; at < choices_.size(); ++at) {
      const Choice choice = choices_[at];
      const Edge& edge = program_.step(node, choice.value);
      const auto is_alike = [&](Choice older) {
        const Edge& other = program_.step(node, older.value);
        return other.next == edge.next && !node.op.writes_after(older.value) &&
               !other.effect.blocked && other.effect.repeats == edge.effect.repeats &&
               other.effect.progress == edge.effect.progress &&
               memory_.tells_no_more(from, thread_, older.slot, choice.slot);
      };
      if (edge.effect.blocked || node.op.writes_after(choice.value) ||
          std::ranges::none_of(std::span(choices_).subspan(at + 1), is_alike)) {
        choices_[kept++] = choice;
      } else {
        edge.take();
      }
    }
    choices_.resize(kept);
  }

  // Ends the step at `node`, or runs on through it.
  void arrive(const Node& node, unsigned depth, Progression so_far) {
    State& state = working_[depth];
    standing_[thread_] = &node;
    if (options_.fuse && so_far.length < kLongestStep && !memory_.raced(state) &&
        !memory_.overflowed(state) && node.op.kind < OpKind::idle) {
      const Mover mover = mover_of(state, node.op);
      if (runs_on(node.op, mover, so_far) &&
          !(node.op.may_block &&
            (memory_.buffered(state, thread_) || refuses(state, thread_, node)))) {
        perform(node, state, depth, so_far, mover);
        return;
      }
    }
    if (so_far.repeats && !so_far.progress) {
      if (start_->id >= repeated_.size()) repeated_.resize(2 * (std::size_t{start_->id} + 1));
      repeated_[start_->id] = 1;
    }
    emit(state, so_far.length);
  }

  // Whether the step goes on through `op`. A step that has taken a lock ends before its next wait,
  // or two threads that each took two locks in one step would never be seen to deadlock. The one
  // exception is a spinlock, if the step has taken none yet and it is free.
  //
  // Claim: the exception hides no hang, for any number of threads. Why: in a hang, move each
  // thread's unfinished step, which has not committed, to the end of the run. Those that took a
  // spinlock go first. They end before their next wait whatever happens, and their locks are free,
  // since the same threads hold them in the hang. Now every spinlock that is held in the hang is
  // held. So each of the other steps finds the spinlock that it waits for taken, and ends in front
  // of it.
  //
  // Guarded by "fused steps still show a deadlock, whatever the kinds of lock" (tests/states).
  [[nodiscard]] bool runs_on(const Op& op, Mover mover, Progression so_far) const {
    if (op.kind == OpKind::choose) {
      // Waiting before a choice is one state, and waiting after it is many.
      return so_far.phase != Phase::closing && so_far.width * op.operand <= kWidestStep;
    }
    if (mover == Mover::watched && so_far.in_plain_run) return true;
    if (mover == Mover::watched || (op.accesses() && stops_before_[op.location] != 0)) return false;
    if (mover == Mover::both || mover == Mover::left) return true;
    if (so_far.phase == Phase::open) return true;
    if (so_far.phase == Phase::closing) return false;
    return !op.may_block || (so_far.phase == Phase::acquiring && op.role == LockRole::acquire_spin);
  }

  void emit(State& state, unsigned length) {
    if (memory_.overflowed(state)) {
      overflowed_ = true;
      return;
    }
    memory_.tidy(state, standing_);
    write(state, length);
  }

  void write(const State& state, unsigned length) {
    const std::span<const Node*> nodes = out_->room_for_nodes();
    std::byte* const begin = out_->room_for_memory(memory_.most_bytes(state));
    std::byte* end = nullptr;
    if (options_.symmetry == nullptr || options_.symmetry->sorts()) {
      for (ThreadId thread = 0; thread < threads_; ++thread) nodes[thread] = standing_[thread];
      if (options_.symmetry != nullptr) options_.symmetry->sort(nodes);
      end = memory_.encode(state, begin);
    } else {
      end = write_least(state, nodes, begin);
    }
    out_->commit(end, std::span(trail_).first(options_.record_moves ? length : 0));
  }

  std::byte* write_least(const State& state, std::span<const Node*> nodes, std::byte* begin) {
    const auto encode = [&](std::size_t renaming, std::byte* out) {
      if (renaming == Symmetry::kIdentity) return memory_.encode(state, out);
      memory_.rename(state, options_.symmetry->renamings()[renaming], renamed_);
      return memory_.encode(renamed_, out);
    };
    const std::span<const std::size_t> tied = images_.least(standing_, nodes);
    std::byte* end = encode(tied.front(), begin);
    for (const std::size_t renaming : tied.subspan(1)) {
      rival_.resize(std::max(rival_.size(), memory_.most_bytes(state) + 1));
      std::byte* const rival_end = encode(renaming, rival_.data());
      if (std::lexicographical_compare(rival_.data(), rival_end, begin, end)) {
        end = std::copy(rival_.data(), rival_end, begin);
      }
    }
    return end;
  }

  Program& program_;
  MachineOptions options_;
  Memory memory_;
  ThreadId threads_;
  std::vector<std::uint8_t> stops_before_;  // by location

  OwnLines<const Node*> standing_;
  State loaded_;
  bool raced_ = false;
  bool overflowed_ = false;
  bool knows_plain_runs_ = true;
  bool fuses_plain_runs_ = false;
  std::vector<std::pair<LocationId, bool>> footprints_;  // and whether it is written
  std::vector<std::uint8_t> repeated_;                   // by node

  StateList* out_ = nullptr;
  ThreadId thread_ = 0;
  const Node* start_ = nullptr;
  std::array<State, kLongestStep + 1> working_;
  std::array<Move, kLongestStep> trail_;
  std::vector<Choice> choices_;
  std::vector<LocationId> looked_at_;

  NodeImages images_;
  State renamed_;
  std::vector<std::byte> rival_;
};

}  // namespace

std::unique_ptr<Machine> make_machine(Program& program, const MachineOptions& options) {
  if (options.model == MemoryModel::sc) {
    return std::make_unique<MachineOn<SequentialMemory>>(program, options);
  }
  if (options.model == MemoryModel::tso) {
    return std::make_unique<MachineOn<StoreBufferMemory>>(program, options);
  }
  return std::make_unique<MachineOn<ViewMemory>>(program, options);
}

}  // namespace lockcheck::states
