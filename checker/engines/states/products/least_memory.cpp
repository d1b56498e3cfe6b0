#include "engines/states/products/least_memory.h"

#include <algorithm>
#include <cstring>

namespace lockcheck::states {
namespace {

constexpr std::size_t kMostAnswers = 1U << 18U;

}  // namespace

LeastMemory::LeastMemory(const Layout& layout, const Symmetry& symmetry)
    : symmetry_(symmetry), cells_(layout), affected_(layout.locations.size()) {
  for (const Renaming& renaming : symmetry.renamings()) {
    for (const LocationId location : renaming.affected()) affected_[location] = true;
  }
  for (LocationId location = 0; location < affected_.size(); ++location) {
    if (!affected_[location]) continue;
    if (location == 0 || !affected_[location - 1]) runs_.push_back({cells_.offset(location), 0});
    runs_.back().size += layout.locations[location].width;
    key_.append(layout.locations[location].width, '\0');
  }
}

bool LeastMemory::is_affected_by(const LearnedSteps::Change& change) const {
  return std::ranges::any_of(change.writes,
                             [&](const auto& each) { return affected_[each.first]; });
}

void LeastMemory::gather(const Cells::Image& memory, std::string& out) const {
  char* next = out.data();
  for (const auto [offset, size] : runs_)
    std::memcpy(std::exchange(next, next + size), &memory[offset], size);
}

LeastMemory::Answer LeastMemory::try_all(const Cells::Image& memory) {
  Answer answer;
  std::string rival = key_;
  for (std::size_t at = 0; at < symmetry_.renamings().size(); ++at) {
    cells_.rename(memory, symmetry_.renamings()[at], renamed_);
    gather(renamed_, rival);
    if (at == 0 || rival < answer.least) answer = {rival, {}};
    if (rival == answer.least) answer.renamings.push_back(static_cast<std::uint16_t>(at));
  }
  return answer;
}

LeastMemory::Renamings LeastMemory::make_least(Cells::Image& memory) {
  if (answers_.size() > kMostAnswers) answers_.clear();
  gather(memory, key_);
  auto known = answers_.find(key_);
  if (known == answers_.end()) known = answers_.emplace(key_, try_all(memory)).first;
  const Answer& answer = known->second;
  if (answer.renamings.front() != Symmetry::kIdentity) {
    const char* next = answer.least.data();
    for (const auto [offset, size] : runs_)
      std::memcpy(&memory[offset], std::exchange(next, next + size), size);
  }
  return answer.renamings;
}

}  // namespace lockcheck::states
