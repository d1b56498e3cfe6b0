// Relacy schedules the threads, picks what each load reads, and finds races and hangs. Locks and
// semaphores are its atomics, with a thread parked while it waits.
#include "relacy/side/adapter.h"

#include <algorithm>
#include <array>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <vector>

// After the standard headers, and without relacy.hpp, which redefines new, delete and assert.
// clang-format off
#include <relacy/base.hpp>
#include <relacy/context.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/atomic.hpp>
#include <relacy/atomic_fence.hpp>
#include <relacy/backoff.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/event.hpp>
#include <relacy/stdlib/semaphore.hpp>
#include <relacy/test_suite.hpp>
#include <relacy/var.hpp>
// clang-format on

namespace lockcheck {
namespace {

using core::Cell;
using core::Word;

constexpr int kThreads = 4;  // Relacy fixes this when it is compiled
constexpr Word kExclusive = ~Word{0};

rl::debug_info place(Site site = Site::current()) {
  return {site.function_name(), site.file_name(), site.line()};
}

rl::memory_order order_of(std::memory_order order) {
  if (order == std::memory_order_relaxed) return rl::mo_relaxed;
  if (order == std::memory_order_release) return rl::mo_release;
  if (order == std::memory_order_acq_rel) return rl::mo_acq_rel;
  return order == std::memory_order_seq_cst ? rl::mo_seq_cst : rl::mo_acquire;
}

struct ThreadState {
  bool done = false;
  bool idle = false;
  bool resting = false;
  std::optional<Cell> parked_on;
  std::vector<std::byte> locals;
  std::vector<std::array<int, 2>> holds;  // by lock and mode
};

struct Run;

// Relacy owns whatever is allocated during a run, so all of this is allocated before the first.
struct Model final : Setup {
  [[nodiscard]] const Parameters& params() const override { return parameters; }
  void when_idle(std::function<void()> check) override { idle_checks.push_back(std::move(check)); }
  void at_end(std::function<void()> check) override { end_checks.push_back(std::move(check)); }
  void assume(std::string /*assumption*/) override {}
  void keep(std::shared_ptr<const void> object) override { objects.push_back(std::move(object)); }
  void add_threads(std::vector<std::string> names, std::function<void()> body) override {
    bodies.insert(bodies.end(), names.size(), body);
  }

  void note(std::string_view kind) {
    if (std::ranges::count(failures, kind) == 0) failures.push_back(kind);
  }

  // Runs the checks that are due. False if some thread is at work or stuck.
  bool check() {
    const auto ended = [](const ThreadState& each) {
      return each.done || (each.parked_on && each.resting);
    };
    if (!std::ranges::all_of(threads, [&](const auto& each) { return each.idle || ended(each); })) {
      return false;
    }
    checking = true;
    for (const auto& each : idle_checks) each();
    if (std::ranges::all_of(threads, ended)) {
      for (const auto& each : end_checks) each();
    }
    checking = false;
    return true;
  }

  Parameters parameters;
  std::vector<std::shared_ptr<const void>> objects;
  std::vector<std::function<void()>> bodies;
  std::vector<std::function<void()>> idle_checks;
  std::vector<std::function<void()>> end_checks;
  std::vector<core::CellSpec> cells;
  std::vector<Cell> lock_words;
  std::vector<core::LockKind> lock_kinds;
  std::vector<std::byte> first_locals;

  Run* run = nullptr;
  std::vector<Word> last;  // by cell
  std::vector<ThreadState> threads;
  std::vector<std::string_view> failures;
  bool checking = false;
  bool progressed = false;
};

// Relacy makes its test object itself, and passes it nothing.
Model* model = nullptr;

ThreadState& me() { return model->threads[static_cast<std::size_t>(core::self())]; }

struct Run : rl::test_suite<Run, kThreads> {
  struct Memory {
    rl::atomic<Word> atomic;
    rl::var<Word> plain;
  };

  void before() {
    model->run = this;
    model->progressed = false;
    for (Cell cell = 0; cell < memory.size(); ++cell) {
      model->last[cell] = model->cells[cell].initial;
      memory[cell].atomic.store(model->last[cell], rl::mo_relaxed, place());
      memory[cell].plain(place()) = model->last[cell];
    }
    for (ThreadState& thread : model->threads) {
      thread.done = thread.idle = thread.resting = false;
      thread.parked_on.reset();
      std::ranges::copy(model->first_locals, thread.locals.begin());
      std::ranges::fill(thread.holds, std::array{0, 0});
    }
  }

  static void thread(unsigned index) {
    if (index >= model->bodies.size()) return;
    model->bodies[index]();
    me().done = true;
    model->check();
  }

