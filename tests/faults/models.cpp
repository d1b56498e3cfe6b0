// The models of test_faults.py, which has their right answers.
#include <atomic>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "lockcheck/model.h"
#include "primitives/atomics.h"
#include "primitives/lwlock.h"
#include "primitives/lwlock_var.h"

namespace {

using namespace pg;
constexpr auto relaxed = std::memory_order_relaxed;

#define MODEL(id, ...)                                                                    \
  void id(Setup& setup);                                                                  \
  const Registration id##_registration([] {                                               \
    return ModelDefinition{.name = "faults/" #id, __VA_ARGS__ __VA_OPT__(, ).setup = id}; \
  });                                                                                     \
  void id(Setup& setup)

void add_endless_worker(Setup& setup) {
  const atomic<int> work("work");
  setup.thread("worker", [=] {
    loop([&]() -> Next<> {
      forget([&] { (void)work.load(); });
      progress();
      return again();
    });
  });
}

// Fails if two callers both read 0, as in store buffering.
void not_both_zero(const ghost<int>& zeros, int value) {
  if (value == 0)
    require(zeros.update([](int n) { return n + 1; }) == 0, "assertion", "both read 0");
}

MODEL(opposite_orders, .parameters = {primitives_parameter()}) {
  const auto& server = setup.make<Server>(setup, 3, Options::from(setup.params()));
  const auto& a = setup.make<LWLock>(server, "a");
  const auto& b = setup.make<LWLock>(server, "b");
  const auto both = [](const LWLock& first, const LWLock& second) {
    LWLockAcquire(first, LW_EXCLUSIVE);
    LWLockAcquire(second, LW_EXCLUSIVE);
    LWLockRelease(second);
    LWLockRelease(first);
  };
  setup.thread("x", [=, &a, &b] { both(a, b); });
  setup.thread("y", [=, &a, &b] { both(b, a); });
  add_endless_worker(setup);
}

MODEL(leaked_lock) {
  const rwlock lock("lock");
  setup.thread("leaker", [=] { lock.lock(); });
  setup.thread("waiter", [=] {
    lock.lock();
    lock.unlock();
  });
  add_endless_worker(setup);
}

MODEL(check_never_runs) {
  add_endless_worker(setup);
  setup.at_end([] { require(false, "assertion", "never run"); });
}

MODEL(cycle_through_a_variable, .parameters = {primitives_parameter()}) {
  const auto& server = setup.make<Server>(setup, 2, Options::from(setup.params()));
  const auto& write = setup.make<LWLock>(server, "write");
  const auto& insert = setup.make<LWLockWithVar>(server, "insert", "at");
  setup.thread("inserter", [&] {
    LWLockAcquire(insert);
    LWLockAcquire(write, LW_EXCLUSIVE);
    LWLockRelease(write);
    LWLockReleaseClearVar(insert, 0);
  });
  setup.thread("flusher", [&] {
    LWLockAcquire(write, LW_EXCLUSIVE);
    (void)LWLockWaitForVar(insert, 0);
    LWLockRelease(write);
  });
}

// The index dangles. Captured by value, the model deadlocks.
MODEL(dangling_capture) {
  const table<rwlock> locks(2, [](int i) { return rwlock(text("lock ", i)); });
  for (int me = 0; me < 2; ++me) {
    setup.thread(text("backend ", me), [&me, locks] {
      const int first = me == 0 ? 0 : 1;
      locks[first].lock();
      locks[1 - first].lock();
      locks[1 - first].unlock();
      locks[first].unlock();
    });
  }
}

int holders;
MODEL(shared_static) {
  const atomic<int> lock("lock");
  setup.threads("backend", 2, [=] {
    lock.spin_until([](int word) { return word == 0; });
    lock.store(1);
    require(++holders == 1, "assertion", "two holders");
    --holders;
    lock.store(0);
  });
}

