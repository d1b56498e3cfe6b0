// Holds the enumerator and each engine to herd7 7.57's answers.
#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "enumerator/enumerator.h"
#include "enumerator/processor_enumerator.h"
#include "questions/exact_outcomes.h"
#include "questions/litmus.h"
#include "sources/litmus/test_source.h"

using namespace lockcheck;

namespace {

using States = std::set<std::string>;

struct Answer {
  std::string file;
  std::string text;
  MemoryModel model = MemoryModel::rc11;
  bool race = false;
  States states;
  std::string observation;
  std::uint64_t executions = 0;

  [[nodiscard]] std::string label() const { return file + " under " + std::string(name_of(model)); }
};

std::string contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// The project's own sample, and the whole corpus where it lies beside the project.
std::vector<Answer> read_answers(std::initializer_list<std::filesystem::path> folders) {
  std::vector<Answer> answers;
  for (const std::filesystem::path& folder : folders) {
    if (!std::filesystem::exists(folder)) continue;
    const auto expected = nlohmann::json::parse(contents(folder / "expected.json"));
    for (const auto& [file, by_model] : expected.items()) {
      for (std::size_t at = 0; at < kMemoryModelNames.size(); ++at) {
        const auto model = static_cast<MemoryModel>(at);
        const auto given = by_model.find(name_of(model));
        if (given == by_model.end()) continue;
        answers.push_back({folder / file, contents(folder / file), model, given->at("race"),
                           given->value("states", States{}), given->value("observation", ""),
                           given->value("executions", std::uint64_t{0})});
      }
    }
  }
  return answers;
}

const std::vector<Answer>& answers() {
  static const std::vector<Answer> all = read_answers({"tests/litmus/corpus", "../shared/litmus"});
  REQUIRE(all.size() > 100);
  return all;
}

States states_of(const LitmusReport& report) {
  return {report.states.begin(), report.states.end()};
}

LitmusReport run(const Answer& answer, Engine engine, bool reduce = true) {
  SearchOptions options;
  options.memory_model = answer.model;
  options.reduce = reduce;
  return run_litmus(answer.text, answer.file, engine, options);
}

LitmusReport enumerated(const Answer& answer, const oracle::Axioms& axioms) {
  litmus::TestSource source(litmus::read_test(answer.text, answer.file));
  const oracle::Behaviours found = oracle::enumerate(source, axioms).value();
  std::vector<Counterexample> violations;
  if (found.race) violations.emplace_back().kind = kDataRace;
  return {source.answer(found.outcomes, violations, ""), {}, {.executions = found.executions}};
}

void check_same(const LitmusReport& report, const Answer& answer) {
  CHECK(report.incomplete == "");
  CHECK(report.race == answer.race);
  if (answer.race) return;
  CHECK(states_of(report) == answer.states);
  CHECK(report.observation == answer.observation);
}

}  // namespace

TEST_CASE("the enumerator has herd7's states, races and number of executions") {
  for (const Answer& answer : answers()) {
    INFO(answer.label());
    const LitmusReport report = enumerated(answer, {.model = answer.model});
    check_same(report, answer);
    if (!answer.race) CHECK(report.stats.executions == answer.executions);
  }
}

TEST_CASE("the fence-order axiom takes one state from the test of that name") {
  const auto answer = std::ranges::find_if(answers(), [](const Answer& each) {
    return each.file.ends_with("fence-order.litmus") && each.model == MemoryModel::rc11;
  });
  REQUIRE(answer != answers().end());
  States fewer = answer->states;
  REQUIRE(fewer.erase("1:r0=1; 2:r0=1; 2:r1=0;") == 1);
  CHECK(states_of(enumerated(*answer, {.model = MemoryModel::rc11, .fence_order = true})) == fewer);
}

TEST_CASE("the search that goes past races has herd7's states where there is none") {
  for (const Answer& answer : answers()) {
    if (answer.race) continue;
    INFO(answer.label());
    litmus::TestSource source(litmus::read_test(answer.text, answer.file));
    SearchOptions options;
    options.memory_model = answer.model;
    const ExactOutcomes found = exact_outcomes(source, options);
    check_same({source.answer(found.outcomes, {}, found.incomplete, found.loop_was_cut), {}, {}},
               answer);
  }
}

TEST_CASE("graphs and auto have herd7's states and races") {
  for (const Answer& answer : answers()) {
    INFO(answer.label());
    check_same(run(answer, Engine::graphs), answer);
    check_same(run(answer, Engine::automatic), answer);
  }
}

TEST_CASE("graphs with no reduction explores herd7's number of executions") {
  for (const Answer& answer : answers()) {
    INFO(answer.label());
    const LitmusReport report = run(answer, Engine::graphs, false);
    check_same(report, answer);
    if (!answer.race) CHECK(report.stats.executions == answer.executions);
  }
}

TEST_CASE("states differs from herd7 only by the fence order and by weaker seq_cst accesses") {
  for (const Answer& answer : answers()) {
    for (const bool reduce : {true, false}) {
      INFO(answer.label(), ", reduce ", reduce);
      const LitmusReport report = run(answer, Engine::states, reduce);
      if (answer.model != MemoryModel::rc11 || answer.race) {
        check_same(report, answer);
        continue;
      }
      CHECK(report.incomplete == "");
      CHECK_FALSE(report.race);
      // A race that only the weaker reading has is decided again, by graphs.
      const oracle::Axioms axioms{.model = MemoryModel::rc11,
                                  .fence_order = report.engine == Engine::states,
                                  .weaken_seq_cst_accesses = report.engine == Engine::states};
      CHECK(states_of(report) == states_of(enumerated(answer, axioms)));
    }
  }
}

TEST_CASE("on Arm and POWER, the enumerator and the checker have herd7's states") {
  std::vector<Answer> all = read_answers({"tests/litmus/processors", "../shared/litmus-hardware"});
  std::erase_if(all, [](const Answer& each) { return !is_arm_or_power(each.model); });
  REQUIRE(all.size() > 100);
  for (const Answer& answer : all) {
    INFO(answer.label());
    litmus::TestSource source(litmus::read_test(answer.text, answer.file));
    const oracle::ProcessorBehaviours found =
        oracle::enumerate_on(answer.model, source, oracle::Dependencies::most).value();
    CHECK(found.race == answer.race);
    CHECK(states_of({source.answer(found.outcomes, {}, ""), {}, {}}) == answer.states);
    for (const bool reduce : {true, false}) {
      const LitmusReport report = run(answer, Engine::automatic, reduce);
      CHECK(report.incomplete == "");
      CHECK(report.race == answer.race);
      CHECK(states_of(report) == answer.states);
    }
  }
}
