// A buffer pool and all of bufmgr.c that the eviction protocols share. A protocol derives from it,
// and adds its BufferAlloc.
#pragma once

#include <cstdint>
#include <optional>

#include "buffers/buf_table.h"
#include "buffers/buffer_io.h"
#include "buffers/strategy.h"

namespace pg {

// What BufferAlloc returns.
struct Pinned {
  Buffer buffer = 0;
  bool valid = false;  // it was seen BM_VALID, so its page need not be read
};

class BufferManager : protected BufTable {
 public:
  BufferManager(const Server& server, const PoolOptions& options);
  BufferManager(const BufferManager&) = delete;
  BufferManager& operator=(const BufferManager&) = delete;
  virtual ~BufferManager() = default;

  [[nodiscard]] const PoolOptions& options() const { return options_; }

  // Pins a buffer that holds the page. May raise an ERROR.
  [[nodiscard]] Buffer ReadBuffer(Page page) const;
  void ModifyBuffer(Buffer buffer) const;

  // Requires that the buffer still holds the page, and unpins it.
  void ReleaseBuffer(Buffer buffer, Page page) const;

  void AbortTransaction() const;

  // Drops the page that options().dropped() names.
  void DropRelationBuffers() const;

  // What must hold while nobody is at work.
  void CheckIdle() const;

 protected:
  [[nodiscard]] virtual Pinned BufferAlloc(Page page) const = 0;

  [[nodiscard]] const Server& server() const { return *server_; }
  [[nodiscard]] const BufferDesc& GetBufferDescriptor(Buffer buffer) const {
    return buffers_[buffer];
  }
  [[nodiscard]] bool FailsAt(ErrorAt place, Site site = Site::current()) const {
    return errors_.FailsAt(place, site);
  }
  void StrategyFreeBuffer(Buffer buffer, Site site = Site::current()) const {
    strategy_.StrategyFreeBuffer(buffer, site);
  }

  // How every BufferAlloc starts: pins the page's buffer, under a shared partition lock.
  [[nodiscard]] std::optional<Pinned> LookupAndPin(Page page) const;

  // Pins the buffer that the table named, and releases the page's partition lock.
  [[nodiscard]] Pinned PinAndRelease(Buffer buffer, Page page, Site site = Site::current()) const;

  // A pinned victim that has been written if it was dirty. It is still mapped.
  [[nodiscard]] Victim GetCleanVictim() const;

  enum class Header : std::uint8_t { unlock, keep_locked };

  // A pinned victim with no tag and no entry. With keep_locked, one that had a tag comes back with
  // its header still locked and its old flags still set.
  [[nodiscard]] Buffer GetVictimBuffer(Header header = Header::unlock,
                                       Site site = Site::current()) const;

  // Given the state under the header lock: nobody has pinned or dirtied the victim since we chose
  // it.
  [[nodiscard]] bool VictimIsOurs(BufState state) const;

  // Every change of a tag goes through here, under the partition locks of the old page and the new.
  // `state` is the buffer's, before the change.
  void SetTag(const BufferDesc& buf, BufState state, std::optional<Page> page,
              Site site = Site::current()) const;

  // The bits that a buffer gets with its new tag, and those that it loses with the old.
  [[nodiscard]] BufState NewTagBits() const;
  static constexpr BufState kOldTagBits = BUF_FLAG_MASK | BUF_USAGECOUNT_MASK;

  // Tags a buffer from GetVictimBuffer, under its header lock.
  void TagVictim(Buffer victim, Page page, Site site = Site::current()) const;

 private:
  enum class Invalidation : std::uint8_t { done, tag_changed, pinned };

  [[nodiscard]] bool TryFlushBuffer(const BufferDesc& buf) const;
  [[nodiscard]] bool InvalidateVictimBuffer(const BufferDesc& buf, Page page, Header header) const;
  void NoteRemoval(const BufferDesc& buf, BufState state, Page page) const;

  [[nodiscard]] std::optional<BufferTag> TagIfDropped(const BufferDesc& buf) const;
  [[nodiscard]] bool InvalidateBuffer(const BufferDesc& buf, BufferTag oldTag) const;
  [[nodiscard]] Invalidation TryInvalidate(const BufferDesc& buf, BufferTag oldTag) const;

  void CheckTable() const;
  void CheckBuffer(const BufferDesc& buf) const;

  const Server* server_;
  PoolOptions options_;
  table<BufferDesc> buffers_;
  BufferStrategy strategy_;
  ErrorBudget errors_;
  std::optional<BufferIO> io_;

  // Book-keeping for the properties. A tag changes only under its page's partition lock, so that
  // lock can guard `carried_`, which then costs no thread switch as a ghost would.
  table<var<bool>> carried_;
  std::optional<ghost<std::uint8_t>> evictions_;
};

// PG_TRY round `body`, with `cleanup` as the PG_CATCH, which raises the ERROR again.
template <class Body, class Cleanup>
auto with_error_cleanup(const Body& body, const Cleanup& cleanup, Site site = Site::current()) {
  const auto attempt = [&]() -> std::optional<decltype(body())> {
    try {
      return body();
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  if (const auto result = forget(attempt, site)) return *result;
  cleanup();
  throw Error{};
}

}  // namespace pg
