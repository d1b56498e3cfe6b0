// Patches v1 to v9 of "BufferAlloc: don't take two simultaneous locks": unmap the victim and
// release its partition lock, and only then take the new page's.
//
// This is a reconstruction from the discussion on pgsql-hackers, without the patches.
#include "eviction/workload.h"

namespace pg {
namespace {

enum class GiveUp : std::uint8_t {
  unpin_then_free,
  free_then_unpin,
  unpin_only,
  ignore,
  free_only,
};

enum class TagWrite : std::uint8_t { locked, header_kept_locked, fetch_or, fetch_or_once };

constexpr auto kOnCollision = Parameter::one_of<GiveUp>(
    "on_collision",
    {{"unpin-then-free", GiveUp::unpin_then_free},
     {"free-then-unpin", GiveUp::free_then_unpin},
     {"unpin-only", GiveUp::unpin_only},
     {"ignore", GiveUp::ignore},
     {"free-only", GiveUp::free_only}},
    "what becomes of the victim if another backend has mapped the page meanwhile");

constexpr auto kOnError =
    Parameter::one_of<GiveUp>("on_error",
                              {{"unpin-only", GiveUp::unpin_only},
                               {"unpin-then-free", GiveUp::unpin_then_free},
                               {"free-then-unpin", GiveUp::free_then_unpin}},
                              "what becomes of the victim after an ERROR between the locks");

constexpr auto kTagWrite = Parameter::one_of<TagWrite>(
    "tag_write",
    {{"locked", TagWrite::locked},
     {"header-kept-locked", TagWrite::header_kept_locked},
     {"fetch-or", TagWrite::fetch_or},
     {"fetch-or-once", TagWrite::fetch_or_once}},
    "the new tag is written under the header lock; under that lock, held since the old tag was "
    "cleared; unlocked, with a fetch_or of the flags that is repeated if the header was locked "
    "(v3); or with one fetch_or");

bool by_fetch_or(TagWrite how) {
  return how == TagWrite::fetch_or || how == TagWrite::fetch_or_once;
}

// A fetch_or needs the real state word.
PoolOptions pool_options_of(const Parameters& params) {
  PoolOptions options = PoolOptions::from(params);
  if (by_fetch_or(params.choice(kTagWrite))) options.header.form = HeaderForm::up_to_18;
  return options;
}

class ReleaseThenAcquire final : public BufferManager {
 public:
  ReleaseThenAcquire(const Server& server, const Parameters& params)
      : BufferManager(server, pool_options_of(params)),
        on_collision_(params.choice(kOnCollision)),
        on_error_(params.choice(kOnError)),
        error_returns_stash_(params.flag("error_returns_stash")),
        tag_write_(params.choice(kTagWrite)) {}

 private:
  [[nodiscard]] Pinned BufferAlloc(Page page) const override {
    if (const std::optional<Pinned> found = LookupAndPin(page)) return *found;

    const Buffer victim = GetVictimBuffer(
        tag_write_ == TagWrite::header_kept_locked ? Header::keep_locked : Header::unlock);

    // No partition lock is held here, and only our pin says that the victim is taken.
    if (FailsAt(ErrorAt::between_locks)) {
      if (error_returns_stash_) ReturnStashedEntry(page);
      GiveUpVictim(victim, on_error_);
      ereport_error();
    }

    LWLockAcquire(BufMappingPartitionLock(page), LW_EXCLUSIVE);
    const BufferLookupEnt existing = BufTableInsert(page, BufferLookupEnt::of(victim));
    if (existing.exists() && on_collision_ != GiveUp::ignore) {
      reached("collision");
      GiveUpVictim(victim, on_collision_);
      return PinAndRelease(existing.id, page);
    }

    WriteTag(victim, page);
    LWLockRelease(BufMappingPartitionLock(page));
    return {victim, false};
  }

  void GiveUpVictim(Buffer victim, GiveUp how) const {
    const BufferDesc& buf = GetBufferDescriptor(victim);
    forget([&] {
      if (BufHdrHeldByMe(buf)) UnlockBufHdrExt(buf, ReadBufState(buf), 0, kOldTagBits);
    });
    if (how == GiveUp::free_then_unpin || how == GiveUp::free_only) StrategyFreeBuffer(victim);
    if (how != GiveUp::free_only) UnpinBuffer(buf);
    if (how == GiveUp::unpin_then_free) StrategyFreeBuffer(victim);
  }

  void WriteTag(Buffer victim, Page page) const {
    const BufferDesc& buf = GetBufferDescriptor(victim);
    if (by_fetch_or(tag_write_)) {
      SetTag(buf, 0, page);
      return FetchOrFlags(buf);
    }
    if (!BufHdrHeldByMe(buf)) return TagVictim(victim, page);
    SetTag(buf, 0, page);
    UnlockBufHdrExt(buf, ReadBufState(buf), NewTagBits(), kOldTagBits);
  }

  // Patch v3. Whoever holds the header lock will overwrite the flags as it unlocks.
  void FetchOrFlags(const BufferDesc& buf) const {
    const auto was_locked = [](BufState old) { return (old & BM_LOCKED) != 0; };
    loop([&]() -> Next<> {
      if (!pg_atomic_fetch_or(buf.real->state, NewTagBits(), was_locked)) return done();
      reached("header-busy");
      if (tag_write_ == TagWrite::fetch_or_once) return done();
      WaitBufHdrUnlocked(buf);
      return again();
    });
  }

  GiveUp on_collision_;
  GiveUp on_error_;
  bool error_returns_stash_;
  TagWrite tag_write_;
};

const Registration kReleaseThenAcquire([] {
  return eviction_model<ReleaseThenAcquire>({
      .name = "eviction/release-then-acquire",
      .summary =
          "patches v1 to v9, reconstructed: release the old partition lock, then take the new",
      .parameters =
          {
              kOnCollision,
              kOnError,
              Parameter::flag("error_returns_stash", false,
                              "an ERROR between the locks frees the stashed entry"),
              kTagWrite,
          },
      .paths = {{"header-busy", "the fetch_or of the flags finds the header locked"}},
      .can_stash = true,
      .alike = Alike::partitions,
  });
});

}  // namespace
}  // namespace pg