  std::vector<Memory> memory{model->cells.size()};
};

rl::atomic<Word>& atomic_of(Cell cell) { return model->run->memory[cell].atomic; }

void wrote(Cell cell, Word value) {
  model->last[cell] = value;
  for (rl::thread_id_t index = 0; std::cmp_less(index, model->threads.size()); ++index) {
    std::optional<Cell>& parked_on = model->threads[static_cast<std::size_t>(index)].parked_on;
    if (parked_on != cell) continue;
    parked_on.reset();
    rl::ctx().unpark_thread(index, false, place());
  }
}

void park_until(Cell cell, core::Callback<bool(Word)> accept) {
  while (!accept(model->last[cell])) {
    me().parked_on = cell;
    model->check();
    rl::ctx().park_current_thread(false, false, false, place());
  }
}

bool available(Word word, LockMode mode) {
  return mode == LockMode::exclusive ? word == 0 : word != kExclusive;
}

Word taken(Word word, LockMode mode) { return mode == LockMode::exclusive ? kExclusive : word + 1; }

int& holds(core::Lock lock, LockMode mode) {
  return me().holds[lock].at(static_cast<std::size_t>(mode));
}

std::string_view kind_of(rl::test_result_e result) {
  if (result == rl::test_result_data_race) return "data-race";
  if (result == rl::test_result_deadlock) return model->check() ? "" : "hang";
  if (result == rl::test_result_livelock) return model->progressed ? "" : "livelock";
  if (result == rl::test_result_success || result == rl::test_result_user_assert_failed) return "";
  throw std::logic_error(rl::test_result_str(result));
}

}  // namespace

std::set<std::string> relacy::failures_of(const ModelDefinition& definition,
                                          const Parameters& given, int runs) {
  Model instance;
  model = &instance;
  instance.parameters = resolve_parameters(definition.parameters, given);
  definition.setup(instance);
  if (instance.bodies.size() > kThreads) throw std::logic_error("too many threads for Relacy");
  instance.last.resize(instance.cells.size());
  instance.failures.reserve(definition.properties.size() + built_in_properties().size());
  instance.threads.resize(instance.bodies.size());
  for (ThreadState& thread : instance.threads) {
    thread.locals = instance.first_locals;
    thread.holds.resize(instance.lock_kinds.size());
  }

  // Relacy stops at a failure, so start it again from the next run.
  std::ostream silence(nullptr);
  for (rl::iteration_t next = 1; std::cmp_less_equal(next, runs);) {
    rl::test_params params;
    params.iteration_count = static_cast<rl::iteration_t>(runs);
    params.output_stream = params.progress_stream = &silence;
    // NOLINTNEXTLINE(readability-redundant-string-cstr): Relacy's string has its own allocator.
    params.initial_state = std::to_string(next).c_str();
    const std::string_view kind =
        kind_of(rl::run_test<Run, rl::random_scheduler<kThreads>>(params, silence, false));
    if (!kind.empty()) instance.note(kind);
    next = params.stop_iteration + 1;
  }
  model = nullptr;
  return {instance.failures.begin(), instance.failures.end()};
}

namespace core {

Cell declare_cell(CellSpec spec) {
  model->cells.push_back(std::move(spec));
  return static_cast<Cell>(model->cells.size() - 1);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): core.h fixes the signature.
Lock declare_lock(std::string /*name*/, LockKind kind) {
  model->lock_words.push_back(declare_cell({}));
  model->lock_kinds.push_back(kind);
  return static_cast<Lock>(model->lock_kinds.size() - 1);
}

std::size_t declare_local(std::span<const std::byte> initial) {
  model->first_locals.insert(model->first_locals.end(), initial.begin(), initial.end());
  return model->first_locals.size() - initial.size();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): core.h fixes the signature.
void declare_stand_in(Cell /*cell*/, std::string /*name*/) {}
void declare_identities(int /*threads*/) {}
void begin_slot(int /*place*/) {}
void end_slot() {}

Word load(Cell cell, std::memory_order order, Site site) {
  if (model->cells[cell].kind == CellKind::plain) {
    return model->run->memory[cell].plain(place(site));
  }
  return atomic_of(cell).load(order_of(order), place(site));
}

Word load_unlocked(Cell cell, Site site) { return load(cell, std::memory_order_relaxed, site); }

void store(Cell cell, Word value, std::memory_order order, Site site) {
  if (model->cells[cell].kind == CellKind::plain) {
    model->run->memory[cell].plain(place(site)) = value;
  } else {
    atomic_of(cell).store(value, order_of(order), place(site));
  }
  wrote(cell, value);
}

Word await(Cell cell, Callback<bool(Word)> accept, std::memory_order order, Site site) {
  for (;;) {
    const Word seen = load(cell, order, site);
    if (accept(seen)) return seen;
    park_until(cell, accept);
    rl::yield(1, place(site));
  }
}

Word update_when(Cell cell, Label action, Callback<bool(Word)> accept, Callback<Word(Word)> change,
                 std::memory_order order) {
  rl::ctx().sched();
  park_until(cell, accept);
  // In Relacy a read-modify-write always reads the last write.
  const rl::preemption_disabler indivisible(rl::ctx());
  const Word old = model->last[cell];
  const Word changed = change(old);
  if (model->cells[cell].kind != CellKind::ghost) {
    atomic_of(cell).exchange(changed, order_of(order), place(action.site));
  }
  wrote(cell, changed);
  return old;
}

Word update(Cell cell, Label action, Callback<Word(Word)> change, std::memory_order order) {
  return update_when(
      cell, action, [](Word) { return true; }, change, order);
}

Word compare_exchange(Cell cell, Word expected, Word desired, std::memory_order success,
                      std::memory_order failure, Site site) {
  rl::ctx().sched();
  const rl::preemption_disabler indivisible(rl::ctx());
  // Relacy refuses a failure order that is the stronger, so pass only the one that applies.
  const std::memory_order order = model->last[cell] == expected ? success : failure;
  if (atomic_of(cell).compare_exchange_strong(expected, desired, order_of(order), place(site))) {
    wrote(cell, desired);
  }
  return expected;
}

void fence(std::memory_order order, Site site) {
  if (order != std::memory_order_relaxed) rl::atomic_thread_fence(order_of(order), place(site));
}

int choose(int count, Label /*what*/) {
  return static_cast<int>(rl::rand(static_cast<unsigned>(count)));
}

void idle(Site /*site*/) {
  me().idle = true;
  model->check();
  rl::ctx().sched();
  me().idle = false;
}

void progress() { model->progressed = true; }
void reached(Label /*path*/) {}
void remark(Label /*text*/) {}
void measure(Label /*name*/, std::int64_t /*value*/) {}

void fail(Label kind, Callback<std::string()> /*message*/) {
  model->note(kind.text);
  if (!model->checking) rl::ctx().fail_test("", rl::test_result_user_assert_failed, place());
}

void acquire(Lock lock, LockMode mode, Site site) {
  note_waiting(lock, mode, [&] {
    update_when(
        model->lock_words[lock], {"lock", site}, [=](Word word) { return available(word, mode); },
        [=](Word word) { return taken(word, mode); }, std::memory_order_acquire);
  });
  note_acquired(lock, mode, site);
}

bool try_acquire(Lock lock, LockMode mode, Site site) {
  const auto attempt = [=](Word word) { return available(word, mode) ? taken(word, mode) : word; };
  const Word old =
      update(model->lock_words[lock], {"try", site}, attempt, std::memory_order_acquire);
  if (available(old, mode)) note_acquired(lock, mode, site);
  return available(old, mode);
}

void release(Lock lock, Site site) {
  note_released(lock, site);
  if (model->lock_kinds[lock] == LockKind::spin) {
    store(model->lock_words[lock], 0, std::memory_order_release, site);
    return;
  }
  const auto leave = [](Word word) { return word == kExclusive ? 0 : word - 1; };
  update(model->lock_words[lock], {"unlock", site}, leave, std::memory_order_release);
}

void note_acquired(Lock lock, LockMode mode, Site /*site*/) { ++holds(lock, mode); }

void note_released(Lock lock, Site site) {
  if (const std::optional<LockMode> mode = held_mode(lock)) {
    --holds(lock, *mode);
  } else {
    require(false, {"assertion", site});
  }
}

// To wait for a lock with another held is never rest.
void note_waiting(Lock /*lock*/, LockMode /*mode*/, Callback<void()> body) {
  const bool outer = me().resting;
  for (const auto& [shared, exclusive] : me().holds) me().resting &= shared + exclusive == 0;
  body();
  me().resting = outer;
}

void note_watching(Lock lock, Callback<void()> body) { note_waiting(lock, LockMode::shared, body); }

std::optional<LockMode> held_mode(Lock lock) {
  for (const LockMode mode : {LockMode::exclusive, LockMode::shared}) {
    if (holds(lock, mode) > 0) return mode;
  }
  return std::nullopt;
}

void resting(Callback<void()> body) {
  const bool outer = std::exchange(me().resting, true);
  body();
  me().resting = outer;
}

void read_local(std::size_t offset, std::span<std::byte> value) {
  std::ranges::copy(std::span(me().locals).subspan(offset, value.size()), value.begin());
}

void write_local(std::size_t offset, std::span<const std::byte> value) {
  std::ranges::copy(value, std::span(me().locals).subspan(offset).begin());
}

int self() { return rl::ctx().current_thread(); }

void call(Label /*function*/, Callback<std::vector<std::string>()> /*arguments*/,
          Callback<void(std::byte*)> body, std::span<std::byte> result) {
  body(result.data());
}

// A yield lets a spin see newer writes. It comes late, or no loop could see an old one twice.
void loop(Site site, Callback<bool(std::byte*)> body, std::span<std::byte> state) {
  constexpr int kTurnsBeforeYielding = 8;
  for (int turn = 0; body(state.data()); ++turn) {
    if (turn >= kTurnsBeforeYielding) rl::yield(1, place(site));
  }
}

Word peek(Cell cell) { return model->last[cell]; }
std::string lock_name(Lock lock) { return text("lock ", lock); }
std::string thread_name(int thread) { return text("thread ", thread); }
void misuse(Callback<std::string()> problem, Site /*site*/) { throw std::logic_error(problem()); }

}  // namespace core
}  // namespace lockcheck