MODEL(result_in_a_vector) {
  const atomic<int> x("x");
  setup.thread("reader", [=] {
    std::vector<int> snapshot(1);
    call("GetSnapshot", [&] { snapshot[0] = x.load(); });
    for (int i = 0; i < 3; ++i) {
      if (choose(4) != 3) return;
    }
    require(snapshot[0] == 0, "assertion", "saw the write");
  });
  setup.thread("writer", [=] { x.store(1); });
}

MODEL(asks_who_it_is) {
  const atomic<int> x("x");
  setup.threads("thread", 2, [=] {
    x.store(1);
    require(core::self() == 0, "assertion", "the second thread");
  });
}

MODEL(plain_while) {
  const atomic<int> flag("flag");
  setup.thread("waiter", [=] {
    while (!flag.load()) {
    }
  });
  setup.thread("setter", [=] { flag.store(1); });
}

MODEL(two_writes) {
  const var<int> data("data");
  setup.thread("a", [=] { data.write(1); });
  setup.thread("b", [=] { data.write(2); });
}

MODEL(counting_spin) {
  const atomic<bool> flag("flag");
  setup.thread("spinner", [=] {
    loop(0, [&](int spins) -> Next<int> {
      if (flag.load()) return done(spins);
      return again((spins + 1) % 65536);
    });
  });
}

MODEL(deep_failure) {
  const atomic<int> x("x");
  setup.thread("a", [=] {
    loop(0, [&](int turn) -> Next<int> {
      if (turn == 10000) return done(turn);
      x.store(turn);
      return again(turn + 1);
    });
    require(false, "assertion", "deep");
  });
}

MODEL(many_unused_atomics) {
  const auto& all =
      setup.make<table<atomic<int>>>(10000, [](int i) { return atomic<int>(text("a", i)); });
  setup.thread("a", [&all] {
    all[0].store(1);
    all[1].store(1);
  });
  setup.thread("b", [&all] {
    if (all[1].load()) require(all[0].load(), "assertion", "stale");
  });
}

MODEL(stores_for_ever) {
  const atomic<int> p("p"), x("x");
  setup.thread("worker", [=] {
    loop([&]() -> Next<> {
      if (maybe("it works")) {
        p.store(1, relaxed);
        progress();
        p.store(0, relaxed);
      }
      x.store(1, relaxed);
      x.store(0, relaxed);
      return again();
    });
  });
}

MODEL(peterson) {
  const table<atomic<bool>> wants(2, [](int i) { return atomic<bool>(text("wants[", i, "]")); });
  const atomic<int> yields("yields");
  const var<int> data("data");
  for (int me = 0; me < 2; ++me) {
    setup.thread(text("worker ", me), [=] {
      loop([&]() -> Next<> {
        wants[me].store(true);
        yields.store(me);
        loop([&]() -> Next<> {
          if (wants[1 - me].load() && yields.load() == me) return again();
          return done();
        });
        data.write(me);
        progress();
        wants[me].store(false);
        return again();
      });
    });
  }
}

MODEL(release_is_a_barrier, .parameters = {primitives_parameter(), barriers_parameter()}) {
  const auto& server = setup.make<Server>(setup, 2, Options::from(setup.params()));
  const pg_atomic_uint32<int> x(server, "x"), y(server, "y");
  const auto& lock = setup.make<LWLock>(server, "lock");
  const ghost<int> zeros("zeros");
  setup.thread("a", [=, &lock] {
    LWLockAcquire(lock, LW_EXCLUSIVE);
    pg_atomic_write(x, 1);
    LWLockRelease(lock);
    not_both_zero(zeros, pg_atomic_read(y));
  });
  setup.thread("b", [=] {
    pg_atomic_write(y, 1);
    pg_memory_barrier();
    not_both_zero(zeros, pg_atomic_read(x));
  });
}

MODEL(opposite_spins) {
  const table<atomic<bool>> words(2, [](int i) { return atomic<bool>(text("word ", i)); });
  for (int me = 0; me < 2; ++me) {
    setup.thread(text("backend ", me), [=] {
      for (const int which : {me, 1 - me}) {
        loop([&]() -> Next<> {
          if (words[which].exchange(true)) return again();
          return done();
        });
      }
      for (const auto& word : words) word.store(false);
    });
  }
  add_endless_worker(setup);
}

