// Which writes of an execution depend on which reads of their thread.
//
// The thread is run again with another value for one read: each that its location has in the
// execution. A write depends on that read if it then has another value, or if it or an atomic write
// before it is missing. No compiler can remove such a dependency. A run that fails says nothing of
// what lies beyond the failure, since a production build has no assertions.
#pragma once

#include "validator/relations.h"

namespace lockcheck::validator {

struct Dependencies {
  Relation data;
  Relation control;
};

Dependencies dependencies_of(const Execution& execution);

}  // namespace lockcheck::validator
