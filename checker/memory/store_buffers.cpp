#include "memory/store_buffers.h"

#include <algorithm>
#include <utility>

#include "support/varint.h"

namespace lockcheck {

// A plain store need not wait in the buffer. Another thread may touch that location only after it
// has read a later store of this thread, by when this one has arrived, or else the two race and
// that is reported. A guarded store is the same, with the lock's release as the later store. But a
// ghost can put two plain accesses in order without draining the buffer between them, so with
// ghosts they do wait. Guarded by "a ghost does not drain a store buffer, even of a plain store"
// (tests/states).
StoreBufferMemory::StoreBufferMemory(const Layout& layout, MemoryOptions options)
    : layout_(layout), memory_(layout, options), short_buffers_(options.short_buffers) {
  const bool ghosts = std::ranges::count(layout.locations, Storage::ghost, &Location::storage) > 0;
  for (const Location& location : layout.locations) {
    waits_.push_back(location.storage == Storage::plain ? ghosts
                                                        : location.storage != Storage::guarded);
  }
}

bool StoreBufferMemory::drains(const Op& op) const {
  if (op.kind == OpKind::fence || op.kind == OpKind::store) return op.order == Order::seq_cst;
  return (op.kind == OpKind::update || op.kind == OpKind::compare_exchange) &&
         layout_.locations[op.location].storage != Storage::ghost;
}

void StoreBufferMemory::apply(State& state, ThreadId thread, const Op& op, Choice choice,
                              Value written) const {
  if (is_buffered(op)) {
    if (short_buffers_ && state.pending.size() >= kShortBuffer &&
        std::cmp_greater_equal(std::ranges::count(state.pending, thread, &Pending::thread),
                               kShortBuffer)) {
      throw WritesPileUp();
    }
    state.pending.insert(std::ranges::upper_bound(state.pending, thread, {}, &Pending::thread),
                         {thread, op.location, written});
    return;
  }
  if (drains(op)) {
    while (buffered(state, thread)) flush(state, thread);
  }
  memory_.apply(state.memory, thread, op, choice, written);
}

// As under sc, with three changes. A store that goes into the buffer can happen sooner, because
// others see it only once it is flushed, and that is a step of its own. An operation that drains a
// buffer with something in it shows those stores to the others, and so does not move. Nor does a
// plain load of a location whose stores wait, since a flush can change what it reads.
Mover StoreBufferMemory::mover(const State& state, ThreadId thread, const Op& op) const {
  if (is_buffered(op)) return Mover::left;
  if (drains(op) && buffered(state, thread)) return Mover::none;
  if (op.order == Order::plain && waits_[op.location]) return Mover::none;
  return memory_.mover(state.memory, thread, op);
}

bool StoreBufferMemory::buffered(const State& state, ThreadId thread) {
  return std::ranges::find(state.pending, thread, &Pending::thread) != state.pending.end();
}

void StoreBufferMemory::flush(State& state, ThreadId thread) const {
  const auto oldest = std::ranges::find(state.pending, thread, &Pending::thread);
  memory_.apply(state.memory, thread, {.kind = OpKind::store, .location = oldest->location}, {},
                oldest->value);
  state.pending.erase(oldest);
}

Value StoreBufferMemory::visible(const State& state, ThreadId thread, LocationId location) const {
  const auto own = std::find_if(
      state.pending.rbegin(), state.pending.rend(),
      [&](const auto& each) { return each.thread == thread && each.location == location; });
  return own != state.pending.rend() ? own->value : newest(state, location);
}

void StoreBufferMemory::rename(const State& from, const Renaming& renaming, State& to) const {
  memory_.rename(from.memory, renaming, to.memory);
  to.pending.clear();
  for (const auto& [thread, location, value] : from.pending) {
    const ThreadId renamed = renaming.thread(thread);
    to.pending.insert(std::ranges::upper_bound(to.pending, renamed, {}, &Pending::thread),
                      {renamed, renaming.location(location), renaming.value(location, value)});
  }
}

std::size_t StoreBufferMemory::most_bytes(const State& state) const {
  return memory_.most_bytes(state.memory) + state.pending.size() * 3 * kMostVarintBytes;
}

std::byte* StoreBufferMemory::encode(const State& state, std::byte* out) const {
  out = memory_.encode(state.memory, out);
  for (const auto& [thread, location, value] : state.pending) {
    put_varint(out, thread);
    put_varint(out, location);
    put_varint(out, value);
  }
  return out;
}

void StoreBufferMemory::decode(Bytes bytes, State& state) const {
  memory_.decode(bytes, state.memory);
  state.pending.clear();
  const std::byte* in = bytes.data() + memory_.most_bytes(state.memory);
  while (in != bytes.data() + bytes.size()) {
    state.pending.push_back({static_cast<ThreadId>(get_varint(in)),
                             static_cast<LocationId>(get_varint(in)), get_varint(in)});
  }
}

}  // namespace lockcheck
