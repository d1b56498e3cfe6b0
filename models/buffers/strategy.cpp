#include "buffers/strategy.h"

#include "buffers/free_link.h"
#include "primitives/error.h"

namespace pg {
namespace {

Victim ReadVictim(const BufferDesc& buf, BufState state) {
  if ((state & BM_TAG_VALID) == 0) return {buf.buf_id, std::nullopt, false};
  return {buf.buf_id, ReadBufferTag(buf).block, (state & BM_DIRTY) != 0};
}

[[noreturn]] void no_unpinned_buffers() {
  reached("all-pinned");
  ereport_error("ERROR: no unpinned buffers available");
}

}  // namespace

BufferStrategy::BufferStrategy(const Server& server, const PoolOptions& options,
                               const table<BufferDesc>& buffers)
    : buffers_(&buffers) {
  if (options.victim == VictimChoice::clock) nextVictimBuffer_.emplace(server, "nextVictimBuffer");
  if (!options.has_free_list) return;
  const slock_t lock("buffer_strategy_lock");
  const auto link = [&](Buffer buffer) {
    const Link next = buffer + 1 < options.buffers ? Link(buffer + 1) : FREENEXT_END_OF_LIST;
    return var<Link>(text("buffer ", buffer, ".freeNext"),
                     options.cold ? next : FREENEXT_NOT_IN_LIST, lock, show_link);
  };
  free_list_ = FreeList{
      lock, var<Link>("firstFreeBuffer", options.cold ? 0 : FREENEXT_END_OF_LIST, lock, show_link),
      table<var<Link>>(options.buffers, link)};
}

Victim BufferStrategy::StrategyGetBuffer(Site site) const {
  return call({"StrategyGetBuffer", site}, [&] {
    if (const std::optional<Victim> victim = FromFreeList()) return *victim;
    return nextVictimBuffer_ ? ClockSweep() : AnyUnpinned();
  });
}

void BufferStrategy::StrategyFreeBuffer(Buffer buffer, Site site) const {
  if (!free_list_) return;
  const FreeList& list = *free_list_;
  call({"StrategyFreeBuffer", site}, (*buffers_)[buffer], [&] {
    with_spinlock(list.lock, [&] {
      if (list.freeNext[buffer].read() != FREENEXT_NOT_IN_LIST) return;
      list.freeNext[buffer].write(list.firstFreeBuffer.read());
      list.firstFreeBuffer.write(Link(buffer));
    });
  });
}

bool BufferStrategy::peek_listed(Buffer buffer) const {
  return free_list_ && free_list_->freeNext[buffer].peek() != FREENEXT_NOT_IN_LIST;
}

// The sweep ignores this list, so a listed buffer can be in use.
std::optional<Victim> BufferStrategy::FromFreeList() const {
  if (!free_list_) return std::nullopt;
  const FreeList& list = *free_list_;
  const auto pop = [&] {
    const Link first = list.firstFreeBuffer.read();
    if (first == FREENEXT_END_OF_LIST) return first;
    list.firstFreeBuffer.write(list.freeNext[first].read());
    list.freeNext[first].write(FREENEXT_NOT_IN_LIST);
    return first;
  };
  return loop([&]() -> Next<void, std::optional<Victim>> {
    const Link first = with_spinlock(list.lock, pop);
    if (first == FREENEXT_END_OF_LIST) return done(std::optional<Victim>{});
    const std::optional<Victim> victim = Examine(first, Ageing::no).victim;
    if (!victim) return again();
    reached("free-buffer");
    return done(victim);
  });
}

// Stands for every replacement policy: one pass, from any buffer.
Victim BufferStrategy::AnyUnpinned() const {
  const int count = buffers_->size();
  const Buffer first = choose(count, "the first buffer to try");
  return loop(0, [&](int tried) -> Next<int, Victim> {
    if (tried == count) no_unpinned_buffers();
    const Look look = Examine((first + tried) % count, Ageing::no);
    if (look.victim) return done(*look.victim);
    return again(tried + 1);
  });
}

Victim BufferStrategy::ClockSweep() const {
  const int NBuffers = buffers_->size();
  return loop(NBuffers, [&](int trycounter) -> Next<int, Victim> {
    if (trycounter == 0) no_unpinned_buffers();
    const Look look = Examine(ClockSweepTick(), Ageing::yes);
    if (look.victim) return done(*look.victim);
    if (look.aged) reached("usage-decrement");
    return again(look.aged ? NBuffers : trycounter - 1);
  });
}

// The hand wraps at once. PostgreSQL wraps it later, which only its count of passes can tell.
Buffer BufferStrategy::ClockSweepTick() const {
  const auto advance = [&](std::uint8_t hand) {
    return std::uint8_t((hand + 1) % buffers_->size());
  };
  return call("ClockSweepTick",
              [&] { return nextVictimBuffer_->modify("fetch_add", advance, Whole{}); });
}

BufferStrategy::Look BufferStrategy::Examine(Buffer buffer, Ageing ageing) const {
  const BufferDesc& buf = (*buffers_)[buffer];
  return forget([&] {
    return buf.options.form == HeaderForm::from_19 ? ExamineByCompareExchange(buf)
                                                   : ExamineLocked(buf, ageing);
  });
}

BufferStrategy::Look BufferStrategy::ExamineLocked(const BufferDesc& buf, Ageing ageing) {
  const BufState state = LockBufHdr(buf);
  const bool pinned = BUF_STATE_GET_REFCOUNT(state) != 0;
  if (pinned || BUF_STATE_GET_USAGECOUNT(state) != 0) {
    const bool aged = !pinned && ageing == Ageing::yes;
    UnlockBufHdr(buf, aged ? state - BUF_USAGECOUNT_ONE : state);
    return {std::nullopt, aged};
  }
  // PostgreSQL reads the tag later, trusting its pin. The abstract tag needs the lock.
  std::optional<Victim> victim;
  if (buf.abstract) victim = ReadVictim(buf, state);
  PinBuffer_Locked(buf, state);
  return {victim ? victim : ReadVictim(buf, state), false};
}

BufferStrategy::Look BufferStrategy::ExamineByCompareExchange(const BufferDesc& buf) {
  using Seen = std::optional<BufState>;
  return loop(Seen{}, [&](Seen seen) -> Next<Seen, Look> {
    if (!seen) return again(ReadBufState(buf));
    BufState state = *seen;
    if (BUF_STATE_GET_REFCOUNT(state) != 0) return done(Look{});
    if ((state & BM_LOCKED) != 0) return again(WaitBufHdrUnlocked(buf));
    const bool used = BUF_STATE_GET_USAGECOUNT(state) != 0;
    const auto next = BufState(used ? state - BUF_USAGECOUNT_ONE : state + BUF_REFCOUNT_ONE);
    if (!pg_atomic_compare_exchange(buf.real->state, state, next)) return again(state);
    if (used) return done(Look{std::nullopt, true});
    buf.pinned.set(true);
    return done(Look{ReadVictim(buf, state), false});
  });
}

}  // namespace pg
