#include "engines/states/products/endless_runs.h"

#include <algorithm>
#include <mutex>

#include "engines/hang.h"
#include "engines/states/hidden_hangs.h"
#include "engines/states/livelock/livelock.h"
#include "engines/states/products/recurrence.h"

namespace lockcheck::states {
namespace {

// A state is wanted if none of its nodes is barred, and one is needed.
enum class Role : std::uint8_t { barred, allowed, needed };

// Lists the wanted states of products. One for each OS thread.
class alignas(128) Selection {
 public:
  using RoleOf = std::function<Role(NodeId)>;
  using Visit = std::function<void(Standing)>;

  // No node ever has a greater role than `at_most` gives it.
  Selection(const ProductSearch& search, RoleOf at_most)
      : search_(search),
        at_most_(std::move(at_most)),
        nodes_(search.program().layout().threads.size()),
        standing_(nodes_.size()) {}

  void list(Places products, const RoleOf& role_of, const Visit& visit) {
    for (; !products.empty(); products = products.subspan(nodes_.size())) {
      const Places places = products.first(nodes_.size());
      if (may_have_any(places) && sort_nodes(places, role_of)) combine(0, false, visit);
    }
  }

 private:
  bool may_have_any(Places places) {
    bool needed = false;
    for (const NodeSet& set : places) {
      const Role best = best_roles_.get(set.id, [&] {
        Role greatest = Role::barred;
        for (const NodeId node : search_.sets().members(set.id))
          greatest = std::max(greatest, at_most_(node));
        return greatest;
      });
      if (best == Role::barred) return false;
      needed |= best == Role::needed;
    }
    return needed;
  }

  bool sort_nodes(Places places, const RoleOf& role_of) {
    last_needed_.reset();
    for (std::size_t thread = 0; thread < places.size(); ++thread) {
      nodes_[thread].clear();
      for (const NodeId node : search_.sets().members(places[thread].id)) {
        const Role role = role_of(node);
        if (role != Role::barred) nodes_[thread].emplace_back(&search_.program().node(node), role);
        if (role == Role::needed) last_needed_ = thread;
      }
      if (nodes_[thread].empty()) return false;
    }
    return last_needed_.has_value();
  }

  void combine(std::size_t thread, bool has_needed, const Visit& visit) {
    if (thread == standing_.size()) return visit(standing_);
    for (const auto& [node, role] : nodes_[thread]) {
      if (thread == last_needed_ && !has_needed && role != Role::needed) continue;
      standing_[thread] = node;
      combine(thread + 1, has_needed || role == Role::needed, visit);
    }
  }

  const ProductSearch& search_;
  RoleOf at_most_;
  RecentAnswers<Role> best_roles_{18};                            // by set
  std::vector<std::vector<std::pair<const Node*, Role>>> nodes_;  // by thread
  std::optional<std::size_t> last_needed_;
  std::vector<const Node*> standing_;
};

// In each state of a livelock some threads keep moving, and the rest wait. The ordinary search for
// livelocks starts from every state that could be such.
bool has_livelock(ProductSearch& search, const SearchOptions& options) {
  const std::optional<Cycles> cycles = Cycles::find(search.program(), search.machine_options());
  if (!cycles) return false;
  const auto role_of = [&](NodeId node, bool keeps_moving) {
    if (keeps_moving) return Role::needed;
    return cycles->may_wait(node) ? Role::allowed : Role::barred;
  };
  const Recurrence recurrence(search, *cycles);
  std::vector<Selection> selections(search.jobs(), Selection(search, [&](NodeId node) {
                                      return role_of(node, cycles->is_on_cycle(node));
                                    }));
  MachineOptions machine = search.machine_options();
  machine.renumberings = nullptr;
  Exploration starts(search.program(), machine, options);
  search.for_each([&](unsigned member, MemoryId memory, Places products) {
    if (!recurrence.may_recur(memory)) return;
    selections[member].list(
        products, [&](NodeId node) { return role_of(node, recurrence.may_recur(memory, node)); },
        [&](Standing standing) {
          starts.adopt(member, {standing, search.memory(memory)});
        });
  });
  starts.store_adopted();
  return leads_to_livelock(starts, *cycles);
}

// Low states, as in hidden_hangs.cpp. Whether a thread keeps a state from being low depends on its
// own node and the memory alone.
bool has_hidden_hang(ProductSearch& search) {
  Program& program = search.program();
  const WaysOut ways(program, true);
  const auto at_most = [&](NodeId id) {
    const Node& node = program.node(id);
    if (!ways.may_be_low(node)) return Role::barred;
    return is_out(node.op) ? Role::allowed : Role::needed;
  };
  const auto role_of = [&](NodeId id, LearnedSteps& steps, const Cells::Image& memory) {
    const Role role = at_most(id);
    const Node& node = program.node(id);
    if (role == Role::barred || node.op.kind >= OpKind::idle) return role;
    const auto own = steps.steps(steps[steps.leaf_at(id, memory)]);
    const auto is_nearer = [&](LearnedSteps::Step step) { return ways.is_nearer(step.next, id); };
    return own.empty() || (ways.is_on_cycle(node) && std::ranges::none_of(own, is_nearer))
               ? role
               : Role::barred;
  };

  const Cells cells(program.layout());
  std::vector<Cells::Image> images(search.jobs(), cells.initial());
  std::vector<Selection> selections(search.jobs(), Selection(search, at_most));
  std::mutex mutex;
  HangSearch hangs(program, [&](const HangSearch& so_far) { search.check_limits(so_far.bytes()); });
  bool found = false;
  search.for_each([&](unsigned member, MemoryId memory, Places products) {
    Cells::Image& image = images[member];
    std::ranges::copy(search.memory(memory), image.begin());
    selections[member].list(
        products, [&](NodeId node) { return role_of(node, search.steps(member), image); },
        [&](Standing standing) {
          const std::scoped_lock lock(mutex);
          found =
              found || hangs.judge(standing, [&](LocationId at) { return cells.get(image, at); });
        });
  });
  return search.cluster().any("hang", found);
}

}  // namespace

bool has_endless_run(ProductSearch& search, const SearchOptions& options) {
  return has_livelock(search, options) ||
         (has_endless_worker(search.program()) && has_hidden_hang(search));
}

}  // namespace lockcheck::states
