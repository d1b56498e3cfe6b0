// A few sentences on what went wrong, and why.
#pragma once

#include <string>

#include "traces/trace.h"

namespace lockcheck::trace {

std::string summary(const Trace& trace);

}  // namespace lockcheck::trace
