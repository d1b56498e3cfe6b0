// ERROR, and what the abort that follows it cleans up. No shared data is rolled back, and a
// spinlock stays held.
#pragma once

#include "primitives/condition_variable.h"
#include "primitives/lwlock.h"

namespace pg {

struct Error {};

[[noreturn]] inline void ereport_error(Label what = "ERROR") {
  remark(what);
  throw Error{};
}

// Runs `body`. False if it raised an ERROR, and then the thread remembers nothing else of it.
template <class Body>
[[nodiscard]] bool pg_try(const Body& body, Site site = Site::current()) {
  const auto attempt = [&] {
    try {
      body();
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  return forget(attempt, site);
}

template <class Body>
void critical_section(const Body& body, Site site = Site::current()) {
  require(pg_try(body, site), {"assertion", site}, "PANIC: an ERROR in a critical section");
}

// `unlock_buffers` stands for UnlockBuffers and, up to 15, AbortBufferIO. `release_resources`
// stands for the resource owner: from 16 unfinished I/O, and then pins.
template <class UnlockBuffers, class ReleaseResources>
void AbortTransaction(const Server& server, const UnlockBuffers& unlock_buffers,
                      const ReleaseResources& release_resources, Site site = Site::current()) {
  call({"AbortTransaction", site}, [&] {
    LWLockReleaseAll(server, site);
    forget(unlock_buffers, site);
    forget([&] { ConditionVariableCancelSleep(server, site); }, site);
    forget(release_resources, site);
  });
}

}  // namespace pg
