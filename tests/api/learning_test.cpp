// What the program learns from a model: which histories merge, and which models it refuses.
#include <doctest/doctest.h>

#include <memory>
#include <vector>

#include "program/program.h"
#include "support/inline_model.h"

using namespace lockcheck;
using doctest::Contains;
using testing::InlineModel;

namespace {

// A model of one thread over one atomic.
template <class Body>
InlineModel one_thread(Body body) {
  return InlineModel([body](Setup& setup) {
    const atomic<int> x("x");
    const local<int> mine;
    setup.thread("worker", [=] { body(x, mine); });
  });
}

const Node& after(Program& program, const std::vector<Value>& results) {
  const Node* node = &program.root(0);
  for (const Value result : results) node = program.step(*node, result).next;
  return *node;
}

struct Victim {
  int buffer = 0;
  bool dirty = false;
  std::optional<std::uint8_t> page;
  Pid owner;
};

}  // namespace

TEST_CASE("a call is remembered by its result alone") {
  const InlineModel model =
      one_thread([](auto x, auto) { x.store(call("IsOdd", [&] { return x.load() % 2; })); });
  Program program(model.source());
  CHECK(&after(program, {1}) == &after(program, {3}));
  CHECK(after(program, {1}).op.operand == 1);
  CHECK(after(program, {2}).op.operand == 0);
  program.audit();
}

TEST_CASE("a spin loop is a cycle, and a carried value tells its turns apart") {
  const InlineModel model = one_thread([](auto x, auto) {
    x.store(loop(0, [&](int last) -> Next<int> {
      const int seen = x.load();
      if (seen == 9) return done(last);
      return again(seen);
    }));
  });
  Program program(model.source());
  CHECK(&after(program, {0, 0}) == &program.root(0));
  CHECK(&after(program, {4, 5}) == &after(program, {5}));
  CHECK(after(program, {4, 5, 9}).op.operand == 5);
  program.audit();
}

TEST_CASE("a local outlives the call that set it, and so does a copy of its old value") {
  const InlineModel model = one_thread([](auto x, auto mine) {
    call("Set", [&] { mine.set(x.load()); });
    const int copy = mine.get();
    call("Reset", [&] { mine.set(0); });
    x.load();
    x.store(copy);
  });
  Program program(model.source());
  CHECK(after(program, {1, 0}).op.operand == 1);
  CHECK(after(program, {2, 0}).op.operand == 2);
}

TEST_CASE("a local that has not been read yet tells two histories apart") {
  const InlineModel model = one_thread([](auto x, auto mine) {
    call("Set", [&] { mine.set(x.load()); });
    x.load();
    x.store(mine.get());
  });
  Program program(model.source());
  CHECK(&after(program, {1}) != &after(program, {2}));
}

TEST_CASE("a struct with padding is a value") {
  const InlineModel model = one_thread([](auto x, auto) {
    const Victim victim = call("Pick", [&] { return Victim{x.load() / 2, true, 7, {}}; });
    x.store(victim.buffer + victim.page.value_or(0));
  });
  Program program(model.source());
  CHECK(&after(program, {4}) == &after(program, {5}));
  CHECK(after(program, {4}).op.operand == 9);
  CHECK(show(Victim{1, false, std::nullopt, {}}) == "{1, false, none, nobody}");
}

TEST_CASE("a refused value blocks, and leaves the thread where it was") {
  const InlineModel model = one_thread([](auto x, auto) {
    x.update_when([](int v) { return v > 0; }, [](int v) { return v * 2; });
  });
  Program program(model.source());
  const Edge& refused = program.step(program.root(0), 0);
  CHECK(refused.effect.blocked);
  CHECK(refused.next == &program.root(0));
  CHECK(program.step(program.root(0), 3).effect.written == 6);
}

TEST_CASE("a thread may throw through calls, and stop inside a catch block") {
  const InlineModel model = one_thread([](auto x, auto) {
    try {
      call("Raise", [&] { throw x.load(); });
    } catch (const int code) {
      x.load();
      x.store(code);
    }
  });
  Program program(model.source());
  CHECK(after(program, {1, 0}).op.operand == 1);
  CHECK(after(program, {2, 0}).op.operand == 2);
  CHECK(!std::current_exception());
}