MODEL(forgotten_sleeper, .parameters = {Parameter::flag("rests", false, "it may sleep for ever")}) {
  const bool rests = setup.params().flag("rests");
  const atomic<bool> woken("woken");
  const auto sleep = [=] { woken.spin_until([](bool is) { return is; }); };
  setup.thread("sleeper", [=] { rests ? resting(sleep) : sleep(); });
  add_endless_worker(setup);
}

MODEL(dangling_heap) {
  const atomic<int> x("x");
  const std::vector<int> values = {1, 2};
  setup.thread("a", [x, first = values.data()] { x.store(*first); });
}

MODEL(shared_heap) {
  const atomic<int> x("x");
  const auto count = std::make_shared<int>();
  setup.thread("a", [=] {
    x.store(1);
    ++*count;
  });
}

std::atomic<int> visits;
MODEL(shared_std_atomic) {
  setup.thread("a", [] { ++visits; });
}

MODEL(static_in_a_check) {
  setup.thread("a", [] {});
  setup.at_end([] { ++holders; });
}

MODEL(count_in_the_last_turns_heap) {
  const atomic<int> x("x");
  setup.thread("a", [=] {
    const auto turns = std::make_unique<int>();
    loop([&]() -> Next<> {
      require(++*turns < 1000, "assertion", "a late turn");
      if (x.load() == 0) return again();
      return done();
    });
  });
  setup.thread("b", [=] { x.store(1); });
}

MODEL(copied_into_a_vector) {
  const atomic<int> x("x");
  setup.thread("a", [=] {
    std::vector<int> copy(8);
    call("Copy", [&] {
      const std::vector<int> seen(8, x.load());
      std::memcpy(copy.data(), seen.data(), seen.size() * sizeof(int));
    });
  });
}

MODEL(uses_the_heap_well) {
  const atomic<int> x("x");
  const auto names = std::make_shared<const std::map<int, std::string>>(
      std::map<int, std::string>{{0, "nothing"}, {1, "a name too long to be kept in the string"}});
  setup.threads("a", 2, [=] {
    const int length = call("Describe", [&] {
      const int seen = x.exchange(1);
      const auto mine = std::weak_ptr(names).lock();
      std::map<int, std::string> copy = *mine;
      copy[seen] += text(" and ", seen);
      try {
        throw std::runtime_error(copy[seen]);
      } catch (const std::exception& error) {
        return static_cast<int>(std::strlen(error.what()));
      }
    });
    require(length > 0, "assertion", "it is ", std::to_string(length));
  });
  setup.at_end([=] { require(names->at(x.peek()) + "!" != "!", "assertion", "it has no name"); });
}

struct Tag {
  int relation, block;
};
Tag tag_of(int block) { return {1, block}; }

MODEL(returned_into_outer_heap) {
  const atomic<int> x("x");
  setup.thread("a", [=] {
    std::vector<Tag> tags(1);
    Tag& first = tags[0];
    forget([&] { first = tag_of(x.load()); });
  });
}

MODEL(returned_into_shared_heap) {
  const auto tag = std::make_shared<Tag>();
  setup.thread("a", [at = tag.get(), tag] { *at = tag_of(1); });
}

char name[8];
MODEL(printed_into_a_static) {
  setup.thread("a", [] { std::snprintf(name, sizeof name, "%d", choose(2)); });
}

MODEL(counted_as_a_shared_ptr_is) {
  setup.thread("a", [] {
    visits.fetch_add(1, std::memory_order_acq_rel);
    visits.fetch_add(-1, std::memory_order_acq_rel);
  });
}

MODEL(kept_across_a_resize) {
  const atomic<int> x("x");
  setup.thread("a", [=] {
    std::vector<int> values(1);
    const int& first = values[0];
    values.resize(100);
    x.store(first);
  });
}

