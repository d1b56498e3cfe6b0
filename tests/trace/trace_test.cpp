// Building a trace, its file, and its replay.
#include "traces/trace.h"

#include <doctest/doctest.h>

#include <random>

#include "examples.h"
#include "reports/trace/render.h"
#include "support/embedded.h"
#include "traces/cause/cause.h"
#include "traces/json.h"
#include "traces/replay.h"
#include "traces/words.h"
#include "validator/validator.h"

using namespace lockcheck;
using namespace lockcheck::testing;
using doctest::Contains;

namespace {

std::string thread_order(const Trace& trace) {
  std::string order;
  for (const TraceStep& step : trace.steps) order += std::to_string(step.thread);
  return order;
}

doctest::String replayed(const InlineModel& model, const Trace& trace) {
  const auto difference = replay_trace(model.source(), trace);
  return difference ? difference->message.c_str() : "same";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  const std::size_t at = text.find(from);
  REQUIRE(at != std::string::npos);
  return text.replace(at, from.size(), to);
}

doctest::String complaint(const std::string& text) {
  try {
    read_trace(text);
  } catch (const TraceError& error) {
    return error.what();
  }
  return "none";
}

// Three threads of seeded operations, and an end check that always fails.
InlineModel random_model(unsigned seed) {
  return InlineModel([seed](Setup& setup) {
    const table<atomic<int>> cells(2, [](int index) { return atomic<int>(text("cell ", index)); });
    std::mt19937 random(seed);
    for (int thread = 0; thread < 3; ++thread) {
      setup.thread(text("thread ", thread), [cells, code = random()] {
        for (int at = 0; at < 4; ++at) {
          const unsigned op = (code >> (3 * at)) & 7U;
          const atomic<int>& cell = cells[static_cast<int>(op & 1U)];
          call("Step", at, [&] {
            fence(std::memory_order_acquire);
            if (op < 4) cell.load(kRelaxed);
            if (op / 2 == 2) cell.store(at + 1, kRelaxed);
            if (op / 2 == 3) cell.fetch_add(1, kRelaxed);
          });
        }
      });
    }
    setup.at_end([] { require(false, "first"); });
  });
}

// Loads read any write. Many of these break the axioms.
Counterexample random_run(const InlineModel& model, unsigned seed) {
  std::mt19937 random(seed);
  validator::Rerun rerun(model.source());
  Counterexample run{"first", {}, {}, {}};
  while (run.events.size() < 24) {
    Event event{static_cast<ThreadId>(random() % 3)};
    const Op op = rerun.thread(event.thread).op();
    if (op.ended()) continue;
    const std::vector<EventId>& writes = rerun.execution().coherence[op.location];
    const std::size_t age = op.kind == OpKind::load ? random() % 2 : 0;
    if (op.reads() && age < writes.size()) event.reads_from = writes[writes.size() - 1 - age];
    if (op.reads()) event.result = rerun.execution().value_of(event.reads_from, op.location);
    rerun.perform(run.events.emplace_back(event));
  }
  run.coherence = rerun.execution().coherence;
  return run;
}

}  // namespace

TEST_CASE("a step is in the model's words, and a stale read names the write that it missed") {
  const Trace trace = Wakeup{}.trace();
  CHECK(thread_order(trace) == "0011");
  CHECK(trace.step(1).written == "18446744073709551615");
  CHECK(trace.step(1).locks == std::vector<HeldLock>{{"lock", true}});
  CHECK(trace.step(1).at.file == "tests/trace/examples.h");
  CHECK(locks_after_steps(trace)[1] == trace.step(2).locks);
  CHECK(locks_after_steps(trace)[2].empty());
  CHECK(describe_step(trace, trace.step(3)) == "fetch_or flags: OK -> OK|WAITERS");
  CHECK(trace.step(3).stack == std::vector<std::string>{"Wait()"});
  CHECK(trace.step(3).entered == 1);
  CHECK(trace.step(4).entered == 0);
  CHECK(!trace.step(2).missed);
  CHECK(trace.step(4).missed == 1);
  CHECK(trace.ends[0].status == ThreadStatus::done);
  CHECK(trace.violation.message == "waiter sleeps on sem, and nobody is left to wake it");
}