TEST_CASE("changing a captured variable is an error") {
  SUBCASE("in a call") {
    const InlineModel model = one_thread([](auto x, auto) {
      int seen = 0;
      call("Look", [&] { seen = x.load(); });
      x.store(seen);
    });
    Program program(model.source());
    CHECK_THROWS_WITH_AS(after(program, {1}), Contains("changes a variable outside"), ModelError);
  }
  SUBCASE("in a loop") {
    const InlineModel model = one_thread([](auto x, auto) {
      int extraWaits = 0;
      loop([&]() -> Next<> {
        if (x.load() == 1) return done();
        ++extraWaits;
        return again();
      });
      x.store(extraWaits);
    });
    Program program(model.source());
    CHECK_THROWS_WITH_AS(after(program, {0}), Contains("changes a variable outside"), ModelError);
  }
  SUBCASE("in the condition of a wait") {
    const InlineModel model = one_thread([](auto x, auto) {
      int tries = 0;
      x.spin_until([&](int value) { return ++tries > 0 && value == 1; });
    });
    Program program(model.source());
    CHECK_THROWS_WITH_AS(after(program, {0}), Contains("changes a variable outside"), ModelError);
  }
}

TEST_CASE("state outside the thread is caught by running it again") {
  const auto hidden = std::make_shared<int>(0);
  SUBCASE("a counter of runs") {
    const InlineModel model = one_thread([hidden](auto x, auto) {
      x.load();
      x.store((*hidden)++);
    });
    Program program(model.source());
    after(program, {0, 0});
    CHECK_THROWS_WITH_AS(program.audit(), Contains("worker is not deterministic"), ModelError);
  }
  SUBCASE("a value that a call forgot") {
    const InlineModel model = one_thread([hidden](auto x, auto) {
      call("Look", [&] { *hidden = x.load(); });
      x.load();
      x.store(*hidden);
    });
    Program program(model.source());
    after(program, {1, 0, 0});
    after(program, {2});
    CHECK_THROWS_WITH_AS(program.audit(), Contains("forgets a value"), ModelError);
  }
}

TEST_CASE("what a call leaves in errno is not forgotten") {
  const InlineModel model = one_thread([](auto x, auto) {
    call("Look", [&] { errno = x.load(); });
    x.load();
    x.store(errno);
  });
  Program program(model.source());
  CHECK(after(program, {1, 0}).op.operand == 1);
  CHECK(after(program, {2, 0}).op.operand == 2);
  CHECK_NOTHROW(program.audit());
}

TEST_CASE("misuse of the API names the thread and the cause") {
  const auto refused = [](auto body, const char* cause) {
    const InlineModel model = one_thread(body);
    const auto run = [&] {
      Program program(model.source());
      after(program, {0});
    };
    CHECK_THROWS_WITH_AS(run(), Contains(cause), ModelError);
    CHECK_THROWS_WITH_AS(run(), Contains("worker: "), ModelError);
  };
  refused([](auto, auto) { loop([]() -> Next<> { return again(); }); }, "never reaches");
  refused([](auto, auto) { reached("nowhere"); }, "not among the model's paths");
  refused([](auto, auto) { require(false, "odd"); }, "not among the model's properties");
  refused([](auto x, auto) { x.load(std::memory_order_release); }, "cannot have release");
  refused([](auto x, auto) { x.store(x.peek()); }, "may peek");
  refused([](auto x, auto) { x.update([&](int) { return x.load(); }); }, "may only compute");
  refused([](auto, auto) { const atomic<int> late("late"); }, "only during set-up");
  refused([](auto, auto) { throw std::runtime_error("oops"); }, "oops");
}

TEST_CASE("like threads share nodes unless they can learn who they are") {
  const auto shared = [](bool with_identities) {
    const InlineModel model([=](Setup& setup) {
      const atomic<int> x("x");
      if (with_identities) setup.make<per_thread<int>>(2, [](int place) { return place; });
      setup.threads("worker", 2, [=] { x.load(); });
    });
    const Program program(model.source());
    return &program.root(0) == &program.root(1);
  };
  CHECK(shared(false));
  CHECK(!shared(true));
}
