// The untyped calls behind the model API. Models use the typed headers; a back end implements
// these.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace lockcheck {

// Where an operation is written. A wrapper takes `Site site = Site::current()` and passes it on,
// so that traces point at its caller.
using Site = std::source_location;

// A name and the place where it is written, for calls whose arguments leave no room for a Site.
struct Label {
  // NOLINTNEXTLINE(google-explicit-constructor): a string literal is a label.
  Label(const char* text, Site site = Site::current()) : text(text), site(site) {}
  const char* text;
  Site site;
};

enum class LockMode : std::uint8_t { exclusive, shared };

namespace core {

using Word = std::uint64_t;
using Cell = std::uint32_t;
using Lock = std::uint32_t;

// A borrowed callable. It never allocates, so a thread that is abandoned leaks nothing.
template <class Signature>
class Callback;

template <class Result, class... Arguments>
class Callback<Result(Arguments...)> {
 public:
  template <class Function>
    requires(!std::is_same_v<Function, Callback>)
  // NOLINTNEXTLINE(google-explicit-constructor)
  Callback(const Function& function)
      : function_(&function), invoke_([](const void* erased, Arguments... arguments) -> Result {
          return (*static_cast<const Function*>(erased))(arguments...);
        }) {}

  Result operator()(Arguments... arguments) const { return invoke_(function_, arguments...); }

 private:
  const void* function_;
  Result (*invoke_)(const void*, Arguments...);
};

// During set-up.

enum class CellKind : std::uint8_t { atomic, plain, ghost, semaphore };

// A flag that is set, or a field with its number.
struct BitField {
  std::string name;
  std::optional<std::string> number;
  std::string text;  // how it is shown
};

struct CellSpec {
  std::string name;
  CellKind kind = CellKind::atomic;
  std::size_t width = sizeof(Word);
  Word initial = 0;
  std::function<std::string(Word)> show;
  std::optional<Lock> guard;
  std::uint8_t identity_bytes = 0;                      // bit i: byte i of a value is a Pid
  std::function<std::vector<BitField>(Word)> fields{};  // empty: those that `show` joins with "|"
};

enum class LockKind : std::uint8_t { spin, blocking, tryable, modelled };

Cell declare_cell(CellSpec spec);
void declare_stand_in(Cell cell, std::string name);
Lock declare_lock(std::string name, LockKind kind);
std::size_t declare_local(std::span<const std::byte> initial);
void declare_identities(int threads);
void begin_slot(int place);  // what is declared until end_slot belongs to the thread in that place
void end_slot();

// In a thread.

Word load(Cell cell, std::memory_order order, Site site);
Word load_unlocked(Cell cell, Site site);  // relaxed, of an atomic cell, whose guard it ignores
void store(Cell cell, Word value, std::memory_order order, Site site);
Word await(Cell cell, Callback<bool(Word)> accept, std::memory_order order, Site site);
Word update(Cell cell, Label action, Callback<Word(Word)> change, std::memory_order order);
Word update_when(Cell cell, Label action, Callback<bool(Word)> accept, Callback<Word(Word)> change,
                 std::memory_order order);
Word compare_exchange(Cell cell, Word expected, Word desired, std::memory_order success,
                      std::memory_order failure, Site site);
void fence(std::memory_order order, Site site);
int choose(int count, Label what);
void idle(Site site);
void progress();
void reached(Label path);
void remark(Label text);
void measure(Label name, std::int64_t value);
void fail(Label kind, Callback<std::string()> message);

void acquire(Lock lock, LockMode mode, Site site);
bool try_acquire(Lock lock, LockMode mode, Site site);
void release(Lock lock, Site site);
void note_acquired(Lock lock, LockMode mode, Site site);
void note_released(Lock lock, Site site);
void note_waiting(Lock lock, LockMode mode, Callback<void()> body);
void note_watching(Lock lock, Callback<void()> body);
std::optional<LockMode> held_mode(Lock lock);
void resting(Callback<void()> body);

void read_local(std::size_t offset, std::span<std::byte> value);
void write_local(std::size_t offset, std::span<const std::byte> value);
int self();

// Runs `body`, which fills in its result, and forgets all else that it saw. A null name leaves
// the call out of traces.
void call(Label function, Callback<std::vector<std::string>()> arguments,
          Callback<void(std::byte*)> body, std::span<std::byte> result);

// Runs `body` on a copy of `state` until it returns false, and forgets all else at each turn.
void loop(Site site, Callback<bool(std::byte*)> body, std::span<std::byte> state);

// In an idle or end check.

Word peek(Cell cell);

// Anywhere.

std::string lock_name(Lock lock);
std::string thread_name(int thread);
[[noreturn]] void misuse(Callback<std::string()> problem, Site site);

}  // namespace core
}  // namespace lockcheck
