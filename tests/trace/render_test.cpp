// The text and Perfetto forms. tests/page has the HTML.
#include "reports/trace/render.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <nlohmann/json.hpp>
#include <sstream>

#include "examples.h"
#include "reports/trace/summary.h"
#include "support/shell.h"
#include "traces/json.h"
#include "traces/replay.h"
#include "traces/words.h"

using namespace lockcheck;
using namespace lockcheck::testing;

namespace {

const std::string kAwkward = "</script><!-- ]]> # \"'\\ \n\x1b[2J \xC3\xA9 \xFF {data}";

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

// Returns how many lines there are.
int expect_plain_page(const std::string& text) {
  int count = 0;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line); ++count) {
    CAPTURE(line);
    CHECK(line.size() <= 72);
    CHECK(std::ranges::all_of(line, [](char each) { return each >= ' ' && each <= '~'; }));
  }
  return count;
}

}  // namespace

TEST_CASE("a short trace is shown whole, between its story and its command") {
  CHECK(render_text(Wakeup{.value = 1}.trace(),
                    {.rerun = {"lockcheck", "replay", "my trace.json"}}) ==
        R"(lost-wakeup (test, tso): waiter sleeps on sem, and nobody is left to
wake it. At step 4, waiter reads ready as 0, which is stale: waker's
write of 1 (step 1) is still in its store buffer. At step 2, waker reads
flags as OK, but waiter then sets WAITERS (step 3).

step   waker             waiter
     | Announce()
   1 |  store ready = 1
   2 |  load flags: OK
     |                 | Wait()
   3 |                 |  fetch_or flags: +WAITERS
   4 |                 |  load ready: 0 (STALE: misses step 1)
     |                 |  (WAITS)

waiter sleeps on sem, in Wait().
waker has ended.
To rerun:
  lockcheck replay 'my trace.json'
)");
}

TEST_CASE("a spin is shown once, unless every step is asked for") {
  const InlineModel model = spinner();
  const Trace trace = trace_of(model, on(model).run(0, 200).choose(1, 1).run(1).run(0).as("first"));
  const std::string text = render_text(trace);
  CHECK(has(text, "compare_exchange flag fails: it is 0, not 1"));
  CHECK(has(text, "(steps 1-2 again, 99 times)"));
  CHECK(expect_plain_page(text) < 20);
  CHECK(expect_plain_page(render_text(trace, {.every_step = true})) > 300);
}

TEST_CASE("a long trace is folded to a page that keeps the steps that matter") {
  const InlineModel model([](Setup& setup) {
    const atomic<bool> busy("busy");
    const table<atomic<int>> counts(2,
                                    [](int index) { return atomic<int>(text("count ", index)); });
    const auto work = [counts](int own) {
      for (int turn = 0; turn < 100; ++turn) call("Work", turn, [&] { counts[own].fetch_add(1); });
    };
    setup.thread("checker", [=] {
      call("Test", [&] { busy.load(); });
      work(0);
      require(!busy.exchange(true), "first", "two are at work");
    });
    setup.thread("intruder", [=] { work(1), call("Intrude", [&] { busy.store(true); }); });
  });
  const std::string text =
      render_text(trace_of(model, on(model).run(0).finish(1).finish(0).as("first")));
  CHECK(expect_plain_page(text) <= 40);
  for (const char* part :
       {"Test()", "load busy: false", "store busy = true", "Folded from 203 steps"}) {
    CHECK_MESSAGE(has(text, part), part);
  }
}

TEST_CASE("a lost update is told, and a word of flags shows what changes") {
  const InlineModel model([](Setup& setup) {
    const atomic<int> state("state", 0, [](int word) {
      return text("pins ", word / 2, word % 2 != 0 ? "|LOCKED" : "", "|VALID");
    });
    setup.thread("locker", [=] { state.store(state.fetch_or(1)); });
    setup.thread("pinner", [=] { state.fetch_add(2); });
    setup.at_end([=] { require(state.peek() == 2, "first", "a pin is lost"); });
  });
  const std::string text = render_text(trace_of(model, on(model).run(0).run(1).run(0).as("first")));
  CHECK(has(text, "At step 1, locker reads state"));
  CHECK(has(text, "step 3 overwrites"));
  CHECK(has(text, "fetch_add state: pins 0 -> 1\n"));
}

