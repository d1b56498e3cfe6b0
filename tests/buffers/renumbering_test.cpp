// The eviction models' hints that buffers and pages are alike are right, whatever their options.
#include <doctest/doctest.h>

#include <algorithm>

#include "sources/cpp/cpp.h"
#include "verdict/decide.h"

namespace lockcheck {
namespace {

Decision searched(const ModelDefinition& model, const Parameters& given, bool renumbers) {
  SearchOptions options;
  options.reductions.renumbering = renumbers;
  options.for_tests.uses_before_renumbering = 0;
  return decide(*instantiate(model, given), Engine::states, options);
}

TEST_CASE("renumbering a pool's buffers and pages changes no verdict, and is never given up") {
  const std::vector<Parameters> cases = {
      {{"pages", 5}, {"partitions", 2}},
      {{"freelists", 2}, {"partitions", 2}, {"spare_entries", 0}, {"requests", 0}},
      {{"cold", true}, {"io", true}, {"pages", 3}},
      {{"drop", std::string("relation")}},
      {{"drop", std::string("relation")}, {"primitives", std::string("real")}, {"backends", 1}},
      {{"herd", true}},
      {{"victim", std::string("clock")}, {"partitions", 2}},
      {{"recheck_victim", false}},
  };
  for (const ModelDefinition* model : registered_models()) {
    if (!model->name.starts_with("eviction/")) continue;
    for (std::size_t at = 0; at < cases.size(); ++at) {
      CAPTURE(model->name);
      CAPTURE(at);
      const Decision plain = searched(*model, cases[at], false);
      const Decision renumbered = searched(*model, cases[at], true);
      CHECK(renumbered.verdict == plain.verdict);
      CHECK(renumbered.violations == plain.violations);
      CHECK(renumbered.coverage.reached == plain.coverage.reached);
      CHECK(renumbered.coverage.greatest == plain.coverage.greatest);
      CHECK(renumbered.attempts.size() == plain.attempts.size());
    }
  }
}

}  // namespace
}  // namespace lockcheck
