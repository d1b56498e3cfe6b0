// BufferAlloc as committed for PostgreSQL 16: get a victim first, then take the new page's
// partition lock. 19 keeps these steps, on a pool with no free list and another header lock.
#include "eviction/workload.h"

namespace pg {
namespace {

class Postgres16 : public BufferManager {
 public:
  Postgres16(const Server& server, const Parameters& params)
      : BufferManager(server, PoolOptions::from(params)) {}

 protected:
  using BufferManager::BufferManager;

 private:
  [[nodiscard]] Pinned BufferAlloc(Page page) const override {
    if (const std::optional<Pinned> found = LookupAndPin(page)) return *found;

    const Buffer victim = GetVictimBuffer();
    if (FailsAt(ErrorAt::between_locks)) ereport_error();

    LWLockAcquire(BufMappingPartitionLock(page), LW_EXCLUSIVE);
    const BufferLookupEnt existing = BufTableInsert(page, BufferLookupEnt::of(victim));
    if (existing.exists()) {
      reached("collision");
      UnpinBuffer(GetBufferDescriptor(victim));
      if (options().has_free_list) StrategyFreeBuffer(victim);
      return PinAndRelease(existing.id, page);
    }

    TagVictim(victim, page);
    LWLockRelease(BufMappingPartitionLock(page));
    return {victim, false};
  }
};

// What changed in 19 is inside the state word, so its header is always the real one.
class Postgres19 final : public Postgres16 {
 public:
  Postgres19(const Server& server, const Parameters& params)
      : Postgres16(server, pool_options_of(params)) {}

 private:
  static PoolOptions pool_options_of(const Parameters& params) {
    PoolOptions options = PoolOptions::from(params);
    options.has_free_list = false;
    options.header.form = HeaderForm::from_19;
    return options;
  }
};

const Registration kPostgres16([] {
  return eviction_model<Postgres16>({
      .name = "eviction/postgres-16",
      .summary = "BufferAlloc in PostgreSQL 16 to 18: the victim first, then the new partition",
      .alike = Alike::partitions,
  });
});

const Registration kPostgres19([] {
  return eviction_model<Postgres19>({
      .name = "eviction/postgres-19",
      .summary = "BufferAlloc in PostgreSQL 19: no free list, a compare-exchange sweep, and "
                 "unpinning without the header lock",
      .alike = Alike::partitions,
  });
});

}  // namespace
}  // namespace pg
