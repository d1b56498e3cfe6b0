#include "engines/states/growth.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <map>
#include <set>

#include "engines/states/store/hashing.h"

namespace lockcheck::states {
namespace {

constexpr std::uint64_t kMostSampled = 200'000;

// Counts different things by their hashes, which is close enough for advice.
class Variety {
 public:
  void add(std::uint64_t hash) {
    seen_.reserve(1);
    seen_.insert(hash | 1U);
  }
  [[nodiscard]] std::uint64_t count() const { return seen_.size(); }

 private:
  KeySet seen_{HashMask(64)};
};

struct Object {
  std::vector<LocationId> locations;
  Variety values;
};

struct LikeThreads {
  std::vector<ThreadId> threads;
  std::set<const Node*> places;
};

// "buffer 2.tag" is part of "buffer *.tag".
std::string without_indexes(const std::string& name) {
  std::string general;
  for (const char each : name) {
    const bool digit = each >= '0' && each <= '9';
    if (!digit || !general.ends_with('*')) general += digit ? '*' : each;
  }
  return general;
}

Multiplier describe(const LikeThreads& like, const Layout& layout) {
  std::map<std::pair<std::string_view, std::uint32_t>, std::uint64_t> by_line;
  for (const Node* node : like.places) ++by_line[{node->position.file, node->position.line}];
  const auto& [line, places] =
      *std::ranges::max_element(by_line, {}, [](const auto& each) { return each.second; });
  std::string name = layout.threads[like.threads.front()].name;
  if (like.threads.size() > 1) name += fmt::format(" and {} like it", like.threads.size() - 1);
  return {name, like.places.size(),
          places > 1 ? fmt::format("{} at {}:{}", places, line.first, line.second) : ""};
}

void greatest_first(std::vector<Multiplier>& list) {
  std::erase_if(list, [](const Multiplier& each) { return each.values < 2; });
  std::ranges::stable_sort(list, std::greater(), &Multiplier::values);
}

std::vector<Key> sample(const std::vector<Level>& levels) {
  std::uint64_t total = 0;
  for (const Level& level : levels) {
    for (const Chunk& chunk : level) total += chunk.size();
  }
  const std::uint64_t stride = total / kMostSampled + 1;
  std::vector<Key> keys;
  std::uint64_t at = 0;
  for (const Level& level : levels) {
    for (const Chunk& chunk : level) {
      for (; at < chunk.size(); at += stride) keys.push_back(chunk[at]);
      at -= chunk.size();
    }
  }
  return keys;
}

class Varieties {
 public:
  explicit Varieties(const Layout& layout) : layout_(layout) {
    for (LocationId id = 0; id < layout.locations.size(); ++id) {
      objects_[without_indexes(layout.locations[id].name)].locations.push_back(id);
    }
    for (ThreadId id = 0; id < layout.threads.size(); ++id) {
      const Thread& thread = layout.threads[id];
      LikeThreads& like = groups_[{thread.role.has_value(), thread.role.value_or(thread.body)}];
      like.threads.push_back(id);
      group_of_.push_back(&like);
    }
  }

  void add_place(ThreadId thread, const Node& node) { group_of_[thread]->places.insert(&node); }

  void add_memory(Bytes memory, const std::function<Value(LocationId)>& newest) {
    std::uint64_t all = 0;
    for (auto& [name, object] : objects_) {
      std::uint64_t hash = 0;
      for (const LocationId id : object.locations) hash = mix(hash + newest(id) + 1);
      object.values.add(hash);
      all = mix(all + hash);
    }
    values_.add(all);
    memories_.add(XXH3_64bits(memory.data(), memory.size()));
    ++sampled_;
  }

  [[nodiscard]] Growth growth() const {
    if (sampled_ == 0) return {};
    Growth growth{sampled_, {}, {}, values_.count(), memories_.count()};
    for (const auto& [role, like] : groups_) growth.threads.push_back(describe(like, layout_));
    for (const auto& [name, object] : objects_) {
      const std::string& first = layout_.locations[object.locations.front()].name;
      growth.objects.push_back({object.locations.size() > 1 ? name : first, object.values.count()});
    }
    greatest_first(growth.threads);
    greatest_first(growth.objects);
    return growth;
  }

 private:
  const Layout& layout_;
  std::map<std::string, Object> objects_;
  std::map<std::pair<bool, std::uint32_t>, LikeThreads> groups_;
  std::vector<LikeThreads*> group_of_;  // by thread
  Variety values_;
  Variety memories_;
  std::uint64_t sampled_ = 0;
};

}  // namespace

Growth explain_growth(Exploration& exploration) {
  Varieties varieties(exploration.program().layout());
  Worker& worker = exploration.worker();
  for (const Key key : sample(exploration.levels())) {
    const StateRef state = worker.keys.state_of(key);
    worker.machine->load(state);
    for (ThreadId thread = 0; thread < state.standing.size(); ++thread)
      varieties.add_place(thread, *state.standing[thread]);
    varieties.add_memory(state.memory, [&](LocationId id) { return worker.machine->newest(id); });
  }
  return varieties.growth();
}

Growth explain_growth(ProductSearch& search) {
  const Program& program = search.program();
  Varieties varieties(program.layout());
  const Cells cells(program.layout());
  Cells::Image image = cells.initial();
  std::set<InternTable::Id> seen;
  search.sample(kMostSampled, [&](Bytes memory, std::span<const InternTable::Id> sets) {
    for (ThreadId thread = 0; thread < sets.size(); ++thread) {
      if (!seen.insert(sets[thread]).second) continue;
      for (const NodeId node : search.sets().members(sets[thread]))
        varieties.add_place(thread, program.node(node));
    }
    std::ranges::copy(memory, image.begin());
    varieties.add_memory(memory, [&](LocationId id) { return cells.get(image, id); });
  });
  return varieties.growth();
}

}  // namespace lockcheck::states
