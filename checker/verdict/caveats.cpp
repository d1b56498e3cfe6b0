#include "verdict/caveats.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "engines/engines.h"
#include "support/components.h"

namespace lockcheck {
namespace {

bool is_seq_cst_fence(const Op& op) {
  return op.kind == OpKind::fence && op.order == Order::seq_cst;
}

bool has_endless_progress(const Program& program) {
  std::vector<Arc> arcs;
  std::vector<bool> progress;
  for (const Edge& edge : program.edges()) {
    if (edge.from == nullptr || edge.effect.blocked) continue;
    arcs.push_back({edge.from->id, edge.next->id});
    progress.push_back(edge.effect.progress);
  }
  const std::vector<std::uint32_t> components = cyclic_components(arcs);
  for (std::size_t at = 0; at < arcs.size(); ++at) {
    if (progress[at] && components[at] != kAcyclic) return true;
  }
  return false;
}

// Whether what a ghost holds might decide when a thread makes a plain access.
bool ghosts_may_hide_a_race(const Program& program) {
  const std::vector<Location>& locations = program.layout().locations;
  bool steers = false;
  bool can_race = false;
  for (NodeId id = 0; id < program.node_count(); ++id) {
    const Node& node = program.node(id);
    if (!node.op.accesses()) continue;
    const Storage storage = locations[node.op.location].storage;
    can_race |= node.op.order == Order::plain && storage != Storage::guarded;
    if (storage != Storage::ghost) continue;
    const Node* only = nullptr;
    for (const Edge* edge : node.edges.all()) {
      if (edge->next->op.kind == OpKind::fail) continue;
      steers |= only != nullptr && only != edge->next;
      only = edge->next;
    }
  }
  return steers && can_race;
}

}  // namespace

std::vector<std::string> assumptions(Program& program, const SearchOptions& options,
                                     const Decision& decision) {
  std::vector<std::string> assumes = program.layout().assumes;
  if (options.memory_model != MemoryModel::sc)
    std::ranges::copy(program.layout().assumes_if_weak, std::back_inserter(assumes));
  const bool on_processor = is_arm_or_power(options.memory_model);
  if (on_processor) {
    assumes.emplace_back(
        "an atomic is the instructions that GCC and Clang emit for it, whatever its caller "
        "promises");
  }
  if (on_processor && decision.verdict == Verdict::violation) {
    assumes.emplace_back(
        "a built-in lock only acquires and releases, and a dependency orders only an atomic store "
        "that differs with the value read");
  }
  // The rest only leave executions out, so a violation stands without them.
  if (decision.verdict == Verdict::violation) return assumes;
  if (on_processor) {
    assumes.emplace_back(
        "the compiler keeps atomic accesses in the order written, and an acquire load on Arm is "
        "ldar");
    assumes.emplace_back(
        "no check is compiled out that has a barrier or an acquire, or reads what is stored next");
  }
  std::ranges::move(
      program.exclusively([](const Source& source) { return source.assumed_by_runs(); }),
      std::back_inserter(assumes));
  if (decision.verdict == Verdict::verified && program.layout().threads.size() > 1) {
    if (has_endless_progress(program))
      assumes.emplace_back("a thread that can always still get its turn does not starve");
    const bool in_time =
        decision.searched_under < MemoryModel::rc11 && options.memory_model < MemoryModel::rc11;
    if (in_time && ghosts_may_hide_a_race(program))
      assumes.emplace_back("plain accesses that a ghost always keeps apart do not race");
  }
  if (options.memory_model != MemoryModel::rc11 || decision.searched_under != MemoryModel::rc11)
    return assumes;
  if (!decision.looked_for_load_buffering || decision.load_buffering) {
    assumes.emplace_back("no load is overtaken by a later store, which Arm and POWER allow");
  }
  const bool orders_fences =
      decision.engine != Engine::graphs || options.for_tests.fence_order_axiom;
  if (orders_fences && has_operation(program, options, is_seq_cst_fence)) {
    assumes.emplace_back(
        "program order, reads-from and the order of seq_cst fences have no cycle, which is a "
        "little stronger than RC11");
  }
  assumes.emplace_back("release sequences are RC11's, which are longer than C++20's");
  return assumes;
}

void warn_of_checks(const Program& program, const SearchOptions& options, Decision& decision) {
  const Layout& layout = program.layout();
  const auto warn = [&](std::string_view check, std::string_view why) {
    decision.warnings.push_back({Warning::Kind::check_never_ran,
                                 fmt::format("the {} {}, since {}", check, kCheckNeverRan, why)});
  };
  if (layout.has_idle_check && !has_checked(program, options, Moment::idle))
    warn("idle", "the threads are never all idle");
  if (layout.has_end_check && !has_checked(program, options, Moment::end))
    warn("end", "no run ends");
}

void warn_of_reductions(const Guesses& guesses, const SearchOptions& options, Decision& decision) {
  const auto gave_up = [&](const auto& test, std::string text) {
    if (std::ranges::any_of(decision.attempts, test, &AttemptMade::attempt)) {
      decision.warnings.push_back({Warning::Kind::reduction_given_up, std::move(text)});
    }
  };
  gave_up([&](const Attempt&) { return !guesses.anonymous; },
          "symmetry was given up, since a thread asks who it is");
  gave_up(
      [&](const Attempt& each) {
        return options.reduce && each.engine == Engine::states && !each.symmetry;
      },
      "symmetry was given up, since threads that run the same code do not act alike");
  gave_up(
      [&](const Attempt& each) {
        return decision.attempts.front().attempt.renumbering && !each.renumbering;
      },
      "renumbering was given up, since the threads may not act alike under it");
  gave_up([](const Attempt& each) { return !each.writers.empty(); },
          "the reduction for threads that only read was given up, since one writes");
}

}  // namespace lockcheck
