#include "engines/states/products/product_comparer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace lockcheck::states {
namespace {

constexpr std::array<std::uint16_t, 1> kNoRenaming = {Symmetry::kIdentity};

// Gives threads different places, each from its own choices (Kuhn, 1955).
class Seating {
 public:
  bool seat(std::uint32_t thread, std::uint64_t choices) {
    choices_[thread] = choices;
    tried_ = 0;
    return move(thread);
  }

  [[nodiscard]] std::uint32_t first_free() const {
    return static_cast<std::uint32_t>(std::countr_one(taken_));
  }

 private:
  bool move(std::uint32_t thread) {
    while (const std::uint64_t left = choices_[thread] & ~tried_) {
      const std::uint64_t free = left & ~taken_;
      const auto place = static_cast<unsigned>(std::countr_zero(free != 0 ? free : left));
      tried_ |= std::uint64_t{1} << place;
      if (free == 0 && !move(sitters_[place])) continue;
      taken_ |= std::uint64_t{1} << place;
      sitters_[place] = static_cast<std::uint8_t>(thread);
      return true;
    }
    return false;
  }

  // NOLINTBEGIN(*-member-init): an entry is read only after it is set
  std::array<std::uint64_t, kMaxThreads> choices_;
  std::array<std::uint8_t, kMaxThreads> sitters_;
  // NOLINTEND(*-member-init)
  std::uint64_t taken_ = 0;
  std::uint64_t tried_ = 0;
};

}  // namespace

ProductComparer::ProductComparer(const NodeSets& sets, SetMaker& maker, const Symmetry* symmetry,
                                 std::size_t threads)
    : sets_(sets),
      maker_(maker),
      threads_(threads),
      sorts_(symmetry != nullptr && symmetry->sorts()),
      renamings_(kNoRenaming),
      sources_(threads),
      candidates_(threads),
      parts_(threads) {
  std::iota(sources_.begin(), sources_.end(), 0);
  for (std::size_t at = 1; symmetry != nullptr && at < symmetry->renamings().size(); ++at) {
    sources_.resize((at + 1) * threads);
    for (ThreadId thread = 0; thread < threads; ++thread)
      sources_[at * threads + symmetry->renamings()[at].thread(thread)] = thread;
  }
}

inline bool ProductComparer::is_within(const NodeSet& part, const NodeSet& whole) {
  if (part == whole) return true;
  if (!part.may_be_within(whole) || part.size == whole.size) return false;
  return within_.get(std::uint64_t{part.id} << 32U | whole.id, [&] {
    return std::ranges::includes(sets_.members(whole.id), sets_.members(part.id));
  });
}

template <ProductComparer::Relation relation>
bool ProductComparer::may_relate(const NodeSet& own, const NodeSet& stored) {
  if (relation == Relation::equal) return own.filter == stored.filter;
  return relation == Relation::within ? own.may_be_within(stored) : stored.may_be_within(own);
}

template <ProductComparer::Relation relation>
bool ProductComparer::relates(const NodeSet& own, const NodeSet& stored) {
  if (relation == Relation::equal) return own == stored;
  return relation == Relation::within ? is_within(own, stored) : is_within(stored, own);
}

// The filters rule most stored products out, whichever thread is which.
template <ProductComparer::Relation relation, class Use>
[[gnu::always_inline]] inline bool ProductComparer::pair_up(const NodeSet* own,
                                                            const NodeSet* stored,
                                                            unsigned most_misses, const Use& use) {
  const bool in_place = !sorts_ && renamings_.size() == 1;
  unsigned sure_misses = 0;
  for (std::size_t thread = 0; thread < threads_; ++thread) {
    std::uint64_t places = 0;
    for (std::size_t place = in_place ? thread : 0; place < (in_place ? thread + 1 : threads_);
         ++place)
      places |= std::uint64_t{may_relate<relation>(own[thread], stored[place])} << place;
    candidates_[thread] = places;
    sure_misses += places == 0 ? 1 : 0;
    if (sure_misses > most_misses) return false;
  }
  if (sorts_) return pair_in_any_order<relation>(own, stored, most_misses, use);
  return std::ranges::any_of(renamings_, [&](std::size_t renaming) {
    return pair_by_renaming<relation>(renaming, own, stored, most_misses, use);
  });
}

