// A review in each format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "questions/review/review.h"

namespace lockcheck::review {

// A reply that can be mailed.
std::string review_as_text(const Review& review);
// `format` names one of kFormats.
std::string review_in_format(const Review& review, std::string_view format);

// wording.cpp: what the formats share.
std::string conclusion_of(const Review& review);
std::string_view outcome_word(Outcome outcome);
std::string_view why_unrun(LineState state);
// "LWLockAcquire, added lines 10-12 and 15"
std::string place_of(const UnrunLines& unrun);
// "verified", "lost-wakeup", "cut"
std::string brief_finding(const Entry& entry);

}  // namespace lockcheck::review
