// The part of a search of products that deals with other ranks, and with a checkpoint.
#include <algorithm>

#include "engines/states/products/product_search.h"
#include "engines/states/transfer/search_flags.h"

namespace lockcheck::states {

NodeNumbering& ProductSearch::numbering() {
  if (!numbering_) numbering_.emplace(program_);
  return *numbering_;
}

void ProductSearch::write_product(ProductQueue::Origin origin, Bytes memory,
                                  std::span<const InternTable::Id> sets, Message& out) const {
  put_number(out, origin.parent);
  put_number(out, origin.depth);
  put_bytes(out, memory);
  for (const InternTable::Id set : sets) {
    put_number(out, sets_.members(set).size());
    for (const NodeId node : sets_.members(set)) put_number(out, program_.node(node).order);
  }
}

void ProductSearch::read_product(WireReader& in, Candidates& out) {
  const auto word = [&] { return static_cast<std::uint32_t>(in.number_below(UINT32_MAX)); };
  const ProductQueue::Origin origin{word(), word()};
  const Bytes memory = in.bytes();
  if (memory.size() != memory_size_) throw Malformed("a state has the wrong size");
  out.list.push_back({origin, XXH3_64bits(memory.data(), memory.size())});
  out.memories.insert(out.memories.end(), memory.begin(), memory.end());
  const std::span<const Node* const> numbered = numbering().nodes();
  std::vector<NodeId> nodes;
  for (std::size_t thread = 0; thread < threads_; ++thread) {
    nodes.resize(in.number_below(numbered.size() + 1));
    if (nodes.empty()) throw Malformed("a thread stands nowhere");
    for (NodeId& node : nodes) node = numbered[in.number_below(numbered.size())]->id;
    out.sets.push_back(own(0).worker.set_of(nodes));
  }
}

// Another rank's successors are put where they would be if this rank had made them.
void ProductSearch::exchange_successors() {
  numbering().share(cluster_);
  std::vector<Message> messages(cluster_.size());
  std::vector<InternTable::Id> sets(threads_);
  for (std::uint32_t shard = 0; shard < kShards; ++shard) {
    const Candidates& made = shards_[shard].successors;
    for (std::size_t at = 0; at < made.list.size(); ++at) {
      const std::uint32_t to = shard_of(made.list[at].hash);
      if (is_ours(to)) continue;
      std::ranges::transform(places_of(made, at), sets.begin(), &NodeSet::id);
      put_number(messages[owner_of(to)], shard);
      write_product(made.list[at].origin, memory_of(made, at), sets, messages[owner_of(to)]);
    }
  }
  for (const Message& message : cluster_.exchange("products", std::move(messages))) {
    for (WireReader in(message); !in.at_end();) {
      Candidates& theirs = shards_[in.number_below(kShards)].successors;
      read_product(in, theirs);
    }
  }
}

bool ProductSearch::share_found() {
  const auto first =
      std::ranges::find_if(shards_, [](const Shard& shard) { return !shard.found.empty(); });
  Message ours;
  if (first != shards_.end()) {
    put_number(ours, name_of(first - shards_.begin(), first->found_in));
    for (const std::string& kind : first->found) put_text(ours, kind);
  }
  for (const Message& message : cluster_.gather("found", ours)) {
    if (message.empty()) continue;
    WireReader in(message);
    const auto name = static_cast<std::uint32_t>(in.number());
    if (!found_.empty() && found_in_ % kShards < name % kShards) continue;
    found_in_ = name;
    for (found_.clear(); !in.at_end();) found_.insert(in.text());
  }
  return !found_.empty();
}

void ProductSearch::tally() {
  peak_bytes_ = std::max(peak_bytes_, bytes());
  Tally ours;
  for (const Shard& shard : shards_) {
    ours.waiting += shard.queue.waiting();
    ours.transitions += shard.transitions;
    ours.depth = std::max<std::uint64_t>(ours.depth, shard.queue.deepest());
    ours.stats.states += shard.queue.size();
  }
  Message own;
  for (const std::uint64_t number :
       {ours.waiting, ours.transitions, ours.depth, ours.stats.states, std::uint64_t{peak_bytes_},
        cluster_.messages_sent() - traffic_before_.messages_sent,
        cluster_.bytes_sent() - traffic_before_.bytes_sent}) {
    put_number(own, number);
  }
  std::ranges::transform(cluster_.gather("tally", own), ranks_.begin(), [](const Message& each) {
    WireReader in(each);
    return Tally{in.number(),
                 in.number(),
                 in.number(),
                 {in.number(), in.number(), in.number(), in.number()}};
  });
}

std::vector<Message> ProductSearch::route() {
  std::vector<Message> memories;
  for (std::uint32_t name = found_in_, depth = 1; depth > 0;) {
    const std::uint32_t shard = name % kShards;
    Message ours;
    if (is_ours(shard)) {
      const auto [memory, origin, sets] = shards_[shard].queue[name / kShards];
      write_product(origin, memories_[memory], {}, ours);
    }
    const Message told = cluster_.gather("route", ours)[owner_of(shard)];
    WireReader in(told);
    name = static_cast<std::uint32_t>(in.number());
    depth = static_cast<std::uint32_t>(in.number());
    const Bytes memory = in.bytes();
    memories.emplace_back(memory.begin(), memory.end());
  }
  return memories;
}

void ProductSearch::share_edges() {
  if (numbering_) share_flags(cluster_, *numbering_, {});
}

std::size_t ProductSearch::edges() {
  if (cluster_.shared()) numbering().share(cluster_);
  return program_.edges().size();
}

Message ProductSearch::write_new_products(std::size_t most) {
  Message out;
  for (Shard& shard : shards_) {
    for (; shard.saved < shard.queue.size() && most > 0; ++shard.saved, --most) {
      const auto [memory, origin, sets] = shard.queue[shard.saved];
      write_product(origin, memories_[memory], sets, out);
    }
  }
  return out;
}

void ProductSearch::read_products(Bytes products) {
  Member& member = own(0);
  Candidates read;
  for (WireReader in(products); !in.at_end(); read.clear()) {
    read_product(in, read);
    const auto [origin, hash] = read.list.front();
    if (!is_ours(shard_of(hash))) continue;
    Shard& shard = shards_[shard_of(hash)];
    const MemoryId memory = memories_.intern(read.memories, mask_(hash), member.cursor);
    store_.make_room(std::size_t{memory} + 1);
    member.worker.load(read.memories);
    keep(member, shard, memory, origin, read.sets);
    ++shard.saved;
  }
}

Message ProductSearch::write_progress() const {
  Message out;
  for (std::uint32_t number = 0; number < kShards; ++number) {
    if (!is_ours(number)) continue;
    const Shard& shard = shards_[number];
    Message taken;
    for (Number product = 0; product < shard.queue.size(); ++product)
      put_number(taken, shard.queue.is_taken(product) ? 1 : 0);
    put_number(out, number);
    put_number(out, shard.transitions);
    put_number(out, shard.credit);
    put_bytes(out, taken);
  }
  return out;
}

void ProductSearch::read_progress(Bytes progress) {
  WireReader in(progress);
  for (std::uint32_t count = 0; count < kShards; ++count) {
    const auto number = static_cast<std::uint32_t>(in.number_below(kShards));
    const std::uint64_t transitions = in.number();
    const std::uint64_t credit = in.number();
    const Bytes taken = in.bytes();
    if (!is_ours(number)) continue;
    Shard& shard = shards_[number];
    if (taken.size() != shard.queue.size() || taken.size() != shard.queue.waiting())
      throw Malformed("some states are missing");
    shard.transitions = transitions;
    shard.credit = credit;
    for (Number product = 0; product < taken.size(); ++product) {
      if (taken[product] != std::byte{0}) shard.queue.mark_taken(product);
    }
  }
}

// No verdict is ever read from a file: each product is judged again.
void ProductSearch::resume() {
  for_each_shard(UINT64_MAX, [&](Member& member, std::uint32_t number) {
    Shard& shard = shards_[number];
    for (Number product = 0; product < shard.queue.size() && shard.found.empty(); ++product) {
      if (shard.queue.is_taken(product)) expand(member, number, {&product, 1});
      shard.successors.clear();
    }
  });
  if (share_found()) throw Malformed("the model judges its states differently");
  tally();
  resumed_ = total().stats.states;
  whole_ = true;
}

}  // namespace lockcheck::states
