// Patches v10 and v11 of "BufferAlloc: don't take two simultaneous locks": a BufferEvict lock lets
// one backend at a time load a page, and the rest wait and look again.
//
// These are reconstructions from the discussion on pgsql-hackers. v10 was never posted.
#include "eviction/workload.h"

namespace pg {
namespace {

class EvictLock final : public BufferManager {
 public:
  EvictLock(const Server& server, const Parameters& params)
      : BufferManager(server, PoolOptions::from(params)),
        placeholder_(params.flag("placeholder")),
        second_lookup_(params.flag("second_lookup")),
        error_cleanup_(params.flag("error_cleanup")),
        evict_locks_(params.integer("evict_locks"), [&](int index) {
          return LWLock(server, text("BufferEvict ", index), Tryable::yes);
        }) {
    if (placeholder_ && options().stash) {
      throw ParameterError("stash", "a placeholder is inserted first, so no entry can be stashed");
    }
  }

 private:
  [[nodiscard]] Pinned BufferAlloc(Page page) const override {
    const LWLock& evictLock = evict_locks_[page % evict_locks_.size()];
    return loop([&]() -> Next<void, Pinned> {
      const std::optional<Pinned> pinned =
          placeholder_ ? TryWithPlaceholder(page, evictLock) : TryWithEvictLock(page, evictLock);
      if (pinned) return done(*pinned);
      reached("wait");
      return again();
    });
  }

  // v11. Returns nothing if it waited for another backend.
  [[nodiscard]] std::optional<Pinned> TryWithEvictLock(Page page, const LWLock& evictLock) const {
    if (const std::optional<Pinned> found = LookupAndPin(page)) return found;
    if (!LWLockAcquireOrWait(evictLock, LW_EXCLUSIVE)) return std::nullopt;
    const Pinned pinned = forget([&] { return Load(page); });
    LWLockRelease(evictLock);
    return pinned;
  }

  [[nodiscard]] Pinned Load(Page page) const {
    if (second_lookup_) {
      if (const std::optional<Pinned> found = LookupAndPin(page)) return *found;
    }
    const Buffer victim = GetVictim();
    LWLockAcquire(BufMappingPartitionLock(page), LW_EXCLUSIVE);
    const BufferLookupEnt existing = BufTableInsert(page, BufferLookupEnt::of(victim));
    if (existing.exists()) {
      reached("collision");
      UnpinBuffer(GetBufferDescriptor(victim));
      StrategyFreeBuffer(victim);
      return PinAndRelease(existing.id, page);
    }
    TagVictim(victim, page);
    LWLockRelease(BufMappingPartitionLock(page));
    return {victim, false};
  }

  // v10. Returns nothing if it waited for another backend.
  [[nodiscard]] std::optional<Pinned> TryWithPlaceholder(Page page, const LWLock& evictLock) const {
    const LWLock& newPartitionLock = BufMappingPartitionLock(page);
    LWLockAcquire(newPartitionLock, LW_SHARED);
    BufferLookupEnt existing = BufTableLookup(page);
    if (existing.is_buffer()) reached("hit");
    if (!existing.exists()) {
      LWLockRelease(newPartitionLock);
      LWLockAcquire(evictLock, LW_EXCLUSIVE);
      LWLockAcquire(newPartitionLock, LW_EXCLUSIVE);
      existing = BufTableInsert(page, BufferLookupEnt::placeholder());
      if (!existing.exists()) {
        LWLockRelease(newPartitionLock);
        const Buffer victim = FillPlaceholder(page);
        LWLockRelease(evictLock);
        return Pinned{victim, false};
      }
      reached("collision");
      LWLockRelease(evictLock);
    }
    if (existing.is_buffer()) return PinAndRelease(existing.id, page);
    LWLockRelease(newPartitionLock);
    LWLockAcquire(evictLock, LW_SHARED);
    LWLockRelease(evictLock);
    return std::nullopt;
  }

  [[nodiscard]] Buffer FillPlaceholder(Page page) const {
    const LWLock& newPartitionLock = BufMappingPartitionLock(page);
    const auto remove_placeholder = [&] {
      if (!error_cleanup_) return;
      LWLockAcquire(newPartitionLock, LW_EXCLUSIVE);
      BufTableDelete(page);
      LWLockRelease(newPartitionLock);
    };
    const Buffer victim = with_error_cleanup([&] { return GetVictim(); }, remove_placeholder);
    LWLockAcquire(newPartitionLock, LW_EXCLUSIVE);
    BufTableReplace(page, BufferLookupEnt::of(victim));
    TagVictim(victim, page);
    LWLockRelease(newPartitionLock);
    return victim;
  }

  [[nodiscard]] Buffer GetVictim() const {
    const Buffer victim = GetVictimBuffer();
    if (FailsAt(ErrorAt::between_locks)) ereport_error();
    return victim;
  }

  bool placeholder_;
  bool second_lookup_;
  bool error_cleanup_;
  table<LWLock> evict_locks_;
};

const Registration kEvictLock([] {
  return eviction_model<EvictLock>({
      .name = "eviction/evict-lock",
      .summary = "patches v10 and v11, reconstructed: take a BufferEvict lock before a victim",
      .parameters =
          {
              Parameter::flag("placeholder", false,
                              "v10: insert a placeholder first, whose waiters take the BufferEvict "
                              "lock shared. Otherwise v11, with LWLockAcquireOrWait"),
              Parameter::integer("evict_locks", 4, 1, 32,
                                 "a page's BufferEvict lock is page % evict_locks. v11 has 1024"),
              Parameter::flag("second_lookup", false,
                              "v11 looks the page up again once it has the BufferEvict lock"),
              Parameter::flag("error_cleanup", true,
                              "in v10, an ERROR removes the placeholder before the BufferEvict "
                              "lock is released"),
          },
      .paths = {{"wait", "a backend waits for another's BufferEvict lock"}},
      .can_stash = true,
      .alike = Alike::buffers,
  });
});

}  // namespace
}  // namespace pg