MODEL(cycle_while_resting) {
  const table<spinlock> locks(2, [](int i) { return spinlock(text("lock ", i)); });
  for (int me = 0; me < 2; ++me) {
    setup.thread(text("daemon ", me), [=] {
      resting([&] {
        for (const int which : {me, 1 - me}) locks[which].lock();
        for (const spinlock& each : locks) each.unlock();
      });
    });
  }
}

MODEL(static_of_the_set_up) {
  static const int threads = setup.params().entries().size() + 1;
  setup.threads("a", threads, [] {});
}

MODEL(late_static) {
  const atomic<int> x("x");
  setup.thread("a", [=] {
    static const std::vector<int> values = {1, 2};
    x.store(values[0]);
  });
}

MODEL(hands_back_a_slot,
      .parameters = {Parameter::flag("barrier", false, "a read barrier follows the read")}) {
  const bool barrier = setup.params().flag("barrier");
  const atomic<int> is_full("is_full", 1);
  const atomic<int> slot("slot", 1);
  setup.thread("reader", [=] {
    const int item = slot.load(relaxed);
    if (barrier) pg_read_barrier();
    require(item == 1, "assertion", "the item is the next one");
    is_full.store(0, relaxed);
  });
  setup.thread("writer", [=] {
    if (is_full.load(relaxed) != 0) return;
    pg_memory_barrier();
    slot.store(2, relaxed);
  });
}

// The first check can fail by itself, and only once it has is that way learned.
MODEL(checks_between_a_load_and_a_store, .properties = {{"too-new", "it reads a later write"}}) {
  const atomic<int> is_full("is_full", 1);
  const atomic<int> slot("slot", 1);
  setup.thread("reader", [=] {
    const int item = slot.load(relaxed);
    require(item != 3, "assertion", "the item is torn");
    is_full.store(0, relaxed);
    pg_memory_barrier();
    require(item != 2, "too-new", "the item is the next one");
  });
  setup.thread("writer", [=] {
    if (is_full.load(relaxed) != 0) return;
    pg_memory_barrier();
    slot.store(2, relaxed);
  });
  setup.thread("intruder", [=] { slot.store(3, relaxed); });
}

// A processor can hand the thread its own write, and make the last store before the first load.
MODEL(reads_its_write_back) {
  const atomic<int> slot("slot");
  const atomic<int> copy("copy");
  setup.thread("reader", [=] {
    const int item = slot.load(relaxed);
    slot.store(1, relaxed);
    copy.store(slot.load(relaxed), relaxed);
    require(item != 2, "assertion", "it reads what its own store caused");
  });
  setup.thread("writer", [=] {
    if (copy.load(relaxed) == 1) slot.store(2, relaxed);
  });
  setup.thread("intruder", [=] { slot.store(3, relaxed); });
}

// Both stores pass the first load. The load between them must not know what the acquire has
// learned.
MODEL(reads_between_early_stores) {
  const atomic<int> answer("answer");
  const atomic<int> first("first");
  const atomic<int> second("second");
  const atomic<int> data("data");
  const atomic<int> flag("flag");
  setup.thread("asker", [=] {
    const int answered = answer.load(relaxed);
    first.store(1, relaxed);
    const int seen = data.load(relaxed);
    const int raised = flag.load(std::memory_order_acquire);
    second.store(1, relaxed);
    require(answered == 0 || seen == 1 || raised == 0, "assertion", "it reads the old data");
  });
  setup.thread("answerer", [=] {
    data.store(1, relaxed);
    flag.store(1, std::memory_order_release);
    if (first.load(relaxed) == 1 && second.load(relaxed) == 1) answer.store(1, relaxed);
  });
}

MODEL(counts_for_ever) {
  const atomic<int> counter("counter");
  setup.thread("a", [=] {
    loop([&]() -> Next<> {
      counter.fetch_add(1);
      progress();
      return again();
    });
  });
}

}  // namespace
