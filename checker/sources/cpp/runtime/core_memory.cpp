// The API's accesses and fences, as operations.
#include <algorithm>

#include "sources/cpp/runtime/running.h"

namespace lockcheck::core {
namespace {

Order order_of(std::memory_order order) {
  switch (order) {
    case std::memory_order_relaxed:
      return Order::relaxed;
    case std::memory_order_consume:
    case std::memory_order_acquire:
      return Order::acquire;
    case std::memory_order_release:
      return Order::release;
    case std::memory_order_acq_rel:
      return Order::acq_rel;
    default:
      return Order::seq_cst;
  }
}

Order load_order(std::memory_order order, Site site) {
  if (order == std::memory_order_release || order == std::memory_order_acq_rel) {
    misuse([] { return text("a load cannot have release order"); }, site);
  }
  return order_of(order);
}

Order store_order(std::memory_order order, Site site) {
  if (acquires(order_of(order)) && order != std::memory_order_seq_cst) {
    misuse([] { return text("a store cannot have acquire order"); }, site);
  }
  return order_of(order);
}

bool is_plain(const ModelRun& run, Cell cell) {
  const Storage storage = run.instance().layout().locations[cell].storage;
  return storage == Storage::plain || storage == Storage::guarded;
}

// A var that allows unlocked reads is atomic, and is the only atomic cell with a guard.
bool is_var(const ModelRun& run, Cell cell) {
  return is_plain(run, cell) || run.instance().guard_of(cell).has_value();
}

void expect_guard(ModelRun& run, Cell cell, bool writing, Site site) {
  const std::optional<LockId> guard = run.instance().guard_of(cell);
  if (!guard || std::ranges::any_of(run.locks().held, [&](const LockHold& held) {
        return held.lock == *guard && (held.exclusive || !writing);
      })) {
    return;
  }
  const std::string& name = run.instance().layout().locations[cell].name;
  run.remark(text(writing ? "write " : "read ", name));
  run.fail({"data-race", site}, [&] {
    return text(name, writing ? " is written" : " is read", " without holding ", lock_name(*guard),
                writing ? " exclusively" : "");
  });
}

Word finish_update(ModelRun& run, Word old, Callback<Word(Word)> change) {
  run.remember(old);
  run.pending_effect().written = run.purely([&] { return change(old); });
  return old;
}

}  // namespace

Cell declare_cell(CellSpec spec) { return setting_up().declare_cell(std::move(spec)); }

void declare_stand_in(Cell cell, std::string name) {
  setting_up().declare_stand_in(cell, std::move(name));
}

Word load(Cell cell, std::memory_order order, Site site) {
  ModelRun& run = running(site);
  expect_guard(run, cell, false, site);
  const bool plain = is_plain(run, cell);
  const Op op{.kind = OpKind::load,
              .order = plain ? Order::plain : load_order(order, site),
              .location = cell};
  return run.remember(run.perform(op, {is_var(run, cell) ? "read" : "load", site}));
}

// Fused steps move the accesses to a plain cell, so an unlocked read of one would miss values.
Word load_unlocked(Cell cell, Site site) {
  ModelRun& run = running(site);
  if (is_plain(run, cell)) {
    run.misuse(
        [&] {
          return text(run.instance().layout().locations[cell].name,
                      " is read unlocked, but was not made with a lock and UnlockedReads::yes");
        },
        site);
  }
  const Op op{.kind = OpKind::load, .order = Order::relaxed, .location = cell};
  return run.remember(run.perform(op, {"read_unlocked", site}));
}

void store(Cell cell, Word value, std::memory_order order, Site site) {
  ModelRun& run = running(site);
  expect_guard(run, cell, true, site);
  const bool plain = is_plain(run, cell);
  const Op op{.kind = OpKind::store,
              .order = plain ? Order::plain : store_order(order, site),
              .location = cell,
              .operand = value};
  run.perform(op, {is_var(run, cell) ? "write" : "store", site});
  run.pending_effect().written = value;
}

Word await(Cell cell, Callback<bool(Word)> accept, std::memory_order order, Site site) {
  ModelRun& run = running(site);
  const Op op{
      .kind = OpKind::load, .order = load_order(order, site), .may_block = true, .location = cell};
  return run.remember(run.perform(op, {"spin", site}, accept));
}

Word update(Cell cell, Label action, Callback<Word(Word)> change, std::memory_order order) {
  ModelRun& run = running(action.site);
  const Op op{.kind = OpKind::update, .order = order_of(order), .location = cell};
  return finish_update(run, run.perform(op, action), change);
}

Word update_when(Cell cell, Label action, Callback<bool(Word)> accept, Callback<Word(Word)> change,
                 std::memory_order order) {
  ModelRun& run = running(action.site);
  const Op op{
      .kind = OpKind::update, .order = order_of(order), .may_block = true, .location = cell};
  return finish_update(run, run.perform(op, action, accept), change);
}

Word compare_exchange(Cell cell, Word expected, Word desired, std::memory_order success,
                      std::memory_order failure, Site site) {
  ModelRun& run = running(site);
  const Op op{.kind = OpKind::compare_exchange,
              .order = order_of(success),
              .failure_order = load_order(failure, site),
              .location = cell,
              .operand = expected};
  const Word seen = run.remember(run.perform(op, {"compare_exchange", site}));
  if (seen == expected) run.pending_effect().written = desired;
  return seen;
}

void fence(std::memory_order order, Site site) {
  running(site).perform({.kind = OpKind::fence, .order = order_of(order)}, {"fence", site});
}

Word peek(Cell cell) {
  const CheckInProgress* check = ambient().check;
  if (check == nullptr) throw ModelError("only an idle or end check may peek()");
  return check->values[cell];
}

}  // namespace lockcheck::core
