#include "sources/c/infer/liveness.h"

#include <llvm/ADT/SmallVector.h>

namespace lockcheck::c {
namespace {

// All processes share what is learned, so an address does not say whose it is.
Address without_owner(Address address) {
  const ObjectId object = object_of(address);
  if (!is_private(object) || owner_of(object) == 0) return address;
  return private_address(1, (object & kHeapBit) != 0, index_of(object)) + offset_of(address);
}

}  // namespace

Liveness::PointId Liveness::point_of(const Process& process) {
  std::vector<Value> calls;
  calls.reserve(process.calls.size());
  for (const Call& each : process.calls) calls.push_back(start_of(each.function->id) + each.at);
  return point_of(std::move(calls));
}

Liveness::PointId Liveness::point_of(std::vector<Value> calls) {
  const auto [entry, is_new] = ids_.try_emplace(std::move(calls), points_.size());
  if (is_new) points_.emplace_back();
  return entry->second;
}

bool Liveness::add_step(std::optional<PointId> from, std::optional<PointId> to, Memory& memory) {
  bool taught = false;
  llvm::SmallDenseMap<Address, Written, 32, AddressKeys> written;
  memory.end_step([&](Address address, const Memory::Word& word) {
    if (!from) return;
    address = without_owner(address);
    if (word.used != 0) taught |= make_live(*from, address, word.used, {0, word.counted});
    if ((word.defined | word.counted) != 0) written[address] = {word.defined, word.counted};
  });
  if (!from || !to) return taught;

  const auto [entry, is_new] = points_[*to].sources.try_emplace(*from);
  Steps& steps = entry->second;
  bool changed = is_new;
  for (auto& [address, known] : steps) {
    const ByteMask defined = written.lookup(address).defined;
    changed |= (known.defined & ~defined) != 0;
    known.defined &= defined;
  }
  for (const auto& [address, now] : written) {
    if (is_new) steps[address] = now;
    if (now.counted == 0 || (now.counted & ~steps[address].counted) == 0) continue;
    steps[address].counted |= now.counted;
    changed = true;
  }
  if (!changed) return taught;

  std::vector<std::pair<Address, ByteMask>> live;
  for (const auto& [address, bytes] : points_[*to].words) live.emplace_back(address, bytes.live);
  for (const auto& [address, bytes] : live)
    taught |= make_live(*from, address, bytes, steps.lookup(address));
  return taught || is_new;
}

// `bytes` are live at the end of steps from `point` that write `after`.
bool Liveness::make_live(PointId point, Address word, ByteMask bytes, Written after) {
  struct Task {
    PointId point;
    ByteMask bytes;
    Written after;
  };
  bool grew = false;
  for (llvm::SmallVector<Task> tasks = {{point, bytes, after}}; !tasks.empty();) {
    const Task task = tasks.pop_back_val();
    ByteMask needed = task.bytes & ~task.after.defined;
    if ((needed & task.after.counted) != 0) needed |= task.after.counted;
    if (needed == 0) continue;
    Bytes& known = points_[task.point].words[word];
    if ((needed & ~known.live) == 0) continue;
    grew = true;
    known.live |= needed;
    dropped_too_much_ |= (known.live & known.dropped) != 0;
    for (const auto& [source, steps] : points_[task.point].sources)
      tasks.push_back({source, known.live, steps.lookup(word)});
  }
  return grew;
}

void Liveness::begin_search() {
  for (Point& point : points_) {
    point.drops = true;
    for (auto& [address, bytes] : point.words) bytes = {bytes.live, bytes.live, 0};
  }
  dropped_too_much_ = false;
}

Value Liveness::without_dead(PointId point, Address address, const Memory::Word& word) {
  if (!points_[point].drops) return word.value;
  Bytes& bytes = points_[point].words[without_owner(address)];
  bytes.dropped |= bytes_in(word.value ^ word.base) & ~bytes.kept;
  dropped_too_much_ |= (bytes.live & bytes.dropped) != 0;
  return word.base ^ ((word.value ^ word.base) & bits_in(bytes.kept));
}

void Liveness::save(Message& out) const {
  std::vector<const std::vector<Value>*> calls(points_.size());
  for (const auto& [each, id] : ids_) calls[id] = &each;
  put_number(out, points_.size());
  for (PointId id = 0; id < points_.size(); ++id) {
    put_number(out, calls[id]->size());
    for (const Value call : *calls[id]) put_number(out, call);
    put_number(out, points_[id].words.size());
    for (const auto& [address, bytes] : points_[id].words) {
      put_number(out, address);
      put_number(out, bytes.live);
    }
    put_number(out, points_[id].sources.size());
    for (const auto& [source, steps] : points_[id].sources) {
      put_number(out, source);
      put_number(out, steps.size());
      for (const auto& [address, written] : steps) {
        for (const Value each : {address, Value{written.defined}, Value{written.counted}})
          put_number(out, each);
      }
    }
  }
}

void Liveness::load(WireReader& in) {
  *this = {};
  const auto address = [&] { return in.number_below(start_of(2 * kSymbolBit)); };
  const Value count = in.number();
  while (points_.size() < count) {
    std::vector<Value> calls;
    for (Value left = in.number(); left > 0; --left) calls.push_back(in.number());
    Point& point = points_[point_of(std::move(calls))];
    for (Value left = in.number(); left > 0; --left) {
      Bytes& bytes = point.words[address()];
      bytes.live = in.number();
    }
    for (Value left = in.number(); left > 0; --left) {
      Steps& steps = point.sources[in.number_below(count)];
      for (Value words = in.number(); words > 0; --words) {
        Written& written = steps[address()];
        written.defined = in.number();
        written.counted = in.number();
      }
    }
  }
}

}  // namespace lockcheck::c
