// The value of a built-in lock's location, in every front end.
#pragma once

#include <string>

#include "program/op.h"

namespace lockcheck {

// It is this while the lock is held exclusively, and else counts its readers.
inline constexpr Value kHeldExclusively = 0xFF;

inline std::string show_lock_word(Value word) {
  if (word == 0) return "free";
  return word == kHeldExclusively ? "held" : "shared by " + std::to_string(word);
}

}  // namespace lockcheck
