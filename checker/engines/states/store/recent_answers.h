// Remembers the latest answers to a question that is named by one word.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace lockcheck::states {

// One for each OS thread. It starts small, and grows while it keeps missing.
template <class Answer>
class RecentAnswers {
 public:
  explicit RecentAnswers(unsigned most_bits) : most_bits_(most_bits) {}

  // `question` is never 0.
  template <class WorkOut>
  Answer get(std::uint64_t question, const WorkOut& work_out) {
    const Slot& slot = slot_of(question);
    return slot.question == question ? slot.answer : remember(question, work_out());
  }

 private:
  struct Slot {
    std::uint64_t question = 0;
    Answer answer{};
  };

  Slot& slot_of(std::uint64_t question) {
    return slots_[question * 0x9E3779B97F4A7C15ULL >> (64 - bits_)];
  }

  Answer remember(std::uint64_t question, Answer answer) {
    if (bits_ < most_bits_ && ++misses_ > slots_.size()) {
      for (const Slot& each : std::exchange(slots_, std::vector<Slot>(std::size_t{1} << ++bits_))) {
        if (each.question != 0) slot_of(each.question) = each;
      }
    }
    slot_of(question) = {question, answer};
    return answer;
  }

  unsigned bits_ = 4;
  unsigned most_bits_;
  std::uint64_t misses_ = 0;
  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << bits_);
};

}  // namespace lockcheck::states