template <ProductComparer::Relation relation, class Use>
bool ProductComparer::pair_in_any_order(const NodeSet* own, const NodeSet* stored,
                                        unsigned most_misses, const Use& use) {
  Seating seating;
  std::optional<std::uint32_t> left_out;
  for (std::uint32_t thread = 0; thread < threads_; ++thread) {
    std::uint64_t choices = 0;
    for (std::uint64_t left = candidates_[thread]; left != 0; left &= left - 1) {
      if (relates<relation>(own[thread], stored[std::countr_zero(left)])) choices |= left & -left;
    }
    if (seating.seat(thread, choices)) continue;
    if (most_misses == 0 || left_out) return false;
    left_out = thread;
  }
  return use(left_out ? Miss({*left_out, stored[seating.first_free()]}) : Miss());
}

template <ProductComparer::Relation relation, class Use>
bool ProductComparer::pair_by_renaming(std::size_t renaming, const NodeSet* own,
                                       const NodeSet* stored, unsigned most_misses,
                                       const Use& use) {
  const std::uint8_t* const sources = &sources_[renaming * threads_];
  unsigned sure_misses = 0;
  for (std::size_t thread = 0; thread < threads_; ++thread)
    sure_misses += ~(candidates_[thread] >> sources[thread]) & 1U;
  if (sure_misses > most_misses) return false;
  Miss miss;
  for (std::size_t thread = 0; thread < threads_; ++thread) {
    const NodeSet theirs = maker_.image(stored[sources[thread]], renaming);
    if (relates<relation>(own[thread], theirs)) continue;
    if (most_misses == 0 || miss) return false;
    miss = {thread, theirs};
  }
  return use(miss);
}

// Some stored products have room for all threads but one. If together they have every node of that
// one, they have every state.
bool ProductComparer::covers(Places stored, Places product) {
  for (std::vector<NodeSet>& parts : parts_) parts.clear();
  const auto is_whole = [&](const Miss& miss) {
    if (miss && (miss->set.filter & product[miss->thread].filter) != 0)
      parts_[miss->thread].push_back(miss->set);
    return !miss;
  };
  for (std::size_t end = stored.size(); end > 0; end -= threads_) {
    if (pair_up<Relation::within>(product.data(), &stored[end - threads_], 1, is_whole))
      return true;
  }
  for (std::size_t thread = 0; thread < threads_; ++thread) {
    if (parts_[thread].size() > 1 && have_all_of(parts_[thread], product[thread])) return true;
  }
  return false;
}

bool ProductComparer::have_all_of(Places parts, NodeSet wanted) const {
  NodeSet together;
  for (const NodeSet& part : parts) {
    together.filter |= part.filter;
    together.size += part.size;
  }
  return wanted.may_be_within(together) &&
         std::ranges::all_of(sets_.members(wanted.id), [&](NodeId node) {
           return std::ranges::any_of(parts, [&](const NodeSet& part) {
             return std::ranges::binary_search(sets_.members(part.id), node);
           });
         });
}

std::optional<ProductComparer::Neighbour> ProductComparer::neighbour(Places stored,
                                                                     Places product) {
  Miss found;
  const auto has_more = [&](const Miss& miss) {
    if (miss && !is_within(miss->set, product[miss->thread])) found = miss;
    return found.has_value();
  };
  for (std::size_t at = 0; at < stored.size() && !found; at += threads_)
    pair_up<Relation::equal>(product.data(), &stored[at], 1, has_more);
  return found;
}

void ProductComparer::remove_within(std::vector<NodeSet>& stored, Places product) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < stored.size(); at += threads_) {
    if (pair_up<Relation::around>(product.data(), &stored[at], 0, [](const Miss&) { return true; }))
      continue;
    if (kept != at) std::copy_n(&stored[at], threads_, &stored[kept]);
    kept += threads_;
  }
  stored.resize(kept);
}

}  // namespace lockcheck::states
