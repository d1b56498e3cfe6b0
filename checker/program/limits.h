// The limits on one question's time and memory, for every phase to heed.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>

#include "program/source.h"

namespace lockcheck {

inline constexpr const char* kOutOfTime = "the time limit was reached";
inline constexpr const char* kOutOfMemory = "the memory limit was reached";
inline constexpr const char* kInterrupted = "the search was interrupted";

// what() is the reason to give.
class LimitReached : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Budget {
  std::optional<std::chrono::steady_clock::time_point> deadline;
  std::optional<std::uint64_t> max_bytes;
  std::function<bool()> interrupted;  // asked often, on any OS thread; true cuts the search

  // Each throws LimitReached.
  void check_time() const;
  void check(std::uint64_t bytes_needed) const;
};

// While one lives, Source::heed_limits() throws LimitReached once the budget is well past. An
// engine stops at the budget itself. The little more that is allowed here lets what it found be
// validated and traced, and still ends all the work within a second. Any OS thread may call it.
class Limits {
 public:
  static constexpr std::chrono::milliseconds kGrace{500};

  Limits(Source& source, Budget budget);
  Limits(const Limits&) = delete;
  Limits& operator=(const Limits&) = delete;
  ~Limits() { source_.limits_ = outer_; }

  void heed();

  // How much the process has grown since this was made, whoever allocated it: lately, and at most.
  std::uint64_t bytes();
  [[nodiscard]] std::uint64_t peak_bytes() const { return peak_bytes_; }

 private:
  using Clock = std::chrono::steady_clock;

  Source& source_;
  Limits* outer_;
  Budget budget_;
  std::uint64_t bytes_before_;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> peak_bytes_ = 0;
  std::atomic<Clock::time_point> next_measurement_;
  std::atomic<Clock::time_point> interrupted_at_{Clock::time_point::max()};
};

}  // namespace lockcheck
