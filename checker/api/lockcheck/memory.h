// Shared objects. Each is made during set-up and is then only a handle, so its methods are const
// and a copy is the same object.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "lockcheck/control.h"
#include "lockcheck/core.h"
#include "lockcheck/locks.h"
#include "lockcheck/value.h"

namespace lockcheck {

// What a word of flags holds, so that a trace can tell which of them a step changes:
// BitFields().field("refcount", state & kMask).flag("VALID", (state & kValid) != 0)
class BitFields {
 public:
  BitFields& flag(const std::string& name, bool is_set = true) {
    if (is_set) fields_.push_back({name, std::nullopt, name});
    return *this;
  }
  template <class Number>
  BitFields& field(const std::string& name, const Number& number, const char* between = " ") {
    fields_.push_back({name, show(number), name + between + show(number)});
    return *this;
  }

  [[nodiscard]] const std::vector<core::BitField>& list() const { return fields_; }

  // "refcount 1|VALID", or "0" if it holds nothing.
  friend std::string describe(const BitFields& word) {
    std::string joined;
    for (const core::BitField& each : word.fields_) joined += "|" + each.text;
    return joined.empty() ? "0" : joined.substr(1);
  }

  // NOLINTNEXTLINE(google-explicit-constructor): a wrapper that takes a Formatter gets the text.
  operator std::string() const { return describe(*this); }

 private:
  std::vector<core::BitField> fields_;
};

// How traces show one object's values. Without one, show() does.
template <class T>
using Formatter = std::function<std::string(T)>;

// A Formatter, a function from a value to its BitFields, or neither.
template <class T>
struct ValueFormat {
  ValueFormat() = default;

  template <class Function>
    requires(std::is_convertible_v<Function, Formatter<T>> &&
             !std::is_invocable_r_v<BitFields, const Function&, T>)
  // NOLINTNEXTLINE(google-explicit-constructor): a model passes the function itself.
  ValueFormat(Function function) {
    if (const Formatter<T> format = std::move(function)) {
      words = [format](core::Word word) { return format(detail::from_word<T>(word)); };
    }
  }

  template <class Function>
    requires std::is_invocable_r_v<BitFields, const Function&, T>
  // NOLINTNEXTLINE(google-explicit-constructor)
  ValueFormat(Function split)
      : words([split](core::Word word) { return show(split(detail::from_word<T>(word))); }),
        fields([split](core::Word word) { return split(detail::from_word<T>(word)).list(); }) {}

  std::function<std::string(core::Word)> words = [](core::Word word) {
    return show(detail::from_word<T>(word));
  };
  std::function<std::vector<core::BitField>(core::Word)> fields;
};

namespace detail {

template <class T>
class Shared {
 public:
  // The last value written. Only idle and end checks may look.
  [[nodiscard]] T peek() const { return from_word<T>(core::peek(cell_)); }

 protected:
  Shared(std::string name, core::CellKind kind, T initial, ValueFormat<T> format,
         std::optional<core::Lock> guard = std::nullopt)
      : cell_(core::declare_cell({std::move(name), kind, packed_size<T>(), to_word(initial),
                                  std::move(format.words), guard, identity_bytes<T>(),
                                  std::move(format.fields)})) {}

  [[nodiscard]] core::Cell cell() const { return cell_; }

  template <class Function>
  static auto on_words(const Function& change) {
    return [&change](core::Word word) { return to_word<T>(change(from_word<T>(word))); };
  }
  template <class Function>
  static auto on_word(const Function& accept) {
    return [&accept](core::Word word) -> bool { return accept(from_word<T>(word)); };
  }

 private:
  core::Cell cell_;
};

}  // namespace detail

// As std::atomic. A thread remembers each value returned until its enclosing call returns.
template <class T>
class atomic : public detail::Shared<T> {
  using Order = std::memory_order;
  static constexpr Order kSeqCst = std::memory_order_seq_cst;

 public:
  explicit atomic(std::string name, T initial = {}, ValueFormat<T> format = {})
      : detail::Shared<T>(std::move(name), core::CellKind::atomic, initial, std::move(format)) {}

  // During set-up, for the insides of an abstract primitive: traces tell of that, and not of this.
  void stands_for(const std::string& name) const { core::declare_stand_in(this->cell(), name); }

  T load(Order order = kSeqCst, Site site = Site::current()) const {
    return detail::from_word<T>(core::load(this->cell(), order, site));
  }
  void store(T value, Order order = kSeqCst, Site site = Site::current()) const {
    core::store(this->cell(), detail::to_word(value), order, site);
  }

  // A loop that loads until `accept` holds, as one step. It returns the value accepted.
  template <class Accept>
  T spin_until(const Accept& accept, Order order = kSeqCst, Site site = Site::current()) const {
    return detail::from_word<T>(core::await(this->cell(), this->on_word(accept), order, site));
  }

  // Any read-modify-write: writes change(old), and returns old.
  template <class Change>
  T update(const Change& change, Order order = kSeqCst, Label action = "update") const {
    return detail::from_word<T>(core::update(this->cell(), action, this->on_words(change), order));
  }

  // The same, but it first waits until accept(old) holds.
  template <class Accept, class Change>
  T update_when(const Accept& accept, const Change& change, Order order = kSeqCst,
                Label action = "update") const {
    return detail::from_word<T>(core::update_when(this->cell(), action, this->on_word(accept),
                                                  this->on_words(change), order));
  }