TEST_CASE("flags and fields are those that the model gives, whatever their text") {
  const InlineModel model([](Setup& setup) {
    const atomic<int> state("state", 0, [](int word) {
      return BitFields().field("pins", word / 2, "*").flag("A|B C", word % 2 != 0).flag("VALID");
    });
    setup.thread("locker", [=] { state.store(state.load()); });
    setup.thread("pinner", [=] { state.fetch_or(1), state.fetch_add(2); });
    setup.at_end([=] { require(state.peek() == 3, "first", "a pin is lost"); });
  });
  const Trace made = trace_of(model, on(model).run(0).finish(1).run(0).as("first"));
  const Trace read = read_trace(write_trace(made));
  CHECK(read.objects == made.objects);
  CHECK(read.step(3).written == "pins*1|A|B C|VALID");
  CHECK(trace::describe_briefly(read, read.step(2)) == "fetch_or state: +A|B C");
  CHECK(trace::describe_briefly(read, read.step(3)) == "fetch_add state: pins*0 -> 1");
  CHECK(has(trace::summary(read), "pinner then sets A|B C (step 2)"));
}

TEST_CASE("a file without parts has them from its text, and one with parts never does") {
  const Trace made = Wakeup{}.trace();
  nlohmann::ordered_json file = trace_to_json(made);
  file.erase("parts");
  const Trace migrated = read_trace(file.dump());
  CHECK(migrated.objects == made.objects);
  CHECK(has(render_text(migrated), "fetch_or flags: +WAITERS"));

  file["parts"] = nlohmann::ordered_json::array();
  CHECK(has(render_text(read_trace(file.dump())), "fetch_or flags: OK -> OK|WAITERS"));
}

TEST_CASE("an awkward name stays text") {
  const Wakeup awkward{.suffix = kAwkward + std::string(100, 'x')};
  const Trace trace = read_trace(write_trace(awkward.trace()));
  CHECK(!replay_trace(awkward.model().source(), trace));
  expect_plain_page(render_text(trace));
  CHECK(has(render_text(Wakeup{.suffix = "\n\xC3\xA9"}.trace()), "waker\\n\\u00e9 has ended."));
  CHECK(!has(render_html(trace, {.rerun = {kAwkward}}), "</script><!--"));
  CHECK(nlohmann::json::parse(render_perfetto(trace))["traceEvents"][1]["args"]["name"] ==
        trace.threads[0]);
}

TEST_CASE("a shell gives back each quoted word") {
  for (const std::string& word : {kAwkward, std::string("it's $HOME `a` * ~ !"), std::string()}) {
    const std::string command = "printf '[%s]' " + shell_word(word);
    // NOLINTNEXTLINE(cert-env33-c): what a shell does with it is the point.
    const std::unique_ptr<FILE, int (*)(FILE*)> shell(
        popen(("bash <<'END'\n" + command + "\nEND").c_str(), "r"), pclose);
    std::string printed(200, '\0');
    printed.resize(std::fread(printed.data(), 1, printed.size(), shell.get()));
    CHECK(printed == "[" + word + "]");
  }
}

TEST_CASE("Perfetto's slices nest, and its arrows and holds have two ends") {
  const InlineModel locks = crossed_locks();
  const InlineModel spins = spinner();
  std::map<std::string, int> phases;
  for (const Trace& trace :
       {Wakeup{}.trace(), trace_of(locks, on(locks).run(0).run(1).as(kDeadlock)),
        trace_of(spins, on(spins).choose(1, 1).run(1).run(0).as("first"))}) {
    std::map<int, std::vector<std::string>> calls;
    std::map<int, int> busy_until;
    std::map<int, std::string> open;
    const nlohmann::json exported = nlohmann::json::parse(render_perfetto(trace));
    for (const nlohmann::json& event : exported["traceEvents"]) {
      const std::string phase = event["ph"];
      const std::string name = event["name"];
      ++phases[phase];
      if (phase == "B") calls[event["tid"]].push_back(name);
      if (phase == "E") {
        REQUIRE(!calls[event["tid"]].empty());
        CHECK(calls[event["tid"]].back() == name);
        calls[event["tid"]].pop_back();
      }
      if (has("BEX", phase)) {
        const int start = event["ts"];
        CHECK(std::exchange(busy_until[event["tid"]], start + event.value("dur", 0)) <= start);
      }
      if (has("sb", phase)) CHECK(open.emplace(event["id"], name).second);
      if (has("fe", phase)) {
        CHECK(open[event["id"]] == name);
        open.erase(event["id"].get<int>());
      }
    }
    CHECK(open.empty());
    for (const auto& [thread, left] : calls) CHECK(left.empty());
  }
  CHECK(phases["s"] == 2);
  CHECK(phases["b"] == 3);
}
