// The models that are linked in or loaded.
#include "sources/cpp/runtime/registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <set>
#include <utility>

#include "lockcheck/model.h"
#include "program/counterexample.h"
#include "program/source.h"
#include "support/embedded.h"

namespace lockcheck {
namespace {

// A definition is built on first use, where an error in it can be reported.
struct Registry {
  std::mutex mutex;
  std::deque<std::pair<ModelDefinition (*)(), Site>> pending;
  std::deque<ModelDefinition> defined;
  std::set<const ModelDefinition*> shipped;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

Registration::Registration(ModelDefinition (*define)(), Site site) noexcept {
  const std::scoped_lock lock(registry().mutex);
  registry().pending.emplace_back(define, site);
}

std::vector<const ModelDefinition*> registered_models() {
  auto& [mutex, pending, defined, shipped] = registry();
  const std::scoped_lock lock(mutex);
  while (!pending.empty()) {
    const auto [define, site] = pending.front();
    pending.pop_front();
    ModelDefinition model = define();
    if (std::ranges::count(defined, model.name, &ModelDefinition::name) > 0) {
      throw ModelError(fmt::format("two models are named \"{}\"", model.name));
    }
    defined.push_back(std::move(model));
    if (built_in_text(site.file_name())) shipped.insert(&defined.back());
  }
  std::vector<const ModelDefinition*> models;
  models.reserve(defined.size());
  for (const ModelDefinition& model : defined) models.push_back(&model);
  std::ranges::sort(models, {}, &ModelDefinition::name);
  return models;
}

std::vector<ModelDefinition> models_registered_by(const std::function<void()>& load) {
  registered_models();  // so that none from before is pending
  load();
  std::unique_lock lock(registry().mutex);
  const auto pending = std::exchange(registry().pending, {});
  lock.unlock();
  std::vector<ModelDefinition> models;
  models.reserve(pending.size());
  for (const auto& [define, site] : pending) models.push_back(define());
  return models;
}

bool is_shipped(const ModelDefinition& model) {
  const std::scoped_lock lock(registry().mutex);
  return registry().shipped.contains(&model);
}

void register_model(ModelDefinition model) {
  const std::scoped_lock lock(registry().mutex);
  registry().defined.push_back(std::move(model));
}

const std::vector<Term>& built_in_properties() {
  static const std::vector<Term> properties = {
      {"assertion", "a require() of this kind fails, or a thread misuses a lock"},
      {std::string(kDataRace), "plain accesses race, or one is made without its lock"},
      {std::string(kDeadlock), "threads wait for each other's locks"},
      {std::string(kLostWakeup), "a thread sleeps, and nobody is left to wake it"},
      {std::string(kLivelock), "threads run for ever, fairly, with no progress"},
  };
  return properties;
}

}  // namespace lockcheck