TEST_CASE("a race names the variable, both threads and both lines, and drops what is beside it") {
  constexpr int kLine = __LINE__;
  const InlineModel model([](Setup& setup) {
    const var<int> x("x");
    const atomic<int> y("y");
    setup.thread("writer", [=] { x.write(1), y.store(1); });
    setup.thread("reader", [=] { x.read(); });
    setup.thread("bystander", [=] { y.store(2); });
  });
  remember_source_text("tests/trace/trace_test.cpp",
                       std::string(kLine + 3, '\n') + "  quoted \r\n");
  const Trace trace = trace_of(model, on(model).run(2).run(1).finish(0).as(kDataRace));
  CHECK(thread_order(trace) == "10");
  CHECK(trace.violation.message == text("reader reads x at tests/trace/trace_test.cpp:", kLine + 5,
                                        ", writer writes it at tests/trace/trace_test.cpp:",
                                        kLine + 4, ", and nothing orders the two"));
  CHECK(trace.source_text.at(trace.violation.at) == "quoted");
  CHECK(read_trace(write_trace(trace)).source_text == trace.source_text);
}

TEST_CASE("a lock is not held at the fence after the write that frees it") {
  const InlineModel model([](Setup& setup) {
    const atomic<int> word("word", 1);
    const modelled_lock lock("lock");
    setup.thread("holder", [=] {
      lock.acquired();
      word.fetch_sub(1, kRelaxed);
      fence(std::memory_order_seq_cst);
      lock.released();
    });
    setup.thread("next", [=] { require(word.load() == 1, "first"); });
  });
  const Trace trace = trace_of(model, on(model).run(0).run(1).as("first"));
  CHECK(trace.step(1).locks.size() == 1);
  CHECK(trace.ends[0].op == OpKind::fence);
  CHECK(trace.ends[0].locks.empty());
}

TEST_CASE("an access without its guard has a row") {
  const InlineModel model([](Setup& setup) {
    const rwlock lock("lock");
    const var<int> count("count", 0, lock);
    setup.thread("writer", [=] { call("Bump", [&] { count.write(1); }); });
  });
  const std::string text = render_text(trace_of(model, on(model).as(kDataRace)));
  CHECK(doctest::String(text.c_str()) == Contains("| Bump()\n     |  write count (FAILS)\n"));
}

TEST_CASE("only the side with no fence leaves a store in its buffer, and lacks a barrier") {
  for (const ThreadId fenced : {0U, 1U}) {
    const InlineModel model([fenced](Setup& setup) {
      const table<atomic<int>> flags(2,
                                     [](int index) { return atomic<int>(text("flag ", index)); });
      for (int own = 0; own < 2; ++own) {
        setup.thread(text("thread ", own), [=] {
          flags[own].store(1, kRelaxed);
          fence(std::cmp_equal(own, fenced) ? std::memory_order_seq_cst
                                            : std::memory_order_release);
          if (flags[1 - own].load(kRelaxed) != 0) flags[own].store(0, kRelaxed);
        });
      }
      setup.at_end([=] { require(flags[0].peek() + flags[1].peek() < 2, "first"); });
    });
    const Counterexample run = on(model).run(0, 3).run(1, 2).read(1, kInitialWrite).as("first");
    for (const MemoryModel memory_model :
         {MemoryModel::tso, MemoryModel::rc11, MemoryModel::power}) {
      Trace trace = trace_of(model, run, memory_model);
      CHECK(thread_order(trace) == (fenced == 0 ? "111000" : "000111"));
      CHECK(trace.step(6).buffered == (memory_model == MemoryModel::tso));
      CHECK(find_cause(model.source(), trace));
      CHECK(trace.cause.turning_point == TurningPoint{6, {}, {6}});
      CHECK(trace.cause.barriers == std::vector<std::vector<MissingBarrier>>{{{1, 3}}});
      CHECK(read_trace(write_trace(trace)).cause == trace.cause);
    }
  }
}

TEST_CASE("the turning point is where a test is overtaken, however long before the failure") {
  const InlineModel model([](Setup& setup) {
    const atomic<int> count("count");
    const atomic<int> noise("noise");
    setup.threads("adder", 2, [=] {
      count.store(count.load() + 1);
      for (int turn = 0; turn < 40; ++turn) noise.fetch_add(1);
    });
    setup.at_end([=] { require(count.peek() == 2, "first"); });
  });
  Trace trace = trace_of(model, on(model).run(0).run(1).finish(0).finish(1).as("first"));
  find_cause(model.source(), trace);
  const TurningPoint point = trace.cause.turning_point.value_or(TurningPoint{});
  CHECK(point.step == 2);
  CHECK(point.rival.value_or(RivalAccess{}).action == "store");
  CHECK(read_trace(write_trace(trace)).cause == trace.cause);
}

TEST_CASE("two accesses that race do not pass in the other order") {
  const InlineModel model([](Setup& setup) {
    const var<int> x("x");
    setup.thread("reader", [=] { x.read(); });
    setup.thread("writer", [=] { x.write(1); });
  });
  Trace trace = trace_of(model, on(model).run(0).run(1).as(kDataRace));
  CHECK(!find_cause(model.source(), trace));
  CHECK(trace.cause.no_run_passes);
}

