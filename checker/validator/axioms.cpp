#include "validator/axioms.h"

#include <fmt/core.h>

#include <functional>
#include <map>

#include "validator/happens_before.h"
#include "validator/processor_axioms.h"
#include "validator/relations.h"

namespace lockcheck::validator {
namespace {

void expect(bool holds, std::string_view axiom) {
  if (!holds) throw Refuted(fmt::format("it breaks {}", axiom));
}

// [set]
Relation identity_on(const Execution& execution, const std::function<bool(const Action&)>& holds) {
  Relation relation;
  for (EventId event = 0; event < execution.size(); ++event) {
    if (holds(execution[event])) relation.emplace_back(event, event);
  }
  return relation;
}

Relation without_ghosts(const Execution& execution, Relation relation) {
  std::erase_if(relation, [&](const auto& edge) { return execution[edge.first].ghost; });
  return relation;
}

Relation communication(const Execution& execution) {
  return reads_from(execution) | coherence_order(execution) | from_read(execution);
}

// An update reads the write just before its own. This also makes a ghost's updates one chain.
void expect_atomicity(const Execution& execution) {
  for (const std::vector<EventId>& writes : execution.coherence) {
    EventId before = kInitialWrite;
    for (const EventId write : writes) {
      expect(!execution[write].reads || execution[write].reads_from == before,
             "atomicity: an update does not read the write just before its own");
      before = write;
    }
  }
}

bool is_sequential(const Execution& execution) {
  return !execution.has_early &&
         acyclic(execution, program_order(execution) | communication(execution));
}

// tso: x86-TSO in its axiomatic form (Owens, Sarkar and Sewell, 2009).

Relation program_order_by_location(const Execution& execution) {
  Relation order;
  std::map<std::pair<ThreadId, LocationId>, EventId> last;
  for (EventId event = 0; event < execution.size(); ++event) {
    const Action& action = execution[event];
    if (!action.accesses()) continue;
    const auto [entry, first] = last.try_emplace({action.thread, action.location}, event);
    if (!first) order.emplace_back(std::exchange(entry->second, event), event);
  }
  return order;
}

// All of program order, but that a buffered store may be passed by whatever neither enters the
// buffer nor drains it. So a ghost's update takes effect at once, and passes stores as a load does.
Relation preserved_program_order(const Execution& execution) {
  Relation order;
  std::vector<EventId> last_buffered(execution.layout->threads.size(), -1);
  std::vector<EventId> last_other = last_buffered;
  for (EventId event = 0; event < execution.size(); ++event) {
    const Action& action = execution[event];
    const bool drains = drains_buffer(action);
    const bool buffered = action.kind == OpKind::store && !drains;
    if (last_other[action.thread] >= 0) order.emplace_back(last_other[action.thread], event);
    if (last_buffered[action.thread] >= 0 && (buffered || drains)) {
      order.emplace_back(last_buffered[action.thread], event);
    }
    (buffered ? last_buffered : last_other)[action.thread] = event;
  }
  return order;
}

void expect_tso(const Execution& execution) {
  expect_coherent(execution);
  Relation external = reads_from(execution);
  std::erase_if(external, [&](const auto& edge) {
    return execution[edge.first].thread == execution[edge.second].thread;
  });
  expect(acyclic(execution, preserved_program_order(execution) | external |
                                coherence_order(execution) | from_read(execution)),
         "total store order: ppo | rfe | co | fr has a cycle");
}

// rc11: Lahav, Vafeiadis, Kang, Hur and Dreyer, "Repairing Sequential Consistency in C/C++11".

// Of po \ loc, each event's nearest neighbour on either side. The axiom only uses that relation
// next to hb, which reaches the farther ones.
struct OtherLocation {
  Relation to_next;
  Relation from_previous;
};

OtherLocation program_order_to_other_location(const Execution& execution) {
  struct Stretches {
    std::vector<EventId> current;  // the thread's last events, all on one location
    EventId before = -1;
  };
  OtherLocation order;
  std::vector<Stretches> threads(execution.layout->threads.size());
  for (EventId event = 0; event < execution.size(); ++event) {
    const Action& action = execution[event];
    if (!action.accesses_memory() && !action.is_fence()) continue;
    auto& [current, before] = threads[action.thread];
    if (!current.empty()) {
      const Action& last = execution[current.back()];
      if (last.is_fence() || action.is_fence() || last.location != action.location) {
        for (const EventId earlier : current) order.to_next.emplace_back(earlier, event);
        before = current.back();
        current.clear();
      }
    }
    if (before >= 0) order.from_previous.emplace_back(before, event);
    current.push_back(event);
  }
  return order;
}

// scb      = po | (po \ loc) ; hb ; (po \ loc) | hb & loc | co | fr
// psc_base = ([SC] | [F & SC] ; hb?) ; scb ; ([SC] | hb? ; [F & SC])
// psc_f    = [F & SC] ; (hb | hb ; eco ; hb) ; [F & SC]
bool partial_sc_is_acyclic(const Execution& execution, const Relation& hb, const Relation& hb_loc,
                           const Relation& eco) {
  const Relation sc = identity_on(execution, [](const Action& action) {
    return action.order == Order::seq_cst && (action.accesses_memory() || action.is_fence());
  });
  const Relation sc_fence = identity_on(execution, [](const Action& action) {
    return action.order == Order::seq_cst && action.is_fence();
  });
  const Relation co = without_ghosts(execution, coherence_order(execution));
  const Relation fr = without_ghosts(execution, from_read(execution));
  const OtherLocation other = program_order_to_other_location(execution);

  Composition psc(execution);
  const auto after_fence = psc.then_plus(psc.then(Composition::kStart, sc_fence), hb);
  const auto from = psc.either({psc.then(Composition::kStart, sc), after_fence});
  const auto overwrite = psc.then(from, fr);
  const auto scb =
      psc.either({psc.then_plus(from, program_order(execution)),
                  psc.then(psc.then_plus(psc.then(from, other.to_next), hb), other.from_previous),
                  psc.then_plus(from, hb_loc), psc.then_plus(from, co), overwrite,
                  psc.then_plus(overwrite, co)});
  psc.finish(scb, sc);
  psc.finish(psc.then_plus(scb, hb), sc_fence);
  psc.finish(after_fence, sc_fence);
  psc.finish(psc.then_plus(psc.then_plus(after_fence, eco), hb), sc_fence);
  return psc.acyclic();
}

// The last axiom, that po | rf has no cycle, holds of every Execution.
void expect_rc11(const Execution& execution) {
  const HappensBefore hb(execution, MemoryModel::rc11);
  const Relation hb_loc = hb.same_location_edges();
  const Relation eco = without_ghosts(execution, communication(execution));
  // eco orders any two accesses to a location, bar reads of one write, so one such cycle is as good
  // as a pair that hb and eco order both ways.
  expect(acyclic(execution, hb_loc | eco), "coherence: hb ; eco has a loop");
  expect(partial_sc_is_acyclic(execution, hb.edges(), hb_loc, eco),
         "the order of seq_cst operations: psc has a cycle");
}

}  // namespace

std::optional<std::pair<EventId, EventId>> first_race(const Execution& execution,
                                                      MemoryModel model) {
  return is_arm_or_power(model) ? first_race_on(model, execution)
                                : HappensBefore(execution, model).first_race();
}

bool drains_buffer(const Action& action) {
  if (action.kind == OpKind::store || action.is_fence()) return action.order == Order::seq_cst;
  return !action.ghost &&
         (action.kind == OpKind::update || action.kind == OpKind::compare_exchange);
}

void expect_coherent(const Execution& execution) {
  expect_atomicity(execution);
  expect(acyclic(execution, program_order_by_location(execution) | communication(execution)),
         "coherence: po-loc | rf | co | fr has a cycle");
}

void expect_consistent(const Execution& execution, MemoryModel model) {
  expect_atomicity(execution);
  expect(!execution.has_early || is_arm_or_power(model), "program order: an event goes early");
  switch (model) {
    case MemoryModel::arm:
    case MemoryModel::arm_llsc:
    case MemoryModel::power:
      if (!is_sequential(execution)) expect_allowed_by(model, execution);
      return;
    case MemoryModel::sc:
      return expect(is_sequential(execution),
                    "sequential consistency: po | rf | co | fr has a cycle");
    case MemoryModel::tso:
      return expect_tso(execution);
    case MemoryModel::rc11:
      return expect_rc11(execution);
  }
}

}  // namespace lockcheck::validator
