#include "engines/states/store/uncovered_states.h"

#include <algorithm>
#include <ranges>

namespace lockcheck::states {
namespace {

constexpr std::size_t kBytesBesideGroup = 16;
constexpr std::size_t kGroupsAhead = 8;

}  // namespace

UncoveredStates::Slot& UncoveredStates::slot_for(std::uint64_t hash) {
  std::size_t at = home(hash);
  while (!slots_[at].entries.empty() && slots_[at].hash != hash) {
    if (++at == slots_.size()) at = 0;
  }
  return slots_[at];
}

std::vector<UncoveredStates::Entry>& UncoveredStates::group(std::uint64_t hash) {
  if (groups_ * 4 >= slots_.size() * 3) {
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 3 / 2 + 8))) {
      if (!slot.entries.empty()) slot_for(slot.hash) = std::move(slot);
    }
  }
  Slot& slot = slot_for(hash);
  slot.hash = hash;
  return slot.entries;
}

void UncoveredStates::add(std::vector<Entry>& group, const Entry& entry) {
  const std::size_t room = group.capacity();
  group.push_back(entry);
  groups_ += room == 0 ? 1 : 0;
  entry_bytes_ += (group.capacity() - room) * sizeof(Entry) + (room == 0 ? kBytesBesideGroup : 0);
}

CoverWorker::CoverWorker(Program& program, const MachineOptions& options, HashMask mask,
                         unsigned shard_bits)
    : machine_(make_machine(program, options)),
      mask_(mask),
      shard_bits_(shard_bits),
      by_shard_(std::size_t{1} << shard_bits, Arrivals(program.layout().threads.size())),
      mirrors_(program.layout().threads.size()),
      stored_(ViewMemory(program.layout(), options.memory).format()),
      arrival_(ViewMemory(program.layout(), options.memory).format()) {}

Arrivals::Form CoverWorker::form_of(StateRef state) {
  stored_.read(state.memory);
  std::uint64_t group = stored_.fixed_part();
  for (const Node* node : state.standing) group = (group + node->id) * 0x9E3779B97F4A7C15ULL;
  return {stored_.freedoms(), mask_(mix(group)), 1};
}

void CoverWorker::sort_into_shards(const StateList& states) {
  std::vector<Arrivals::Form> forms;
  for (std::size_t at = 0; at < states.size(); ++at) {
    mirrors_.clear();
    machine_->mirrors(states[at], mirrors_);
    forms.assign(1, form_of(states[at]));
    for (std::size_t mirror = 0; mirror < mirrors_.size(); ++mirror) {
      forms.push_back(form_of(mirrors_[mirror]));
      forms.front().group = std::min(forms.front().group, forms.back().group);
    }
    forms.front().forms = static_cast<std::uint32_t>(forms.size());
    // The least of several hashes is seldom large, so it is hashed again.
    Arrivals& out = by_shard_[mask_(mix(forms.front().group)) >> (64 - shard_bits_)];
    out.forms.insert(out.forms.end(), forms.begin(), forms.end());
    out.states.add(states[at]);
    for (std::size_t mirror = 0; mirror < mirrors_.size(); ++mirror)
      out.states.add(mirrors_[mirror]);
  }
}

// Whether that one of the two makes the other needless.
bool CoverWorker::wins(Winner winner, StateRef stored, StateRef arrival, bool same_freedoms) {
  if (!std::ranges::equal(stored.standing, arrival.standing)) return false;
  if (same_freedoms && stored.memory.size() == arrival.memory.size() &&
      std::memcmp(stored.memory.data(), arrival.memory.data(), stored.memory.size()) == 0)
    return true;
  stored_.read(stored.memory);
  if (std::exchange(arrival_read_, arrival.memory.data()) != arrival.memory.data())
    arrival_.read(arrival.memory);
  EncodedViews& one = winner == Winner::stored ? stored_ : arrival_;
  EncodedViews& other = winner == Winner::stored ? arrival_ : stored_;
  return one.covers(other) &&
         (!same_freedoms || one.writes() < other.writes() || !other.covers(one));
}

bool CoverWorker::is_covered(const Arrivals& arrivals, std::size_t first,
                             std::span<const UncoveredStates::Entry> group, StateKeys& keys) {
  for (std::size_t at = first; at < first + arrivals.forms[first].forms; ++at) {
    const Freedoms freedoms = arrivals.forms[at].freedoms;
    for (const UncoveredStates::Entry& entry : std::views::reverse(group)) {
      if (entry.freedoms.include(freedoms) && wins(Winner::stored, keys.state_of(entry.key),
                                                   arrivals.states[at], entry.freedoms == freedoms))
        return true;
    }
  }
  return false;
}

void CoverWorker::deliver(Arrivals& arrivals, UncoveredStates& shard, StateKeys& keys,
                          std::vector<Key>& kept) {
  const std::vector<Arrivals::Form>& forms = arrivals.forms;
  arrival_read_ = nullptr;
  for (std::size_t first = 0; first < forms.size(); first += forms[first].forms) {
    if (first + kGroupsAhead < forms.size()) {
      shard.prefetch_group(forms[first + kGroupsAhead].group);
      shard.prefetch_entries(forms[first + kGroupsAhead / 2].group);
    }
    std::vector<UncoveredStates::Entry>& group = shard.group(forms[first].group);
    if (is_covered(arrivals, first, group, keys)) continue;
    kept.push_back(keys.key_of(arrivals.states[first]));
    for (std::size_t at = first; at < first + forms[first].forms; ++at) {
      const Freedoms freedoms = forms[at].freedoms;
      std::erase_if(group, [&](const UncoveredStates::Entry& entry) {
        if (!freedoms.include(entry.freedoms) ||
            !wins(Winner::arrival, keys.state_of(entry.key), arrivals.states[at],
                  entry.freedoms == freedoms))
          return false;
        shard.dropped().push_back(entry.key);
        return true;
      });
    }
    shard.add(group, {forms[first].freedoms, kept.back()});
  }
  arrivals.states.clear();
  arrivals.forms.clear();
}

}  // namespace lockcheck::states
