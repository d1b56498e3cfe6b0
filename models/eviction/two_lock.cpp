// BufferAlloc up to PostgreSQL 15: it holds the old page's partition lock and the new one's
// together, and inserts the new entry before it deletes the old.
#include <utility>

#include "eviction/workload.h"

namespace pg {
namespace {

class TwoLock final : public BufferManager {
 public:
  TwoLock(const Server& server, const Parameters& params)
      : BufferManager(server, PoolOptions::from(params)),
        ordered_locks_(params.flag("ordered_locks")) {}

 private:
  [[nodiscard]] Pinned BufferAlloc(Page page) const override {
    if (const std::optional<Pinned> found = LookupAndPin(page)) return *found;

    return loop([&]() -> Next<void, Pinned> {
      const Victim victim = GetCleanVictim();
      const BufferDesc& buf = GetBufferDescriptor(victim.buffer);
      AcquirePartitionLocks(victim.page, page);

      const BufferLookupEnt existing = BufTableInsert(page, BufferLookupEnt::of(victim.buffer));
      if (existing.exists()) {
        reached("collision");
        UnpinBuffer(buf);
        ReleaseOldPartitionLock(victim.page, page);
        return done(PinAndRelease(existing.id, page));
      }

      const bool renamed = RenameIfOurs(buf, page);
      if (!renamed) BufTableDelete(page);
      if (renamed && victim.page) BufTableDelete(*victim.page);
      ReleaseOldPartitionLock(victim.page, page);
      LWLockRelease(BufMappingPartitionLock(page));
      if (renamed) return done(Pinned{victim.buffer, false});
      UnpinBuffer(buf);
      return again();
    });
  }

  [[nodiscard]] bool RenameIfOurs(const BufferDesc& buf, Page page) const {
    return forget([&] {
      const BufState state = LockBufHdr(buf);
      if (!VictimIsOurs(state)) {
        UnlockBufHdr(buf, state);
        return false;
      }
      SetTag(buf, state, page);
      UnlockBufHdrExt(buf, state, NewTagBits(), kOldTagBits);
      return true;
    });
  }

  [[nodiscard]] bool InTwoPartitions(std::optional<Page> old, Page page) const {
    return old && BufTableHashPartition(*old) != BufTableHashPartition(page);
  }

  void AcquirePartitionLocks(std::optional<Page> old, Page page) const {
    const LWLock& newPartitionLock = BufMappingPartitionLock(page);
    if (!old || !InTwoPartitions(old, page)) return LWLockAcquire(newPartitionLock, LW_EXCLUSIVE);
    const LWLock& oldPartitionLock = BufMappingPartitionLock(*old);
    if (!ordered_locks_ || BufTableHashPartition(*old) < BufTableHashPartition(page)) {
      LWLockAcquire(oldPartitionLock, LW_EXCLUSIVE);
      LWLockAcquire(newPartitionLock, LW_EXCLUSIVE);
    } else {
      LWLockAcquire(newPartitionLock, LW_EXCLUSIVE);
      LWLockAcquire(oldPartitionLock, LW_EXCLUSIVE);
    }
  }

  void ReleaseOldPartitionLock(std::optional<Page> old, Page page) const {
    if (old && InTwoPartitions(old, page)) LWLockRelease(BufMappingPartitionLock(*old));
  }

  bool ordered_locks_;
};

const Registration kTwoLock([] {
  return eviction_model<TwoLock>({
      .name = "eviction/two-lock",
      .summary = "BufferAlloc up to PostgreSQL 15, which holds both partition locks at once",
      .parameters = {Parameter::flag(
          "ordered_locks", true, "take the lower partition lock first; otherwise the old page's")},
      .alike = Alike::pages_of_one_partition,
  });
});

}  // namespace
}  // namespace pg
