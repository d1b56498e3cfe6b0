// Which of a model's fences and orders a scenario needs, and how weak each could be.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "questions/barriers/call_site.h"
#include "questions/check.h"

namespace lockcheck {

// One call site in a weaker form and the rest as written, under each memory model of the study.
struct Trial {
  Form form;
  Result result;  // the first that failed; or else one that was cut; or else the first
  std::vector<MemoryModel> fails_under{};
};

enum class Need : std::uint8_t {
  needed,     // every weaker form fails
  weakened,   // some weaker forms fail, and some verify
  spare,      // the weakest form of all verifies
  undecided,  // none verifies, but a search was cut
};

struct SiteFinding {
  CallSite site;
  std::vector<Trial> trials;    // none for a form that is stronger than one that verifies
  bool result_is_used = false;  // it is an exchange, and no store can stand for it

  [[nodiscard]] Need need() const;
  [[nodiscard]] std::vector<const Trial*> with_status(Status status) const;

  // Those under which some weaker form fails.
  [[nodiscard]] std::vector<MemoryModel> needed_under() const;

  // The failure that shows why it can be no weaker. Null if no form failed.
  [[nodiscard]] const Trial* telling_failure() const;
};

struct BarrierStudy {
  Result as_written;               // unless it verifies, nothing else is tried
  std::vector<SiteFinding> sites;  // by position

  // Every site in the first of its weakest forms. None if no site has one, or if together they
  // make a thread use the result of an exchange that became a store.
  std::optional<Result> together;

  // A signal ends the study. It then has no `together`, and these sites have no finding.
  bool interrupted = false;
  std::vector<CallSite> unsettled{};

  // Processors on which it fails as written, and of which nothing else is said.
  std::vector<MemoryModel> fails_already{};

  [[nodiscard]] Status status() const;
  [[nodiscard]] std::size_t weakened_sites() const;
};

// Each is called as the study goes. The last two may add to the results that they are given.
struct StudyListener {
  std::function<void(const std::string&)> before_search;
  std::function<void(Result&)> on_as_written;
  std::function<void(SiteFinding&)> on_settled;
};

// If `only` is not empty, a site is tried if one of them is its function or its "file:line", or the
// end of that. Each weakening must verify under `memory_models`, and on every processor. Throws
// InputError, ModelError.
BarrierStudy study_barriers(const Scenario& scenario, const std::vector<MemoryModel>& memory_models,
                            const SearchSettings& settings, const std::vector<std::string>& only,
                            const StudyListener& listener);

}  // namespace lockcheck
