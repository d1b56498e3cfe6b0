#include "questions/barriers/barriers.h"

#include <fmt/core.h>

#include <algorithm>

#include "questions/barriers/weakened_source.h"
#include "support/names.h"

namespace lockcheck {
namespace {

std::vector<std::string> names_of(const CallSite& site) {
  std::vector<std::string> names(site.functions.begin(), site.functions.end());
  const std::string place = fmt::format("{}:{}", site.file, site.line);
  names.push_back(place);
  for (std::size_t at = place.find('/'); at != std::string::npos; at = place.find('/', at + 1)) {
    names.push_back(place.substr(at + 1));
  }
  return names;
}

// A model that is loaded gets lockcheck's own primitives and stand-ins as they are.
bool can_be_changed(const CallSite& site, const Model& model) {
  if (model.is_real_code) return !site.file.starts_with("harnesses/lib/");
  return model.file.empty() ||
         !(site.file.starts_with("models/") || site.file.starts_with("checker/api/"));
}

std::vector<CallSite> chosen(std::vector<CallSite> sites, const Model& model,
                             const std::vector<std::string>& only) {
  std::erase_if(sites, [&](const CallSite& site) {
    return weaker_forms(site).empty() || !can_be_changed(site, model);
  });
  if (only.empty()) return sites;
  std::vector<std::string> known;
  std::erase_if(sites, [&](const CallSite& site) {
    const std::vector<std::string> names = names_of(site);
    known.insert(known.end(), names.begin(), names.end());
    return std::ranges::find_first_of(names, only) == names.end();
  });
  for (const std::string& name : only) {
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError(
        fmt::format("no barrier is run in or at \"{}\"{}", name, suggestion(name, known)));
  }
  return sites;
}

// The scenario under one memory model.
struct Side {
  MemoryModel memory_model;
  std::unique_ptr<Source> model;
  HeldValues values{};
};

struct Trials {
  const Scenario& scenario;
  const SearchSettings& settings;
  const std::function<void(const std::string&)>& on_search;
  std::vector<Side> sides{};

  [[nodiscard]] bool interrupted() const {
    return settings.options.interrupted && settings.options.interrupted();
  }

  // Only `states` knows Arm and POWER.
  [[nodiscard]] SearchSettings settings_for(MemoryModel memory_model) const {
    SearchSettings own = settings;
    if (is_arm_or_power(memory_model)) own.engine = Engine::automatic;
    return own;
  }

  // Nothing if a store cannot stand for its exchange. `change` is the weakenings in words.
  [[nodiscard]] std::optional<Result> run_on(const Side& side,
                                             const std::vector<Weakening>& weakenings,
                                             const std::string& change) const {
    on_search(fmt::format("{} [{}]", change, name_of(side.memory_model)));
    Scenario changed = scenario;
    changed.description = "With " + change;
    // A trial that starts again with more values has only the time that is left.
    SearchSettings once = settings_for(side.memory_model);
    once.options = search_options(settings, side.memory_model);
    once.max_seconds.reset();
    once.finds_cause = false;  // it is the weakening
    // Values are kept by location, and a source that infers may have numbered those anew.
    for (HeldValues assumed = side.model->infers() ? HeldValues() : side.values;;) {
      WeakenedSource source(*side.model, weakenings, assumed);
      try {
        Result result = check(source, changed, side.memory_model, once);
        if (source.result_is_used()) return std::nullopt;
        if (result.trace) result.trace->weakened = sites_of(weakenings);
        if (result.verdict != Verdict::verified || source.assumed_enough()) return result;
      } catch (const ModelError&) {
        if (source.result_is_used()) return std::nullopt;
        throw;
      }
      assumed = source.held_values();
    }
  }

  [[nodiscard]] std::optional<Trial> run(const std::vector<Weakening>& weakenings,
                                         const std::string& change) const {
    std::optional<Trial> trial;
    std::optional<Result> last;
    for (const Side& side : sides) {
      if (last && stands_for(*last, side.memory_model)) continue;
      last = run_on(side, weakenings, change);
      if (!last) return std::nullopt;
      if (!trial) trial = Trial{weakenings.front().form, *last};
      if (last->status > trial->result.status) trial->result = *last;
      if (last->status == Status::unexpected) trial->fails_under.push_back(side.memory_model);
      // It can no longer be advised, and the time limit is for all of them.
      if (last->status == Status::incomplete && last->unconfirmed.empty()) break;
    }
    return trial;
  }

