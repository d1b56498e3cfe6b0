#include "program/limits.h"

#include <algorithm>
#include <utility>

#include "support/resources.h"

namespace lockcheck {
namespace {

constexpr std::chrono::milliseconds kBetweenMeasurements{2};
constexpr unsigned kCallsBetweenLooks = 16;
constexpr std::uint64_t kLeastSpareBytes = std::uint64_t{16} << 20U;

}  // namespace

void Budget::check_time() const {
  if (deadline && std::chrono::steady_clock::now() >= *deadline) throw LimitReached(kOutOfTime);
}

void Budget::check(std::uint64_t bytes_needed) const {
  check_time();
  if (interrupted && interrupted()) throw LimitReached(kInterrupted);
  if (max_bytes && bytes_needed > *max_bytes) throw LimitReached(kOutOfMemory);
}

Limits::Limits(Source& source, Budget budget)
    : source_(source),
      outer_(std::exchange(source.limits_, this)),
      budget_(std::move(budget)),
      bytes_before_(resident_bytes()),
      next_measurement_(Clock::now() + kBetweenMeasurements) {}

std::uint64_t Limits::bytes() {
  if (const Clock::time_point now = Clock::now(); now >= next_measurement_.load()) {
    next_measurement_ = now + kBetweenMeasurements;
    bytes_ = std::max(resident_bytes(), bytes_before_) - bytes_before_;
    peak_bytes_ = std::max(peak_bytes_.load(), bytes_.load());
  }
  return bytes_;
}

void Limits::heed() {
  thread_local unsigned calls = 0;
  if (++calls % kCallsBetweenLooks != 0) return;
  const Clock::time_point now = Clock::now();
  if (budget_.deadline && now - kGrace >= *budget_.deadline) {
    throw LimitReached(kOutOfTime);
  }
  if (budget_.interrupted && budget_.interrupted()) {
    interrupted_at_ = std::min(interrupted_at_.load(), now);
    if (now - kGrace >= interrupted_at_.load()) throw LimitReached(kInterrupted);
  }
  const std::uint64_t used = bytes();
  if (budget_.max_bytes && used > *budget_.max_bytes &&
      used - *budget_.max_bytes > std::max(*budget_.max_bytes / 8, kLeastSpareBytes)) {
    throw LimitReached(kOutOfMemory);
  }
}

void Source::heed_limits() const {
  if (limits_ != nullptr) limits_->heed();
}

}  // namespace lockcheck
