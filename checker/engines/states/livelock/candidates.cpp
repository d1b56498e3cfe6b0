#include "engines/states/livelock/livelock.h"

#include <algorithm>
#include <optional>

#include "engines/states/store/key_numbers.h"
#include "support/components.h"

namespace lockcheck::states {
namespace {

constexpr std::size_t kChunkSize = 32;
constexpr std::size_t kChunksPerRound = 1024;
constexpr std::size_t kPrefetchAhead = 12;

// It starts from the steps that turn a loop, which are rare, and follows only what can come after
// them. That misses no cycle of states: in one, some thread goes round a cycle of its own, and
// cycles_all_repeat() has checked that each of those has such a step. If not, it starts from every
// step on a cycle.
class CycleSearch {
 public:
  CycleSearch(Exploration& exploration, const Cycles& cycles, Stored stored)
      : exploration_(exploration),
        cycles_(cycles),
        stored_(stored),
        turns_(exploration.flags().repeated),
        expanders_(exploration.jobs()) {}

  KeySet run() {
    find_seeds();
    const std::size_t seeds = numbers_.keys().size();
    while (followed_ < numbers_.keys().size()) follow_some();
    numbers_.close();
    for (const Expander& expander : expanders_) {
      if (stored_ != Stored::all && expander.machine && expander.machine->overflowed())
        throw LimitReached(kLivelockSearchOverflowed);
    }

    exploration_.check_limits(bytes() + bytes_to_find_cycles(arcs_.size(), followed_));
    const auto count = static_cast<std::uint32_t>(followed_);
    const std::vector<bool> cyclic = stored_ == Stored::all
                                         ? vertices_on_cycles(arcs_, count)
                                         : vertices_leading_to_cycles(arcs_, count);
    KeySet found{HashMask(64)};
    for (std::size_t vertex = 0; vertex < (stored_ == Stored::all ? followed_ : seeds); ++vertex) {
      if (!cyclic[vertex]) continue;
      found.reserve(1);
      found.insert(numbers_.keys()[vertex]);
    }
    return found;
  }

 private:
  struct Step {
    std::uint32_t from;
    Key to;
  };
  struct alignas(64) Expander {
    std::unique_ptr<Machine> machine;
    std::vector<Step> steps;
  };

  [[nodiscard]] std::size_t bytes() const { return numbers_.bytes() + arcs_.size() * sizeof(Arc); }

  void find_seeds() {
    for (const Level& level : exploration_.levels()) {
      for (std::size_t first = 0; first < level.size(); first += kChunksPerRound) {
        exploration_.check_limits(bytes());
        exploration_.for_each(
            std::span(level).subspan(first, std::min(kChunksPerRound, level.size() - first)),
            [&](unsigned member, const Chunk& chunk) {
              for (const Key key : chunk) step_from(member, key, std::nullopt);
            });
        number_steps([](Arc) {});
      }
    }
    // What follows from the seeds is a small part of the states, so each rank does all of it.
    std::vector<Key> seeds = numbers_.keys();
    exploration_.gather(seeds);
    for (const Key seed : seeds) numbers_.number(seed);
  }

  void follow_some() {
    exploration_.check_limits(bytes());
    const std::vector<Key>& keys = numbers_.keys();
    const std::size_t end = std::min(keys.size(), followed_ + kChunksPerRound * kChunkSize);
    exploration_.thread_pool().run(
        (end - followed_ + kChunkSize - 1) / kChunkSize, [&](unsigned member, std::size_t chunk) {
          const std::size_t first = followed_ + chunk * kChunkSize;
          for (std::size_t at = first; at < std::min(end, first + kChunkSize); ++at) {
            step_from(member, keys[at], static_cast<std::uint32_t>(at));
          }
        });
    followed_ = end;
    number_steps([&](Arc arc) { arcs_.push_back(arc); });
  }

  template <class Use>
  void number_steps(const Use& use) {
    for (Expander& expander : expanders_) {
      std::vector<Step>& steps = expander.steps;
      for (std::size_t at = 0; at < steps.size(); ++at) {
        if (at + kPrefetchAhead < steps.size()) numbers_.prefetch(steps[at + kPrefetchAhead].to);
        use(Arc{steps[at].from, numbers_.number(steps[at].to)});
      }
      steps.clear();
    }
  }

  // A state with no vertex is only looked at for seeds.
  void step_from(unsigned member, Key key, std::optional<std::uint32_t> vertex) {
    const bool seeding = !vertex;
    Worker& worker = exploration_.worker(member);
    const StateRef state = worker.keys.state_of(key);
    const auto marked = [&](const Node* node) {
      return cycles_.is_on_cycle(node->id) &&
             (!seeding || !cycles_.all_repeat() || turns_[node->id]);
    };
    if (seeding && stored_ == Stored::starts) return expanders_[member].steps.push_back({0, key});
    if ((seeding && std::ranges::none_of(state.standing, marked)) ||
        !std::ranges::all_of(state.standing, [&](auto node) { return cycles_.may_stay(node->id); }))
      return;

    Expander& expander = expanders_[member];
    if (!expander.machine) {
      MachineOptions options = exploration_.machine_options();
      options.record_moves = true;
      expander.machine = make_machine(exploration_.program(), options);
    }
    expander.machine->load(state);
    if (worker.judge(state.standing, *expander.machine).ends_path) return;
    StateList& next = worker.successors;
    next.clear();
    for (ThreadId thread = 0; thread < state.standing.size(); ++thread) {
      if (marked(state.standing[thread]) || (!seeding && expander.machine->buffered(thread))) {
        expander.machine->expand(thread, next);
      }
    }
    for (std::size_t at = 0; at < next.size(); ++at) {
      if (!(seeding ? cycles_.may_turn(next.moves(at)) : cycles_.may_recur(next.moves(at))))
        continue;
      if (seeding && stored_ == Stored::uncovered) return expander.steps.push_back({0, key});
      expander.steps.push_back({vertex.value_or(0), worker.keys.key_of(next[at])});
    }
  }

  Exploration& exploration_;
  const Cycles& cycles_;
  Stored stored_;
  std::vector<bool> turns_;  // by node: a step from it may turn a loop
  std::vector<Expander> expanders_;

  KeyNumbers numbers_;
  std::size_t followed_ = 0;
  std::vector<Arc> arcs_;
};

}  // namespace

KeySet states_on_cycles(Exploration& exploration, const Cycles& cycles, Stored stored) {
  return CycleSearch(exploration, cycles, stored).run();
}

}  // namespace lockcheck::states
