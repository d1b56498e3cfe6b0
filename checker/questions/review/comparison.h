// One check before a change and after it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "questions/result.h"
#include "questions/review/jobs.h"

namespace lockcheck::review {

enum class Outcome : std::uint8_t {
  same,
  better,
  worse,
  cut,
  failed_before,  // so a new fault of that kind would not show
  not_checked,    // it has an error in place of a result
};

struct Comparison {
  std::string scenario;
  MemoryModel memory_model = MemoryModel::sc;
  std::optional<Entry> before;  // none if the scenario does not apply to the old tree
  Entry after;                  // its status is what it means for the review
  Outcome outcome = Outcome::same;
};

// Whether each has a violation, and `before` must list all its kinds for the two to be compared.
bool needs_all_kinds(const Entry& before, const Entry& after);

Comparison compare(const Job& job, MemoryModel memory_model, std::optional<Entry> before,
                   Entry after);

}  // namespace lockcheck::review
