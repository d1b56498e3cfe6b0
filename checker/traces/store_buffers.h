// The order in which x86's store buffers can run an execution.
#pragma once

#include "validator/relations.h"

namespace lockcheck::trace {

// Pairs of events of two threads, of which the first must begin before the second. A store begins
// when it enters its buffer. In any order that keeps these and each thread's own, each store has a
// moment at which it can reach memory, and a read misses only a store that is still in its buffer.
// The execution must be consistent under tso.
validator::Relation order_of_store_buffers(const validator::Execution& execution);

}  // namespace lockcheck::trace
