// Built-in locks and waits. They make the same operations as those of a model in C++.
#include <algorithm>
#include <ranges>

#include "sources/c/run/builtins.h"

namespace lockcheck::c {
namespace {

// As enum lc_mode.
enum Mode : Value { kNotHeld, kShared, kExclusive, kWatch };

}  // namespace

Hold Builtins::hold_for(Value mode, bool built_in, LockUse use) {
  in_.expect_valid(argument(0), 1, false);
  if (!is_shared(object_of(argument(0)))) in_.refuse("this lock is not in shared memory");
  if (in_.environment_ != nullptr) in_.environment_->use_lock(argument(0), use);
  return {argument(0), mode == kExclusive, built_in};
}

std::vector<Hold>::iterator Builtins::find_held() {
  return std::ranges::find(process_.held, argument(0), &Hold::lock);
}

// A failed try writes back what it read, so that it always sees the last write.
Builtins::Result Builtins::acquire(Hold hold, bool waits) {
  bool got = true;
  if (in_.environment_ != nullptr) {
    const LockRole role = hold.spin        ? LockRole::acquire_spin
                          : hold.exclusive ? LockRole::acquire_exclusive
                                           : LockRole::acquire_shared;
    const char* const action = waits ? (hold.exclusive ? "lock" : "lock_shared")
                                     : (hold.exclusive ? "try_lock" : "try_lock_shared");
    const Request request{
        .op = {.kind = OpKind::update, .order = Order::acquire, .role = role, .may_block = waits},
        .via = Via::lock,
        .action = action,
        .blocks_on = hold.exclusive ? 0 : kHeldExclusively,
        .unless = hold.exclusive};
    const auto take = [&](Value word) -> Result {
      got = hold.exclusive ? word == 0 : word != kHeldExclusively;
      if (!got) return waits ? std::nullopt : Result(word);
      if (word + 1 == kHeldExclusively) in_.refuse("a lock has too many shared holds");
      return hold.exclusive ? kHeldExclusively : word + 1;
    };
    if (!in_.update(hold.lock, 1, request, take)) return std::nullopt;
  }
  if (got) process_.held.insert(std::ranges::upper_bound(process_.held, hold), hold);
  return got;
}

Builtins::Result Builtins::lock() {
  return acquire(hold_for(argument(1), true, LockUse::waited_for), true);
}

Builtins::Result Builtins::try_lock() {
  return acquire(hold_for(argument(1), true, LockUse::tried), false);
}

Builtins::Result Builtins::spin_lock() {
  Hold hold = hold_for(kExclusive, true, LockUse::waited_for);
  hold.spin = true;
  return acquire(hold, true);
}

Builtins::Result Builtins::unlock() {
  const auto hold = find_held();
  if (hold == process_.held.end() || !hold->built_in)
    in_.fail("assertion", "it releases a lock that it does not hold");
  const Request request{
      .op = {.kind = hold->spin ? OpKind::store : OpKind::update,
             .order = Order::release,
             .role = hold->exclusive ? LockRole::release_exclusive : LockRole::release_shared},
      .via = Via::lock,
      .action = "unlock"};
  const auto give_up = [&](Value word) -> Result { return hold->exclusive ? 0 : word - 1; };
  if (in_.environment_ != nullptr && !in_.update(hold->lock, 1, request, give_up))
    return std::nullopt;
  process_.held.erase(hold);
  return 0;
}

Builtins::Result Builtins::held() {
  const auto hold = find_held();
  return hold == process_.held.end() ? kNotHeld : hold->exclusive ? kExclusive : kShared;
}

Builtins::Result Builtins::held_lock() {
  int skipped = 0;
  for (const Hold& hold : process_.held) {
    if (!hold.spin && skipped++ == integer(0)) return hold.lock;
  }
  return 0;
}

Builtins::Result Builtins::note_waiting() {
  process_.wanted.reset();
  if (argument(1) != kNotHeld) process_.wanted = hold_for(argument(1), false, LockUse::noted);
  process_.only_watches = argument(1) == kWatch;
  return 0;
}

Builtins::Result Builtins::note_acquired() {
  const Hold hold = hold_for(argument(1), false, LockUse::noted);
  process_.held.insert(std::ranges::upper_bound(process_.held, hold), hold);
  return 0;
}

Builtins::Result Builtins::note_released() {
  const auto hold = find_held();
  if (hold == process_.held.end() || hold->built_in)
    in_.fail("assertion", "it releases a lock that it does not hold");
  process_.held.erase(hold);
  return 0;
}

Builtins::Result Builtins::semaphore_wait() {
  in_.expect_valid(argument(0), sizeof(int), true);
  return in_.update(argument(0), sizeof(int),
                    {.op = {.kind = OpKind::update, .order = Order::acquire, .may_block = true},
                     .via = Via::semaphore,
                     .action = "wait"},
                    [](Value count) { return count > 0 ? Result(count - 1) : std::nullopt; });
}

Builtins::Result Builtins::semaphore_post() {
  in_.expect_valid(argument(0), sizeof(int), true);
  return in_.update(argument(0), sizeof(int),
                    {.op = {.kind = OpKind::update, .order = Order::release},
                     .via = Via::semaphore,
                     .action = "post"},
                    [](Value count) { return Result(count + 1); });
}

Builtins::Result Builtins::wait_while() {
  in_.expect_valid(argument(0), sizeof(int), false);
  return in_.update(argument(0), sizeof(int),
                    {.op = {.kind = OpKind::load, .order = Order::acquire, .may_block = true},
                     .via = Via::atomic,
                     .action = "spin_until",
                     .blocks_on = argument(1)},
                    [&](Value seen) { return seen != argument(1) ? Result(seen) : std::nullopt; });
}

}  // namespace lockcheck::c
