// Calls, loops and choices. A thread's state is all that it has seen, so `call` and `loop` let it
// forget: that keeps the search small, and makes a spin a cycle that needs no bound.
//
// A body may read what it captures but not change it. The checker reports one that does. Return
// the value, carry it round the loop, or keep it in a local<T>.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "lockcheck/core.h"
#include "lockcheck/value.h"

namespace lockcheck {
namespace detail {

struct Nothing {};

template <class T>
using OrNothing = std::conditional_t<std::is_void_v<T>, Nothing, T>;

template <class T>
struct Again {
  T carried;
};
template <class T>
struct Done {
  T result;
};

template <class Arguments, class Body>
auto run_call(Label function, const Arguments& arguments, const Body& body) {
  using Result = std::remove_cvref_t<decltype(body())>;
  if constexpr (std::is_void_v<Result>) {
    core::call(function, arguments, [&](std::byte*) { body(); }, {});
  } else {
    Packed<Result> result{};
    core::call(
        function, arguments, [&](std::byte* out) { pack<Result>(body(), out); }, result);
    return unpack<Result>(result.data());
  }
}

}  // namespace detail

// call("LWLockAcquire", lock, mode, [&] { ... }) runs the body and returns its result, which is
// all that the thread remembers of it. The name and arguments label the trace.
template <class... ArgumentsThenBody>
auto call(Label function, const ArgumentsThenBody&... rest) {
  constexpr std::size_t count = sizeof...(rest) - 1;
  const auto all = std::tie(rest...);
  const auto arguments = [&] {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::vector<std::string>{show(std::get<I>(all))...};
    }(std::make_index_sequence<count>{});
  };
  return detail::run_call(function, arguments, std::get<count>(all));
}

// A call that traces do not show: forget([&] { return state.load() & LOCKED; }).
template <class Body>
auto forget(const Body& body, Site site = Site::current()) {
  return detail::run_call(
      {nullptr, site}, [] { return std::vector<std::string>{}; }, body);
}

// What the body of a loop returns: again(carried) or done(result).
template <class Carried = void, class Result = Carried>
struct Next {
  using ResultType = Result;

  template <class T>
  Next(detail::Again<T> again) : carried(again.carried) {}  // NOLINT(google-explicit-constructor)
  template <class T>
  // NOLINTNEXTLINE(google-explicit-constructor)
  Next(detail::Done<T> done) : finished(true), result(done.result) {}

  bool finished = false;
  detail::OrNothing<Carried> carried{};
  detail::OrNothing<Result> result{};
};

template <class T = detail::Nothing>
detail::Again<T> again(T carried = {}) {
  return {carried};
}
template <class T = detail::Nothing>
detail::Done<T> done(T result = {}) {
  return {result};
}

// loop(0, [&](int tries) -> Next<int> { ... }). At each turn the thread remembers only the value
// carried.
template <class Carried, class Body>
  requires std::is_invocable_v<const Body&, Carried>
auto loop(Carried first, const Body& body, Site site = Site::current()) {
  using Declared = typename decltype(body(first))::ResultType;
  using Result = detail::OrNothing<Declared>;
  std::array<std::byte, std::max(detail::packed_size<Carried>(), detail::packed_size<Result>())>
      state{};
  detail::pack(first, state.data());
  const auto turn = [&body, size = state.size()](std::byte* bytes) {
    const auto next = body(detail::unpack<Carried>(bytes));
    std::fill_n(bytes, size, std::byte{});
    if (next.finished) {
      detail::pack<Result>(next.result, bytes);
    } else {
      detail::pack<Carried>(next.carried, bytes);
    }
    return !next.finished;
  };
  core::loop(site, turn, state);
  if constexpr (!std::is_void_v<Declared>) return detail::unpack<Result>(state.data());
}

// A loop that carries nothing: loop([&]() -> Next<void, bool> { ... }), or Next<> for no result.
template <class Body>
auto loop(const Body& body, Site site = Site::current()) {
  return loop(
      detail::Nothing{}, [&](detail::Nothing) { return body(); }, site);
}

// Any of 0 to count - 1. The search tries each. `what` labels the trace.
inline int choose(int count, Label what = "choose") { return core::choose(count, what); }

// Either answer: if (maybe("the write fails")) ...
inline bool maybe(Label what) { return core::choose(2, what) == 1; }

// The thread is between two pieces of work. Idle checks run whenever every thread is here, has
// ended, or rests.
inline void idle(Site site = Site::current()) { core::idle(site); }

// Useful work was done. An endless fair run that never passes one of these is a livelock.
inline void progress() { core::progress(); }

// A line in a trace, for what takes no step and must not be missed.
inline void remark(Label text) { core::remark(text); }

// A daemon may stay blocked inside `body` for ever, and that is no hang.
template <class Body>
void resting(const Body& body) {
  core::resting(body);
}

}  // namespace lockcheck
