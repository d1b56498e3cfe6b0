#include "engines/states/products/product_search.h"

#include <algorithm>
#include <new>

namespace lockcheck::states {
namespace {

constexpr std::uint64_t kLeastWorthSharing = 24;  // products
constexpr std::size_t kBatch = 32;                // have their cache misses overlapped
constexpr MemoryId kMemoriesPerTask = 1024;
constexpr std::size_t kBytesBesideList = 16;
constexpr std::uint64_t kComparisonsPerState = 64;
constexpr std::uint64_t kMostStatesCounted = 1 << 20;

}  // namespace

ProductSearch::ProductSearch(Program& program, const MachineOptions& machine,
                             const SearchOptions& options, Purpose purpose)
    : program_(program),
      machine_options_(machine),
      options_(options),
      purpose_(purpose),
      threads_(program.layout().threads.size()),
      memory_size_(Cells(program.layout()).size()),
      mask_(options.for_tests.hash_bits),
      memories_(memory_size_, mask_),
      sets_(mask_),
      store_(threads_),
      shards_(kShards, Shard{ProductQueue(threads_, purpose == Purpose::route)}),
      members_(std::max(options.jobs, 1U)),
      pool_(std::max(options.jobs, 1U)),
      cluster_(Cluster::of(options)),
      traffic_before_{.messages_sent = cluster_.messages_sent(),
                      .bytes_sent = cluster_.bytes_sent()},
      ranks_(cluster_.size()) {}

// Each is made by the thread that uses it, so that no two share a cache line of the heap.
ProductSearch::Member& ProductSearch::own(unsigned member) {
  if (!members_[member])
    members_[member] = std::make_unique<Member>(program_, machine_options_, sets_);
  return *members_[member];
}

void ProductSearch::for_each_shard(std::uint64_t work,
                                   const std::function<void(Member&, std::uint32_t)>& visit) {
  pool_.run(
      kShards,
      [&](unsigned member, std::size_t shard) {
        if (is_ours(shard)) visit(own(member), shard);
      },
      work >= kLeastWorthSharing);
}

void ProductSearch::run(const std::function<void()>& after_round) {
  if (resumed_ == 0) {
    if (cluster_.leads()) own(0).worker.initial(shards_.front().successors);
    hash_memories(shards_.front().successors);
    store_successors();
  }
  while (total().waiting > 0) {
    cluster_.together([&] { check_limits(); });
    whole_ = false;
    for_each_shard(total().waiting, [&](Member& member, std::uint32_t shard) {
      expand(member, shard, shards_[shard].queue.next_round());
      shards_[shard].transitions += shards_[shard].successors.list.size();
    });
    if (share_found()) return;
    store_successors();
    ++rounds_;
    if (options_.on_progress) options_.on_progress({stats(), total().depth, total().waiting});
    after_round();
  }
}

void ProductSearch::expand(Member& member, std::uint32_t shard, std::span<const Number> products) {
  Shard& ours = shards_[shard];
  const ProductQueue& queue = ours.queue;
  for (const Number product : products) queue.prefetch(product);
  for (const Number product : products) {
    store_.prefetch_list(queue[product].memory);
    memories_.prefetch(queue[product].memory);
  }
  for (const Number product : products) store_.prefetch_products(queue[product].memory);
  for (const Number product : products) {
    const auto [memory, origin, sets] = queue[product];
    if (!store_.has(memory, sets)) continue;  // a larger one has come since
    program_.heed_limits();
    member.worker.expand(memories_[memory], sets, {name_of(shard, product), origin.depth + 1},
                         ours.found, ours.successors);
    ours.found_in = product;
    if (!ours.found.empty()) return;
  }
  hash_memories(ours.successors);
}

void ProductSearch::hash_memories(Candidates& candidates) const {
  for (std::size_t at = 0; at < candidates.list.size(); ++at) {
    const Bytes memory = memory_of(candidates, at);
    candidates.list[at].hash = XXH3_64bits(memory.data(), memory.size());
  }
}

void ProductSearch::store_successors() {
  if (cluster_.shared()) exchange_successors();
  std::size_t count = 0;
  for (const Shard& shard : shards_) {
    const std::vector<Candidates::Candidate>& list = shard.successors.list;
    for (std::size_t at = 0; at < list.size(); ++at)
      shards_[shard_of(list[at].hash)].arrivals.push_back({&shard.successors, at});
    count += list.size();
  }
  store_.make_room(memories_.id_limit(count, jobs()));
  for_each_shard(
      count, [&](Member& member, std::uint32_t shard) { store_arrivals(member, shards_[shard]); });
  for (Shard& shard : shards_) {
    shard.successors.clear();
    shard.arrivals.clear();
  }
  memories_.free_outgrown();
  sets_.table().free_outgrown();
  tally();
  whole_ = true;
}

void ProductSearch::store_arrivals(Member& member, Shard& shard) {
  const auto hash_of = [&](Arrival each) { return mask_(each.from->list[each.at].hash); };
  for (std::span<const Arrival> rest = shard.arrivals; !rest.empty();) {
    program_.heed_limits();
    const std::span<const Arrival> batch = rest.first(std::min(rest.size(), kBatch));
    rest = rest.subspan(batch.size());
    for (const Arrival each : batch) memories_.prefetch_slot(hash_of(each));
    for (const Arrival each : batch) memories_.prefetch_string(hash_of(each));
    member.memories.clear();
    for (const Arrival each : batch) {
      member.memories.push_back(
          memories_.intern(memory_of(*each.from, each.at), hash_of(each), member.cursor));
      store_.prefetch_list(member.memories.back());
    }
    for (const MemoryId memory : member.memories) store_.prefetch_products(memory);

    for (std::size_t next = 0; next < batch.size(); ++next) {
      const auto [from, at] = batch[next];
      const MemoryId memory = member.memories[next];
      const Places places = places_of(*from, at);
      member.places.assign(places.begin(), places.end());
      member.worker.load(memories_[memory]);
      if (member.worker.complete_if_new(store_.of(memory), member.places,
                                        purpose_ == Purpose::verdict)) {
        charge(shard, store_.of(memory), member.places);
        keep(member, shard, memory, from->list[at].origin, member.places);
      }
    }
  }
}

// A product is compared with all of its memory's. Where memories are few and steps are seldom
// silent, that costs more than single states would. So each state of a product pays for some
// comparisons.
void ProductSearch::charge(Shard& shard, Places stored, Places places) const {
  std::uint64_t states = 1;
  for (const NodeSet& set : places) states = std::min(states * set.size, kMostStatesCounted);
  shard.credit += states * kComparisonsPerState;
  if (shard.credit < stored.size() / threads_) throw ProductsDoNotPay();
  shard.credit -= stored.size() / threads_;
}

void ProductSearch::keep(Member& member, Shard& shard, MemoryId memory, ProductQueue::Origin origin,
                         Places places) {
  if (shard.queue.size() == UINT32_MAX / kShards) throw std::bad_alloc();
  std::vector<NodeSet>& stored = store_.list_of(memory);
  const std::size_t room = stored.capacity();
  member.worker.keep(places, stored);
  member.stored_bytes +=
      (stored.capacity() - room) * sizeof(NodeSet) + (room == 0 ? kBytesBesideList : 0);
  shard.queue.add(memory, origin, places);
}

void ProductSearch::for_each(const std::function<void(unsigned, MemoryId, Places)>& visit) {
  const std::size_t limit = store_.memory_limit();
  const auto visit_some = [&](unsigned member, std::size_t task) {
    program_.heed_limits();
    const std::size_t end = std::min(limit, (task + 1) * kMemoriesPerTask);
    for (auto memory = static_cast<MemoryId>(task * kMemoriesPerTask); memory < end; ++memory) {
      if (!store_.of(memory).empty()) visit(member, memory, store_.of(memory));
    }
  };
  pool_.run((limit + kMemoriesPerTask - 1) / kMemoriesPerTask, visit_some);
}

void ProductSearch::list_steps(unsigned member, MemoryId memory, Places sets,
                               const std::function<bool(NodeId, NodeId)>& wanted,
                               const std::function<void(NodeId, NodeId, MemoryId)>& visit) {
  Member& ours = own(member);
  ours.worker.list_steps(memories_[memory], sets, wanted, [&](NodeId from, NodeId to, Bytes after) {
    visit(from, to,
          after.empty() ? memory : memories_.intern(after, memories_.hash(after), ours.cursor));
  });
}

void ProductSearch::sample(
    std::uint64_t most, const std::function<void(Bytes, std::span<const InternTable::Id>)>& visit) {
  const std::uint64_t stride = ranks_[cluster_.rank()].stats.states / most + 1;
  for (const Shard& shard : shards_) {
    for (std::uint64_t product = 0; product < shard.queue.size(); product += stride) {
      const ProductQueue::Record record = shard.queue[static_cast<Number>(product)];
      visit(memories_[record.memory], record.sets);
    }
  }
}

std::size_t ProductSearch::bytes() const {
  std::size_t sum =
      memories_.bytes() + sets_.table().bytes() + store_.index_bytes() + program_.estimated_bytes();
  for (const Shard& shard : shards_) sum += shard.queue.bytes();
  for (const auto& each : members_) sum += each ? each->stored_bytes : 0;
  return sum;
}

void ProductSearch::check_limits(std::size_t extra_bytes) {
  const std::size_t used = std::max<std::size_t>(bytes() + extra_bytes, program_.measured_bytes());
  peak_bytes_ = std::max(peak_bytes_, used);
  options_.check(used + memories_.coming_bytes());
}

ProductSearch::Tally ProductSearch::total() const {
  Tally sum;
  for (const Tally& rank : ranks_) {
    sum.waiting += rank.waiting;
    sum.transitions += rank.transitions;
    sum.depth = std::max(sum.depth, rank.depth);
    sum.stats.states += rank.stats.states;
    sum.stats.peak_bytes += rank.stats.peak_bytes;
  }
  return sum;
}

SearchStats ProductSearch::stats() const {
  const Tally sum = total();
  SearchStats stats{.states = sum.stats.states,
                    .transitions = sum.transitions,
                    .peak_bytes = cluster_.shared() ? sum.stats.peak_bytes : peak_bytes_,
                    .resumed = resumed_};
  for (const Tally& rank : ranks_) {
    if (cluster_.shared()) stats.ranks.push_back(rank.stats);
  }
  return stats;
}

}  // namespace lockcheck::states
