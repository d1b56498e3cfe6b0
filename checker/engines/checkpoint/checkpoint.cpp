#include "engines/checkpoint/checkpoint.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

namespace lockcheck {
namespace {

// Each save copies the file, so saves at a fixed interval would come to take all the time.
constexpr double kShareOfTimeAtRisk = 0.25;
constexpr Checkpoint::Seconds kShortestInterval = std::chrono::seconds(2);
constexpr Checkpoint::Seconds kLongestInterval = std::chrono::minutes(15);

std::uint64_t number_of(const std::string& name, std::uint64_t times_opened) {
  return XXH3_64bits_withSeed(name.data(), name.size(), times_opened);
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& path, std::string job,
                       std::optional<Seconds> interval)
    : file_(path, std::move(job)), interval_(interval) {
  set_due();
}

void Checkpoint::set_due() {
  const Clock::time_point now = Clock::now();
  const Seconds wait = interval_.value_or(std::clamp<Seconds>((now - began_) * kShareOfTimeAtRisk,
                                                              kShortestInterval, kLongestInterval));
  due_ = now + std::chrono::duration_cast<Clock::duration>(wait);
}

void Checkpoint::open(const std::string& name) {
  if (refused_) file_.refuse(*refused_);
  search_ = number_of(name, opened_[name]++);
  next_record_ = 0;
}

bool Checkpoint::has(const std::string& name) const {
  const std::uint64_t search = number_of(name, opened_.contains(name) ? opened_.at(name) : 0);
  return std::ranges::count(file_.records(), search, &CheckpointFile::Record::search) > 0;
}

void Checkpoint::open_once(const std::string& name) {
  opened_.erase(name);
  open(name);
}

std::optional<Message> Checkpoint::next_saved() {
  while (next_record_ < file_.records().size()) {
    const CheckpointFile::Record& record = file_.records()[next_record_++];
    if (record.search == search_) return file_.read(record);
  }
  return std::nullopt;
}

void Checkpoint::begin_save() {
  if (std::exchange(saving_, true)) file_.discard();
}

void Checkpoint::end_save(bool urgent) {
  saving_ = false;
  if (urgent || due()) flush();
}

void Checkpoint::flush() {
  begin_save();
  file_.commit();
  saving_ = false;
  set_due();
}

void Checkpoint::refuse(const std::string& why) {
  refused_ = why;
  file_.discard();
  file_.refuse(why);
}

}  // namespace lockcheck