TEST_CASE("a deadlock says who waits for whom, and a livelock what repeats") {
  const InlineModel locks = crossed_locks();
  CHECK(trace_of(locks, on(locks).run(0).run(1).as(kDeadlock)).violation.message ==
        "ab waits for b, which ba holds; ba waits for a, which ab holds");
  const InlineModel spins = spinner();
  const Trace trace = trace_of(spins, on(spins).run(1).cycle().run(0, 2).as(kLivelock));
  CHECK(trace.violation.message == "spinner can repeat steps 2 to 3 for ever, with no progress");
  CHECK(replayed(spins, read_trace(write_trace(trace))) == "same");
  CHECK_THROWS_AS(trace_of(spins, on(spins).run(1).as(kDeadlock)), std::logic_error);
}

TEST_CASE("threads switch as seldom as they can, and between calls") {
  const InlineModel model([](Setup& setup) {
    const atomic<int> x("x");
    const atomic<int> y("y");
    const auto fenced = [] { fence(std::memory_order_seq_cst); };
    setup.thread("ping", [=] {
      call("Send", [&] { x.store(1), fenced(); });
      call("Receive", [&] { fenced(), require(y.load() == 0, "first"); });
    });
    setup.thread("pong", [=] { fenced(), fenced(), y.store(x.load()); });
  });
  const Counterexample scattered =
      on(model).run(1).run(0).run(1).run(0, 2).run(1, 2).run(0).as("first");
  CHECK(thread_order(trace_of(model, scattered)) == "00111100");
}

TEST_CASE("any real execution survives its file and replays, and is stale only if it must be") {
  int weak = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    const InlineModel model = random_model(seed);
    const Counterexample run = random_run(model, seed);
    if (refute(model.source(), run, MemoryModel::rc11)) continue;
    CAPTURE(seed);
    const Trace trace = trace_of(model, run, MemoryModel::rc11);
    const Trace read = read_trace(write_trace(trace));
    CHECK((read.steps == trace.steps && read.ends == trace.ends && read.objects == trace.objects));
    CHECK(write_trace(read) == write_trace(trace));
    CHECK(replayed(model, read) == "same");
    const bool interleaves =
        std::ranges::none_of(trace.steps,
                             [](const TraceStep& step) { return step.missed.has_value(); }) &&
        std::ranges::all_of(trace.objects,
                            [](auto& each) { return std::ranges::is_sorted(each.writes); });
    CHECK(interleaves == !refute(model.source(), run, MemoryModel::sc));
    weak += interleaves ? 0 : 1;
  }
  CHECK(weak >= 5);
}

TEST_CASE("ten thousand steps with a switch at each are built and replayed") {
  constexpr int kSteps = 10000;
  const InlineModel model([](Setup& setup) {
    const atomic<int> count("count");
    setup.threads("worker", 3, [=] {
      loop([&]() -> Next<> {
        require(count.fetch_add(1) + 1 < kSteps, "first");
        return again();
      });
    });
  });
  Schedule schedule(model.source());
  for (int step = 0; step < kSteps; ++step) schedule.run(step % 3);
  const Trace trace = trace_of(model, schedule.as("first"), MemoryModel::rc11);
  CHECK(trace.steps.size() == kSteps);
  CHECK(replayed(model, trace) == "same");
}

TEST_CASE("a trace keeps its scenario, but no absolute path") {
  const InlineModel model = crossed_locks();
  const Parameters params{{"z", -1}, {"a", true}, {"m", "word"}};
  const Trace trace = read_trace(
      write_trace(build_trace(model.source(), on(model).run(0).run(1).as(kDeadlock),
                              {"Why", "test", params, MemoryModel::rc11, "/somewhere/mine.cpp"})));
  CHECK(trace.scenario.description == "Why");
  CHECK(trace.scenario.params.entries() == params.entries());
  CHECK(trace.scenario.memory_model == MemoryModel::rc11);
  CHECK(trace.scenario.load == "mine.cpp");
  CHECK(trace.ends[0].wants == HeldLock{"b", false});
  CHECK(trace.ends[0].holders == std::vector<std::size_t>{1});
}

