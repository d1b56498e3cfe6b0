// The API's calls, loops, choices, properties and private state.
#include <fmt/core.h>

#include <algorithm>

#include "sources/cpp/runtime/running.h"

namespace lockcheck::core {
namespace {

// A search cannot be cut in the middle of one state's successors.
constexpr int kWidestChoice = 4096;

std::uint32_t declared(const std::vector<std::string>& names, Label label, const char* list) {
  const auto found = std::ranges::find(names, label.text);
  if (found == names.end()) {
    misuse([&] { return text("\"", label.text, "\" is not among the model's ", list); },
           label.site);
  }
  return static_cast<std::uint32_t>(found - names.begin());
}

const Layout& ambient_layout() {
  if (ambient().instance == nullptr) throw ModelError("a model's object is used outside its model");
  return ambient().instance->layout();
}

}  // namespace

// These two stay out of line, so that what a body captures is in its caller's stack, above here.
[[gnu::noinline]] void call(Label function, Callback<std::vector<std::string>()> arguments,
                            Callback<void(std::byte*)> body, std::span<std::byte> result) {
  running(function.site).call(__builtin_dwarf_cfa(), function, arguments, body, result);
  asm volatile("");  // no tail call, which would put the callee's frame in the compared range
}

[[gnu::noinline]] void loop(Site site, Callback<bool(std::byte*)> body,
                            std::span<std::byte> state) {
  running(site).loop(__builtin_dwarf_cfa(), site, body, state);
  asm volatile("");
}

int choose(int count, Label what) {
  ModelRun& run = running(what.site);
  if (count < 1 || count > kWidestChoice) {
    misuse([&] { return text("a choice is among 1 to ", kWidestChoice, " values, not ", count); },
           what.site);
  }
  if (count == 1) return 0;
  const Op op{.kind = OpKind::choose, .operand = static_cast<Value>(count)};
  return static_cast<int>(run.remember(run.perform(op, what)));
}

void idle(Site site) { running(site).perform({.kind = OpKind::idle}, {"idle", site}); }

void progress() { running().pending_effect().progress = true; }

void remark(Label text) { running(text.site).remark(text.text); }

void reached(Label path) {
  ModelRun& run = running(path.site);
  run.pending_effect().paths |= std::uint64_t{1}
                                << declared(run.instance().layout().paths, path, "paths");
}

void measure(Label name, std::int64_t value) {
  ModelRun& run = running(name.site);
  run.pending_effect().measurements.push_back(
      {declared(run.instance().layout().measures, name, "measures"), value});
}

void fail(Label kind, Callback<std::string()> message) {
  const Ambient now = ambient();
  if (now.instance != nullptr && !now.instance->declares_kind(kind.text)) {
    misuse([&] { return text("\"", kind.text, "\" is not among the model's properties"); },
           kind.site);
  }
  if (now.check == nullptr) running(kind.site).fail(kind, message);
  now.check->failures.push_back({kind.text, message(), position_of(kind.site)});
}

std::size_t declare_local(std::span<const std::byte> initial) {
  return setting_up().declare_local(initial);
}

void declare_identities(int threads) { setting_up().declare_identities(threads); }

void begin_slot(int place) { setting_up().begin_slot(place); }

void end_slot() { setting_up().end_slot(); }

void read_local(std::size_t offset, std::span<std::byte> value) {
  ModelRun& run = running();
  std::ranges::copy(run.locals().subspan(offset, value.size()), value.begin());
  run.remember(value);
}

void write_local(std::size_t offset, std::span<const std::byte> value) {
  std::ranges::copy(value, running().locals().subspan(offset).begin());
}

int self() {
  ModelRun& run = running();
  run.pending_effect().knows_who_it_is = true;
  return static_cast<int>(run.thread());
}

std::string lock_name(Lock lock) { return ambient_layout().locks.at(lock); }

std::string thread_name(int thread) {
  const std::vector<Thread>& threads = ambient_layout().threads;
  return std::cmp_less(thread, threads.size()) ? threads[static_cast<std::size_t>(thread)].name
                                               : text("thread ", thread);
}

void misuse(Callback<std::string()> problem, Site site) {
  if (ModelRun* run = ambient().run) run->misuse(problem, site);
  throw ModelError(fmt::format("{}:{}: {}", site.file_name(), site.line(), problem()));
}

}  // namespace lockcheck::core
