// Patch v12 of "BufferAlloc: don't take two simultaneous locks": insert a placeholder that names
// this backend, and then find a victim. Others who want the page sleep on that backend's condition
// variable.
//
// This is a reconstruction from the discussion on pgsql-hackers, without the patch.
#include "eviction/workload.h"

namespace pg {
namespace {

class Placeholder final : public BufferManager {
 public:
  Placeholder(const Server& server, const Parameters& params)
      : BufferManager(server, PoolOptions::from(params)),
        error_cleanup_(params.flag("error_cleanup")),
        prepare_under_lock_(params.flag("prepare_under_lock")),
        sleep_once_(params.flag("sleep_once")),
        broadcast_fast_(params.flag("broadcast_fast")),
        loaded_(server.processes(), [&](int process) {
          return ConditionVariable(server, text("backend ", process, ".cv"));
        }) {}

 private:
  [[nodiscard]] Pinned BufferAlloc(Page page) const override {
    if (const std::optional<Pinned> found = FindOrClaim(page)) return *found;

    const Buffer victim = with_error_cleanup(
        [&] {
          const Buffer buffer = GetVictimBuffer();
          if (FailsAt(ErrorAt::between_locks)) ereport_error();
          return buffer;
        },
        [&] {
          if (error_cleanup_) RemovePlaceholder(page);
        });

    LWLockAcquire(BufMappingPartitionLock(page), LW_EXCLUSIVE);
    BufTableReplace(page, BufferLookupEnt::of(victim));
    TagVictim(victim, page);
    LWLockRelease(BufMappingPartitionLock(page));
    WakeWaiters();
    return {victim, false};
  }

  // Pins the page's buffer, or leaves our placeholder in the table and returns nothing.
  [[nodiscard]] std::optional<Pinned> FindOrClaim(Page page) const {
    const LWLock& newPartitionLock = BufMappingPartitionLock(page);
    return loop([&]() -> Next<void, std::optional<Pinned>> {
      LWLockAcquire(newPartitionLock, LW_SHARED);
      BufferLookupEnt existing = BufTableLookup(page);
      if (existing.is_buffer()) reached("hit");
      if (!existing.exists()) {
        LWLockRelease(newPartitionLock);
        LWLockAcquire(newPartitionLock, LW_EXCLUSIVE);
        existing = BufTableInsert(page, BufferLookupEnt::placeholder(loaded_.self()));
        if (existing.exists()) reached("collision");
      }
      if (existing.is_buffer()) return done(PinAndRelease(existing.id, page));
      if (existing.is_placeholder()) {
        ReleaseAndWait(newPartitionLock, loaded_[existing.loader]);
        return again();
      }
      LWLockRelease(newPartitionLock);
      return done(std::nullopt);
    });
  }

  void ReleaseAndWait(const LWLock& partitionLock, const ConditionVariable& cv) const {
    if (prepare_under_lock_) ConditionVariablePrepareToSleep(cv);
    LWLockRelease(partitionLock);
    if (!prepare_under_lock_) ConditionVariablePrepareToSleep(cv);
    reached("wait");
    if (sleep_once_) return ConditionVariableSleepOnce(cv);
    ConditionVariableSleep(cv);
    ConditionVariableCancelSleep(server());
  }

  void WakeWaiters() const {
    if (broadcast_fast_) return ConditionVariableBroadcastFast(loaded_.mine());
    ConditionVariableBroadcast(loaded_.mine());
  }

  void RemovePlaceholder(Page page) const {
    LWLockAcquire(BufMappingPartitionLock(page), LW_EXCLUSIVE);
    BufTableDelete(page);
    LWLockRelease(BufMappingPartitionLock(page));
    WakeWaiters();
  }

  bool error_cleanup_;
  bool prepare_under_lock_;
  bool sleep_once_;
  bool broadcast_fast_;
  per_thread<ConditionVariable> loaded_;
};

const Registration kPlaceholder([] {
  return eviction_model<Placeholder>({
      .name = "eviction/placeholder",
      .summary = "patch v12, reconstructed: insert a placeholder first, and let others sleep on it",
      .parameters =
          {
              Parameter::flag("error_cleanup", true,
                              "an ERROR removes the placeholder and wakes its waiters"),
              Parameter::flag("prepare_under_lock", true,
                              "a waiter prepares to sleep before it releases the partition lock"),
              Parameter::flag("sleep_once", true,
                              "wait with the patch's ConditionVariableSleepOnce; otherwise with "
                              "Sleep and CancelSleep"),
              Parameter::flag(
                  "broadcast_fast", true,
                  "wake with the patch's ConditionVariableBroadcastFast; otherwise with Broadcast"),
          },
      .paths = {{"wait", "a backend sleeps on another's placeholder"}},
      .alike = Alike::partitions,
  });
});

}  // namespace
}  // namespace pg