  T exchange(T value, Order order = kSeqCst, Site site = Site::current()) const {
    return update([=](T) { return value; }, order, {"exchange", site});
  }
  T fetch_add(T value, Order order = kSeqCst, Site site = Site::current()) const {
    return update([=](T old) { return T(bits(old) + bits(value)); }, order, {"fetch_add", site});
  }
  T fetch_sub(T value, Order order = kSeqCst, Site site = Site::current()) const {
    return update([=](T old) { return T(bits(old) - bits(value)); }, order, {"fetch_sub", site});
  }
  T fetch_and(T value, Order order = kSeqCst, Site site = Site::current()) const {
    return update([=](T old) { return T(old & value); }, order, {"fetch_and", site});
  }
  T fetch_or(T value, Order order = kSeqCst, Site site = Site::current()) const {
    return update([=](T old) { return T(old | value); }, order, {"fetch_or", site});
  }
  T fetch_xor(T value, Order order = kSeqCst, Site site = Site::current()) const {
    return update([=](T old) { return T(old ^ value); }, order, {"fetch_xor", site});
  }

  // On failure `expected` becomes the value seen, so it must belong to the innermost call or turn
  // of a loop.
  bool compare_exchange_strong(T& expected, T desired, Order success, Order failure,
                               Site site = Site::current()) const {
    const core::Word wanted = detail::to_word(expected);
    const core::Word seen = core::compare_exchange(this->cell(), wanted, detail::to_word(desired),
                                                   success, failure, site);
    expected = detail::from_word<T>(seen);
    return seen == wanted;
  }
  bool compare_exchange_strong(T& expected, T desired, Order order = kSeqCst,
                               Site site = Site::current()) const {
    return compare_exchange_strong(expected, desired, order, failure_order(order), site);
  }

  // It may also fail for no reason, though not for ever.
  bool compare_exchange_weak(T& expected, T desired, Order success, Order failure,
                             Site site = Site::current()) const {
    if (!maybe({"fails spuriously", site})) {
      return compare_exchange_strong(expected, desired, success, failure, site);
    }
    const core::Word wanted = detail::to_word(expected);
    expected = load(failure, site);
    if (detail::to_word(expected) == wanted) progress();
    return false;
  }
  bool compare_exchange_weak(T& expected, T desired, Order order = kSeqCst,
                             Site site = Site::current()) const {
    return compare_exchange_weak(expected, desired, order, failure_order(order), site);
  }

 private:
  // Atomic arithmetic wraps, signed or not.
  static core::Word bits(T value) { return static_cast<core::Word>(value); }

  static Order failure_order(Order order) {
    if (order == std::memory_order_acq_rel) return std::memory_order_acquire;
    return order == std::memory_order_release ? std::memory_order_relaxed : order;
  }
};

inline void fence(std::memory_order order, Site site = Site::current()) {
  core::fence(order, site);
}

// A variable that can be read without its lock costs the search a thread switch at every access,
// so say if it can.
enum class UnlockedReads : std::uint8_t { no, yes };

// A plain variable. Two accesses, one a write, that nothing orders are a data-race.
template <class T>
class var : public detail::Shared<T> {
 public:
  explicit var(std::string name, T initial = {}, ValueFormat<T> format = {})
      : detail::Shared<T>(std::move(name), core::CellKind::plain, initial, std::move(format)) {}

  // A reader must also hold `guard`, and a writer hold it exclusively. If that is a built-in lock,
  // the search needs no thread switch at these accesses.
  var(std::string name, T initial, const lock_base& guard, ValueFormat<T> format = {})
      : detail::Shared<T>(std::move(name), core::CellKind::plain, initial, std::move(format),
                          guard.id()) {}

  // The same, but read_unlocked() may be allowed too. The lock then no longer hides the order of
  // the writes, so every access is a relaxed atomic one, which no reduction moves.
  var(std::string name, T initial, const lock_base& guard, UnlockedReads unlocked,
      ValueFormat<T> format = {})
      : detail::Shared<T>(
            std::move(name),
            unlocked == UnlockedReads::yes ? core::CellKind::atomic : core::CellKind::plain,
            initial, std::move(format), guard.id()) {}

  T read(Site site = Site::current()) const {
    return detail::from_word<T>(core::load(this->cell(), std::memory_order_relaxed, site));
  }
  void write(T value, Site site = Site::current()) const {
    core::store(this->cell(), detail::to_word(value), std::memory_order_relaxed, site);
  }

  // A read that needs no lock and is no race. It orders nothing, and can be stale.
  T read_unlocked(Site site = Site::current()) const {
    return detail::from_word<T>(core::load_unlocked(this->cell(), site));
  }

  // write(change(read())), and the thread forgets what it read.
  template <class Change>
  void modify(const Change& change, Site site = Site::current()) const {
    forget([&] { write(change(read(site)), site); }, site);
  }
};

// Book-keeping for properties, which the real code does not have. Each access is one step that
// sees the one before it, and orders no other memory.
template <class T>
class ghost : public detail::Shared<T> {
 public:
  explicit ghost(std::string name, T initial = {}, ValueFormat<T> format = {})
      : detail::Shared<T>(std::move(name), core::CellKind::ghost, initial, std::move(format)) {}

  // Writes change(old), and returns old.
  template <class Change>
  T update(const Change& change, Label action = "update") const {
    return detail::from_word<T>(
        core::update(this->cell(), action, this->on_words(change), std::memory_order_relaxed));
  }
  T get(Site site = Site::current()) const {
    return update([](T old) { return old; }, {"get", site});
  }
  void set(T value, Site site = Site::current()) const {
    forget([&] { update([=](T) { return value; }, {"set", site}); }, site);
  }
  template <class Accept>
  void wait_until(const Accept& accept, Site site = Site::current()) const {
    const auto same = [](core::Word word) { return word; };
    forget(
        [&] {
          core::update_when(this->cell(), {"wait", site}, this->on_word(accept), same,
                            std::memory_order_relaxed);
        },
        site);
  }
};

}  // namespace lockcheck
