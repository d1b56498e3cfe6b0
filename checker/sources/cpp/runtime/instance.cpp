#include "sources/cpp/runtime/instance.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "sources/cpp/cpp.h"
#include "sources/cpp/runtime/ambient.h"
#include "sources/cpp/runtime/model_run.h"
#include "sources/cpp/runtime/registry.h"
#include "sources/cpp/runtime/series.h"

namespace lockcheck {
namespace {

static_assert(std::endian::native == std::endian::little, "narrow values fill a word's low bytes");

template <class Items, class NameOf>
void expect_distinct(const Items& items, std::string_view what, NameOf name_of) {
  std::set<std::string_view> seen;
  for (const auto& item : items) {
    const std::string& name = std::invoke(name_of, item);
    if (!seen.insert(name).second) {
      throw ModelError(
          fmt::format("two {} are named \"{}\"; if the model makes only one, a library that it "
                      "uses makes the other",
                      what, name));
    }
  }
}

// Whatever else the model's own code throws is a fault in the model.
template <class Code>
void run_model_code(std::string_view what, const Code& code) {
  try {
    code();
  } catch (const ModelError&) {
    throw;
  } catch (const ParameterError&) {
    throw;
  } catch (const std::exception& error) {
    throw ModelError(fmt::format("{} threw an exception: {}", what, error.what()));
  } catch (...) {
    throw ModelError(fmt::format("{} threw an exception", what));
  }
}

}  // namespace

Ambient& ambient() {
  thread_local Ambient current;
  asm volatile("");  // or the compiler would find this function const, and reuse its result
  return current;
}

std::unique_ptr<Source> instantiate(const ModelDefinition& definition, const Parameters& given) {
  return std::make_unique<Instance>(definition, given);
}

ModelRef cpp::model_of(const ModelDefinition& definition) {
  const auto instantiate = [&definition](const Parameters& given, const Target&) {
    auto instance = std::make_unique<Instance>(definition, given);
    // The tests load each shipped model, and so watch it.
    if (!instance->watched() && !is_shipped(definition)) {
      instance->assume(
          "the model keeps no changing state in statics or on the heap, which is checked exactly "
          "only with --load");
    }
    return instance;
  };
  return std::make_shared<const Model>(Model{definition.name, definition.summary,
                                             definition.parameters, definition.properties,
                                             definition.paths, definition.measures, instantiate});
}

Instance::Instance(const ModelDefinition& definition, const Parameters& given)
    : definition_(definition), parameters_(resolve_parameters(definition.parameters, given)) {
  for (const Term& path : definition.paths) layout_.paths.push_back(path.name);
  for (const Term& measure : definition.measures) layout_.measures.push_back(measure.name);
  // On a stack of its own, so that a thread which kept a reference into it cannot go unnoticed.
  {
    const AmbientScope scope({.instance = this, .setting_up = true});
    setup_fiber_.start(run_setup, this);
    setup_fiber_.resume();
  }
  if (setup_error_) std::rethrow_exception(setup_error_);
  setup_fiber_.unmap_stack();
  freed_by_setup_.seal();
  finish_setup();
  if (watched()) setup_memory_.seal(*code_);
}

void Instance::run_setup(void* self) {
  auto& instance = *static_cast<Instance*>(self);
  try {
    run_model_code("the model's set-up", [&] { instance.definition_.setup(instance); });
  } catch (...) {
    instance.setup_error_ = std::current_exception();
  }
  for (;;) instance.setup_fiber_.suspend();
}

void Instance::watch_writes(LoadedCode& code) {
  code_ = &code;
  ambient().watched = true;
}

std::vector<std::string> Instance::assumed_by_runs() const {
  std::vector<std::string> assumes;
  if (watched() && code_->has_unchecked_static) {
    assumes.emplace_back(
        "a static that is filled in at its first use, or that owns heap memory, is the same in "
        "every "
        "run and every scenario");
  }
  if (watched() && !code_->unknown_calls.empty()) {
    assumes.push_back(fmt::format("these keep no state, and give the same in every run: {}",
                                  fmt::join(code_->unknown_calls, ", ")));
  }
  return assumes;
}

Instance::~Instance() = default;

void Instance::finish_setup() {
  const std::size_t threads = layout_.threads.size();
  if (threads == 0 || threads > kMaxThreads) {
    throw ModelError(fmt::format("a model has 1 to {} threads, not {}", kMaxThreads, threads));
  }
  if (layout_.paths.size() > kMaxPaths) {
    throw ModelError(fmt::format("a model declares at most {} paths", kMaxPaths));
  }
  for (const int count : identity_counts_) {
    if (std::cmp_equal(count, threads)) continue;
    throw ModelError(
        fmt::format("a per_thread has {} slots, but the model has {} threads", count, threads));
  }
  if (!identity_counts_.empty()) tell_threads_apart();
  // A trace names them, and must replay.
  expect_distinct(layout_.threads, "threads", &Thread::name);
  expect_distinct(layout_.locations, "shared objects", &Location::name);
  expect_distinct(layout_.locks, "locks", std::identity{});
  add_renumberings(series_, renumberings_, layout_);
}

void Instance::tell_threads_apart() {
  owned_.resize(layout_.threads.size());
  const std::size_t fields = owned_.front().size();
  const bool alike =
      std::ranges::all_of(owned_, [&](const auto& owned) { return owned.size() == fields; });
  layout_.per_thread.resize(alike ? fields : 0);
  for (ThreadId id = 0; id < layout_.threads.size(); ++id) {
    Thread& thread = layout_.threads[id];
    thread.role = std::exchange(thread.body, id);
    for (std::size_t field = 0; field < layout_.per_thread.size(); ++field) {
      layout_.per_thread[field].push_back(owned_[id][field]);
    }
  }
}

std::unique_ptr<ThreadRun> Instance::start(ThreadId thread) {
  auto run = std::make_unique<ModelRun>(*this, thread);
  run->advance(0);
  return run;
}

std::vector<Failure> Instance::check(Moment moment, std::span<const Value> values) {
  CheckInProgress progress{values, {}, __builtin_frame_address(0)};
  const AmbientScope scope({.instance = this, .watched = watched(), .check = &progress});
  for (const auto& each : moment == Moment::idle ? idle_checks_ : end_checks_) {
    run_model_code("a check", each);
  }
  ambient().watched = false;
  if (setup_memory_has_changed()) progress.problem = kChangesWhatIsShared;
  if (progress.problem != nullptr)
    throw ModelError(fmt::format("an idle or end check {}", progress.problem));
  return std::move(progress.failures);
}

void Instance::when_idle(std::function<void()> check) {
  idle_checks_.push_back(std::move(check));
  layout_.has_idle_check = true;
}

void Instance::at_end(std::function<void()> check) {
  end_checks_.push_back(std::move(check));
  layout_.has_end_check = true;
}

void Instance::assume(std::string assumption) {
  if (std::ranges::count(layout_.assumes, assumption) > 0) return;
  layout_.assumes.push_back(std::move(assumption));
}

void Instance::assume_under_weak_memory(std::string assumption) {
  if (std::ranges::count(layout_.assumes_if_weak, assumption) > 0) return;
  layout_.assumes_if_weak.push_back(std::move(assumption));
}

void Instance::allow_renumbering(const std::vector<Series>& series,
                                 const std::vector<Renumbering>& renumberings) {
  series_.insert(series_.end(), series.begin(), series.end());
  renumberings_.insert(renumberings_.end(), renumberings.begin(), renumberings.end());
}

void Instance::keep(std::shared_ptr<const void> object) { objects_.push_back(std::move(object)); }

void Instance::add_threads(std::vector<std::string> names, std::function<void()> body) {
  const auto first = static_cast<std::uint32_t>(layout_.threads.size());
  for (std::string& name : names) {
    layout_.threads.push_back({std::move(name), first});
    bodies_.push_back(body);
  }
}

LocationId Instance::declare_cell(core::CellSpec spec) {
  Location location{std::move(spec.name),
                    Storage::atomic,
                    static_cast<std::uint8_t>(std::bit_ceil(spec.width)),
                    spec.initial,
                    {}};
  location.identity_bytes = spec.identity_bytes;
  if (spec.kind == core::CellKind::ghost) location.storage = Storage::ghost;
  if (spec.kind == core::CellKind::semaphore) location.storage = Storage::sync;
  if (spec.kind == core::CellKind::plain) {
    const bool trusted = spec.guard && locks_[*spec.guard].kind != core::LockKind::modelled;
    location.storage = trusted ? Storage::guarded : Storage::plain;
  }
  if (spec.kind == core::CellKind::atomic && spec.guard &&
      locks_[*spec.guard].kind == core::LockKind::modelled) {
    assume(fmt::format(
        "{} keeps the writers of a variable that is read unlocked apart, which is not checked",
        layout_.locks[*spec.guard]));
  }
  if (spec.show) {
    location.show = [this, show = std::move(spec.show)](Value value) {
      const AmbientScope scope({.instance = this});
      return show(value);
    };
    location.parts = [show = location.show](Value value) {
      return parts_by_convention(show(value));
    };
  }
  if (spec.fields) {
    location.parts = [this, fields = std::move(spec.fields)](Value value) {
      const AmbientScope scope({.instance = this});
      ValueParts parts;
      for (const auto& [name, number, text] : fields(value)) parts.push_back({name, number, text});
      return parts;
    };
  }
  layout_.locations.push_back(std::move(location));
  guards_.push_back(spec.guard);
  return static_cast<LocationId>(guards_.size() - 1);
}

LockId Instance::declare_lock(std::string name, core::LockKind kind) {
  LockInfo& info = locks_.emplace_back(LockInfo{kind, 0});
  if (kind != core::LockKind::modelled) {
    info.location = static_cast<LocationId>(layout_.locations.size());
    layout_.locations.push_back({.name = name,
                                 .storage = Storage::sync,
                                 .width = 1,
                                 .show = show_lock_word,
                                 .lock = static_cast<LockId>(layout_.locks.size())});
    guards_.emplace_back();
  }
  layout_.locks.push_back(std::move(name));
  return static_cast<LockId>(locks_.size() - 1);
}

std::size_t Instance::declare_local(std::span<const std::byte> initial) {
  const std::size_t offset = initial_locals_.size();
  initial_locals_.insert(initial_locals_.end(), initial.begin(), initial.end());
  return offset;
}

void Instance::declare_identities(int threads) { identity_counts_.push_back(threads); }

void Instance::begin_slot(int place) { open_slots_.emplace_back(place, layout_.locations.size()); }

void Instance::end_slot() {
  const auto [place, first] = open_slots_.back();
  open_slots_.pop_back();
  if (!open_slots_.empty()) return;  // the outer slot owns these
  owned_.resize(std::max(owned_.size(), static_cast<std::size_t>(place) + 1));
  for (std::size_t location = first; location < layout_.locations.size(); ++location) {
    owned_[static_cast<std::size_t>(place)].push_back(static_cast<LocationId>(location));
  }
}

bool Instance::declares_kind(std::string_view kind) const {
  return std::ranges::count(definition_.properties, kind, &Term::name) > 0 ||
         std::ranges::count(built_in_properties(), kind, &Term::name) > 0;
}

}  // namespace lockcheck
