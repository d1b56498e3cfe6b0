// Which jobs a change can affect.
//
// Claim: a job that is not affected would find on the new tree what it found on the old. Why: a
// search runs only code that it compiled. Of each file that it compiled or included, every token is
// the same, under the same conditions, but for those in the bodies of functions that no run
// entered. The same runs can therefore be made, and they enter the same functions. Only __LINE__
// can differ. A file that is added could be included in place of another, so one with an input's
// name counts too.
// `--every-scenario` turns this off. Guarded by tests/review, which compares the two.
#pragma once

#include "questions/review/changes.h"
#include "questions/review/job_runner.h"

namespace lockcheck::review {

bool is_affected(const Findings& found_before, const Changes& changes, JobRunner& before,
                 JobRunner& after);

}  // namespace lockcheck::review
