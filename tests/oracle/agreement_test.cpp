// Random programs. scripts/agree sets the variables that are read here.
#include "oracle/agreement.h"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <iostream>
#include <sstream>

namespace lockcheck::oracle {

void showValue(const RandomProgram& program, std::ostream& out) { out << text_of(program); }

namespace {

constexpr std::uint64_t kQuickCount = 8000;

std::uint64_t setting(const char* name, std::uint64_t fallback) {
  const char* given = std::getenv(name);
  return given == nullptr ? fallback : std::stoull(given);
}

struct Family {
  const char* name;
  RandomProgram (*make)(std::uint64_t seed);
  Agreement (*check)(const RandomProgram&, Census&);
  unsigned percent;                   // of the count
  std::vector<std::string> features;  // that some of its programs must have
};

// A seed is drawn whole, and its program is shrunk by its structure.
Census check_programs(const Family& family, const rc::Gen<std::uint64_t>& seeds, std::uint64_t seed,
                      int count) {
  const rc::Gen<RandomProgram> programs = rc::gen::shrink(
      rc::gen::map(rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, seeds)), family.make),
      [](const RandomProgram& each) { return rc::seq::fromContainer(simpler_programs(each)); });
  Census census;
  const auto property = [&] {
    const Agreement agreement = family.check(*programs, census);
    if (agreement.too_large) ++census["too large, and not counted"];
    RC_PRE(!agreement.too_large);
    if (!agreement.disagreement.empty()) RC_FAIL(agreement.disagreement);
  };
  rc::detail::TestParams params;
  params.seed = seed;
  params.maxSuccess = count;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  REQUIRE_FALSE_MESSAGE(result.is<rc::detail::FailureResult>(), message.str());
  REQUIRE_MESSAGE((count == 1 || result.is<rc::detail::SuccessResult>()), message.str());
  return census;
}

void check_family(const Family& family) {
  if (const std::uint64_t one = setting("LOCKCHECK_AGREE_PROGRAM", 0); one != 0) {
    std::cout << text_of(family.make(one));
    check_programs(family, rc::gen::just(one), 0, 1);
    return;
  }
  const std::uint64_t seed = setting("LOCKCHECK_AGREE_SEED", 1);
  const std::uint64_t asked = setting("LOCKCHECK_AGREE_COUNT", kQuickCount);
  const auto count = static_cast<int>((asked * family.percent + 99) / 100);
  Census census = check_programs(family, rc::gen::arbitrary<std::uint64_t>(), seed, count);

  std::cout << count << " " << family.name << " programs from seed " << seed
            << " give no disagreement\n";
  for (const auto& [feature, times] : census) std::cout << "  " << feature << ": " << times << "\n";
  if (asked < kQuickCount) return;
  for (const std::string& feature : family.features) {
    INFO(feature);
    CHECK(census[feature] >= count / 200);
  }
}

}  // namespace

TEST_CASE("both engines agree with the enumerator on small random programs") {
  check_family({"small",
                random_program,
                check_small,
                50,
                {"verified", "assertion", "data-race", "deadlock", "lost-wakeup", "livelock",
                 "idle-check", "with a cycle"}});
}

TEST_CASE("the processors agree with their axioms on random programs") {
  check_family({"reordering",
                reordering_program,
                check_on_processors,
                15,
                {"load buffering on arm", "load buffering on arm-llsc", "load buffering on power",
                 "a violation by load buffering", "an outcome that is ruled out", "a race on arm",
                 "a hang on power", "with a loop or a wait"}});
}

TEST_CASE("stale sets lose nothing that graphs finds in longer random programs") {
  check_family({"longer", longer_program, check_longer, 5, {"assertion", "lost-wakeup"}});
}

TEST_CASE("the engines agree with every interleaving of endless random programs") {
  check_family({"endless",
                endless_program,
                check_endless,
                5,
                {"verified", "livelock", "lost-wakeup", "idle-check"}});
}

TEST_CASE("the engines find each hang beside a worker in random programs") {
  std::vector<std::string> features = {"verified", "verified under tso by asking rc11",
                                       "verified under rc11 by asking sc",
                                       "a violation under rc11 by asking sc"};
  for (const char* model : {"sc", "tso", "rc11"}) {
    for (const char* shape :
         {"deadlock", "lost-wakeup", "livelock", "cycle of built-in locks",
          "cycle with a modelled lock", "lock that is never released", "deadlock with a spinner"}) {
      features.push_back(text(shape, " beside a worker, under ", model));
    }
  }
  for (const char* model : {"tso", "rc11"}) {
    features.push_back(text("hang beside a worker that sc does not have, under ", model));
  }
  check_family({"worker", worker_program, check_endless, 40, features});
}

}  // namespace lockcheck::oracle