  // From the weakest form up, since a search that fails ends early. Nothing if a signal came first.
  [[nodiscard]] std::optional<SiteFinding> weaken(const CallSite& site) const {
    SiteFinding finding{site, {}, false};
    for (const Form form : weaker_forms(site)) {
      const auto settles = [&](const Trial* each) { return no_stronger(each->form, form); };
      if (std::ranges::any_of(finding.with_status(Status::as_expected), settles)) continue;
      if (form.store && finding.result_is_used) continue;
      if (interrupted()) return std::nullopt;
      auto trial = run({{site, form}},
                       fmt::format("{} at {}:{}", describe_form(site, form), site.file, site.line));
      if (trial && interrupted()) return std::nullopt;
      if (trial) {
        finding.trials.push_back(std::move(*trial));
      } else {
        finding.result_is_used = true;
        std::erase_if(finding.trials, [](const Trial& each) { return each.form.store; });
      }
    }
    return finding;
  }
};

}  // namespace

std::vector<const Trial*> SiteFinding::with_status(Status status) const {
  std::vector<const Trial*> found;
  for (const Trial& trial : trials) {
    if (trial.result.status == status) found.push_back(&trial);
  }
  return found;
}

Need SiteFinding::need() const {
  if (trials.front().result.status == Status::as_expected) return Need::spare;
  if (!with_status(Status::as_expected).empty()) return Need::weakened;
  return with_status(Status::incomplete).empty() ? Need::needed : Need::undecided;
}

std::vector<MemoryModel> SiteFinding::needed_under() const {
  std::vector<MemoryModel> all;
  for (const Trial& trial : trials) {
    for (const MemoryModel each : trial.fails_under) {
      if (std::ranges::count(all, each) == 0) all.push_back(each);
    }
  }
  return all;
}

const Trial* SiteFinding::telling_failure() const {
  std::vector<const Trial*> failed = with_status(Status::unexpected);
  if (const auto verified = with_status(Status::as_expected); !verified.empty()) {
    std::erase_if(failed, [&](const Trial* each) {
      return !no_stronger(each->form, verified.front()->form);
    });
  }
  return failed.empty() ? nullptr : failed.back();
}

Status BarrierStudy::status() const {
  const auto cut = [](const SiteFinding& site) {
    return !site.with_status(Status::incomplete).empty();
  };
  if (interrupted || std::ranges::any_of(sites, cut) ||
      (together && together->status == Status::incomplete)) {
    return Status::incomplete;
  }
  return as_written.status;
}

std::size_t BarrierStudy::weakened_sites() const {
  const auto can_be_weaker = [](const SiteFinding& site) {
    return !site.with_status(Status::as_expected).empty();
  };
  return static_cast<std::size_t>(std::ranges::count_if(sites, can_be_weaker));
}

BarrierStudy study_barriers(const Scenario& scenario, const std::vector<MemoryModel>& memory_models,
                            const SearchSettings& settings, const std::vector<std::string>& only,
                            const StudyListener& listener) {
  Scenario safe = scenario;
  safe.expect_everywhere(std::string(kVerified));
  std::vector<MemoryModel> wanted = memory_models;
  std::ranges::copy_if(kProcessors, std::back_inserter(wanted), [&](MemoryModel each) {
    return std::ranges::count(memory_models, each) == 0;
  });

  Trials trials{safe, settings, listener.before_search};
  BarrierStudy study;
  std::vector<CallSite> sites;
  std::optional<Result> last;
  for (const MemoryModel memory_model : wanted) {
    const bool is_asked = std::ranges::count(memory_models, memory_model) > 0;
    Side side{memory_model, instantiate(safe, memory_model, settings)};
    if (!last || !stands_for(*last, memory_model)) {
      WeakenedSource watched(*side.model, {});
      listener.before_search(fmt::format("as written [{}]", name_of(memory_model)));
      last = check(watched, safe, memory_model, trials.settings_for(memory_model));
      side.values = watched.held_values();
      if (trials.sides.empty() || (is_asked && last->status != Status::as_expected))
        study.as_written = *last;
      if (study.as_written.status != Status::as_expected) break;
      if (trials.sides.empty()) sites = chosen(watched.call_sites(), *scenario.model, only);
    }
    if (last->status == Status::unexpected) {
      study.fails_already.push_back(memory_model);
    } else {
      trials.sides.push_back(std::move(side));
    }
  }
  if (study.as_written.status != Status::as_expected) sites.clear();
  listener.on_as_written(study.as_written);

  std::vector<Weakening> all;
  for (const CallSite& site : sites) {
    std::optional<SiteFinding> finding = trials.weaken(site);
    if (!finding) study.unsettled.push_back(site);
    // A relaxed exchange whose result is used has no trial.
    if (!finding || finding->trials.empty()) continue;
    const std::vector<const Trial*> passed = finding->with_status(Status::as_expected);
    if (!passed.empty()) all.push_back({site, passed.front()->form});
    listener.on_settled(study.sites.emplace_back(std::move(*finding)));
  }
  study.interrupted = !study.unsettled.empty() || (!all.empty() && trials.interrupted());
  if (!all.empty() && !study.interrupted) {
    if (auto together = trials.run(all, "all the weakenings together"))
      study.together = std::move(together->result);
  }
  return study;
}

}  // namespace lockcheck