TEST_CASE("replay ignores lines, and names the first step that differs") {
  Trace trace = Wakeup{}.trace();
  for (TraceStep& step : trace.steps) step.at = {"elsewhere.cpp", 1};
  CHECK(replayed(Wakeup{}.model(), trace) == "same");
  CHECK(replayed(Wakeup{.store_order = std::memory_order_release}.model(), trace) == "same");
  CHECK(replayed(Wakeup{.suffix = "2"}.model(), trace) == Contains("no such thread"));
  CHECK(replayed(Wakeup{.value = 7}.model(), trace) == Contains("differs: the model writes 7 at"));
  CHECK(replayed(Wakeup{.fenced = true}.model(), trace) ==
        Contains("step 2 (waker: load flags: OK) differs: the model does fence"));
  CHECK(replayed(Wakeup{.store_order = std::memory_order_seq_cst}.model(), trace) ==
        Contains("step 4 (waiter: load ready: 0) differs: tso does not allow it"));
  CHECK(replayed(Wakeup{.always_posts = true}.model(), trace) ==
        "every step matches, but there is no lost-wakeup: every thread is done, may rest, or can "
        "get out of its wait");
  trace.steps[1].read = "BUSY";
  CHECK(replayed(Wakeup{}.model(), trace) == Contains("the model reads OK"));
}

TEST_CASE("a file that is no trace is refused, with the place and the cause") {
  const std::string good = write_trace(Wakeup{}.trace());
  const auto with = [&](const std::string& from, const std::string& to) {
    return complaint(replaced(good, from, to));
  };
  CHECK(complaint("") == "it is empty");
  CHECK(complaint("[]") == "a trace must be an object");
  CHECK(complaint(good.substr(0, 200)) == Contains("it is not JSON: parse error at line"));
  CHECK(complaint(std::string(100000, '[')) == Contains("nested"));
  std::string many_keys = R"("version": 1)";
  for (int key = 0; key < 10'000; ++key) many_keys += ",\"" + std::to_string(key) + "\":0";
  CHECK(with(R"("version": 1)", many_keys) == Contains("more than 10000 keys"));
  CHECK(complaint(R"({"model": "x"})") == Contains("This is a scenario"));
  CHECK(with("lockcheck-trace", "lockcheck-result") == Contains("This is a result"));
  CHECK(with(R"("version": 1)", R"("version": 2)") == Contains("needs a newer lockcheck"));
  CHECK(with(R"("version": 1)", R"("version": 1, "later": [1])") == "none");
  CHECK(with(R"("tso")", R"("alpha")") ==
        Contains("scenario.memory_model must be one of sc, tso, rc11"));
  CHECK(with(R"("step":2)", R"("step":3)") == "steps[1].step must be 2");
  CHECK(with(R"("waker")", R"("who")") == "steps[0].thread must be a name in final.threads");
  CHECK(with(R"("read":"OK")", R"("read":1)") == "steps[1].read must be a string");
  CHECK(with(R"("reads_from":0)", R"("reads_from":2)") == Contains("from 0 to 1"));
  CHECK(with(R"("reads_from":0)", R"("reads_from":1)") == Contains("writes the same object"));
  CHECK(with(R"("entered":1,)", "") == "steps[0] must have \"entered\"");
  CHECK(with(R"("name":"flags")", R"("name":"ready")") == "final.objects[1].name is there twice");
  CHECK(with(R"("name":"flags")", R"("name":"flags","write_order":[1])") == Contains("each step"));
}

TEST_CASE("a damaged file is refused, or else is safe to render and to replay") {
  const InlineModel model = Wakeup{}.model();
  const std::string good = write_trace(Wakeup{}.trace());
  int accepted = 0;
  for (std::size_t at = 0; at < good.size(); ++at) {
    const bool key = good.compare(at, 2, "\":") == 0;
    if (!key && std::isdigit(good[at]) == 0) continue;
    for (const char digit : std::string_view(key ? "0" : "0149")) {
      std::string damaged = good;
      damaged[key ? at - 1 : at] = digit;
      if (complaint(damaged) != "none") continue;
      const Trace trace = read_trace(damaged);
      CHECK_NOTHROW(render_text(trace) + render_html(trace) + render_perfetto(trace));
      CHECK_NOTHROW(replay_trace(model.source(), trace));
      ++accepted;
    }
  }
  CHECK(accepted > 50);
}

TEST_CASE("a replay tells where the model now waits, and passes a wait without starting again") {
  int starts = 0;
  const auto passing = [&starts](int waits, int wanted) {
    return InlineModel([=, &starts](Setup& setup) {
      const ghost<int> gate("gate", 0);
      setup.thread("walker", [=, &starts] {
        ++starts;
        for (int wait = 0; wait < waits; ++wait) {
          gate.wait_until([=](int now) { return now == wanted; });
        }
        require(false, "assertion", "it is through");
      });
    });
  };
  const auto starts_to_replay = [&](int waits) {
    const InlineModel model = passing(waits, 0);
    const Trace trace = trace_of(model, on(model).run(0, waits).as("assertion"));
    CHECK(replayed(passing(waits, 1), trace) == Contains("differs: the model waits"));
    starts = 0;
    CHECK(replayed(model, trace) == "same");
    return starts;
  };
  const int for_two = starts_to_replay(2);
  CHECK(starts_to_replay(20) == for_two);
}
