#include "sources/c/infer/locations.h"

#include <fmt/format.h>

#include <bit>

#include "sources/common/lock_word.h"

namespace lockcheck::c {
namespace {

ValueParts parts_of(const std::vector<NamedBits>& all, Value word) {
  ValueParts parts;
  for (const auto& [name, mask, is_field] : all) {
    if (is_field && mask != 0) {
      const std::string number = std::to_string((word & mask) >> std::countr_zero(mask));
      parts.push_back({name, number, fmt::format("{} {}", name, number)});
    } else if ((word & mask) != 0) {
      parts.push_back({name, std::nullopt, name});
    }
    word &= ~mask;
  }
  const std::string rest = fmt::format("{:#x}", word);
  if (word != 0) parts.push_back({rest, std::nullopt, rest});
  return parts;
}

Storage storage_of(const PieceFacts& piece, bool is_ghost) {
  const auto is = [&](unsigned seen) { return (piece.seen & seen) != 0; };
  if (is_ghost) return Storage::ghost;
  if (is(PieceFacts::semaphore)) return Storage::sync;
  if (is(PieceFacts::atomic)) return is(PieceFacts::plain) ? Storage::mixed : Storage::atomic;
  return piece.guards.empty() ? Storage::plain : Storage::guarded;
}

}  // namespace

Locations::Locations(const World& world, const Sharing& sharing, const Likeness& likeness,
                     const Names& names)
    : world_(world) {
  std::map<Address, LocationId> pieces;
  for (const auto& [start, piece] : sharing.pieces()) {
    pieces[start] = pieces_[start] = layout_.locations.size();
    add_piece(start, piece, names);
    layout_.locations.back().initial = sharing.initial(start, piece.size);
  }
  std::map<Address, LocationId> lock_words;
  for (const auto& [address, use] : sharing.locks()) {
    const Lock& lock = locks_[address] = {static_cast<LockId>(layout_.locks.size()),
                                          static_cast<LocationId>(layout_.locations.size()),
                                          use == LockUse::tried};
    layout_.locks.push_back(unique(names.of_lock(address)));
    if (use == LockUse::noted) continue;
    lock_words[address] = lock.location;
    layout_.locations.push_back({.name = layout_.locks.back(),
                                 .storage = Storage::sync,
                                 .width = 1,
                                 .show = show_lock_word,
                                 .lock = lock.id});
  }

  for (ThreadId thread = 0; thread < world.processes.size(); ++thread) {
    layout_.threads.push_back({world.processes[thread].name, thread});
    if (likeness.is_alike[thread]) layout_.threads.back().role = world.processes[thread].group;
  }
  layout_.identities = likeness.identities;
  for (const Identities& each : likeness.identities) {
    add_rows(each, pieces);
    add_rows(each, lock_words);
  }
  for (const Term& path : world.model.paths) layout_.paths.push_back(path.name);
  for (const Term& measure : world.model.measures) layout_.measures.push_back(measure.name);
  layout_.has_idle_check = !world.idle_checks.empty();
  layout_.has_end_check = !world.end_checks.empty();
}

std::string Locations::unique(const std::string& name) {
  const unsigned uses = ++uses_of_names_[name];
  return uses == 1 ? name : fmt::format("{} ({})", name, uses);
}

void Locations::add_piece(Address start, const PieceFacts& piece, const Names& names) {
  const Names::Named named = names.at(start, piece.size);
  Location location{
      .name = unique(named.name),
      .storage = storage_of(piece, world_.shared[index_of(object_of(start))].is_ghost),
      .width = static_cast<std::uint8_t>(piece.size <= kWordSize ? std::bit_ceil(piece.size) : 1),
      .show = {},
      .names_threads = (piece.seen & PieceFacts::identity) != 0};
  if (location.storage == Storage::sync &&
      (piece.seen & (PieceFacts::plain | PieceFacts::atomic)) != 0)
    throw ModelError(named.name + " is a semaphore, so a process may only wait for it and post it");

  if (piece.size > kWordSize) {
    location.show = [size = piece.size](Value) { return fmt::format("its first {} bytes", size); };
  } else if (const auto bits = world_.bits.find(start); bits != world_.bits.end()) {
    location.parts = [&all = bits->second](Value word) { return parts_of(all, word); };
    location.show = [&all = bits->second](Value word) {
      std::string text;
      for (const ValuePart& part : parts_of(all, word)) text += "|" + part.text;
      return text.empty() ? "0" : text.substr(1);
    };
  } else {
    location.show = [&names, type = named.type](Value value) { return names.show(type, value); };
  }
  layout_.locations.push_back(std::move(location));
  extents_.push_back({start, piece.size});
}

void Locations::add_rows(const Identities& identities,
                         const std::map<Address, LocationId>& by_address) {
  const auto& [starts, span] = identities;
  const Address first = **std::ranges::find_if(starts, &std::optional<Value>::has_value);
  for (auto each = by_address.lower_bound(first);
       each != by_address.end() && each->first < first + span; ++each) {
    std::vector<LocationId> row;
    for (const std::optional<Value>& start : starts) {
      const auto found = start ? by_address.find(each->first - first + *start) : by_address.end();
      if (start && found == by_address.end()) break;
      row.push_back(start ? found->second : kNoLocation);
    }
    if (row.size() == starts.size()) layout_.per_thread.push_back(std::move(row));
  }
}

Op Locations::op_for(const Request& request) const {
  Op op = request.op;
  if (!op.accesses()) return op;
  if (request.via == Via::lock) {
    const Lock& lock = locks_.find(request.address)->second;
    op.location = lock.location;
    if (lock.is_tried) op.role = LockRole::none;
    return op;
  }
  op.location = pieces_.find(request.address)->second;
  if (layout_.locations[op.location].storage == Storage::ghost) {
    return {.kind = OpKind::update,
            .may_block = op.may_block,
            .may_rest = op.may_rest,
            .location = op.location};
  }
  if (op.order == Order::plain && world_.racy.find(request.address) != nullptr)
    op.order = Order::relaxed;
  return op;
}

LockState Locations::lock_state(const Process& process, const Request* pending) const {
  const auto numbered = [&](Address lock, bool exclusive) {
    return LockHold{locks_.find(lock)->second.id, exclusive};
  };
  LockState state;
  for (const Hold& each : process.held) state.held.push_back(numbered(each.lock, each.exclusive));
  if (pending != nullptr && pending->via == Via::lock && pending->op.may_block) {
    state.wanted = numbered(pending->address, pending->op.role != LockRole::acquire_shared);
  } else if (pending != nullptr && process.wanted) {
    state.wanted = numbered(process.wanted->lock, process.wanted->exclusive);
    state.only_watches = process.only_watches;
  }
  return state;
}

void Locations::write_to(Memory& memory, std::span<const Value> values) const {
  for (LocationId location = 0; location < extents_.size(); ++location) {
    const auto [start, size] = extents_[location];
    if (size <= kWordSize && values[location] != layout_.locations[location].initial)
      memory.store(start, size, values[location]);
  }
}

}  // namespace lockcheck::c
