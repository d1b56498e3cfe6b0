#include "engines/states/exploration.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cassert>
#include <chrono>
#include <mutex>
#include <utility>

namespace lockcheck::states {
namespace {

// Early states are slow, because they teach the program, so they are shared out in small chunks.
constexpr std::size_t kSmallestChunk = 4;
constexpr std::size_t kLargestChunk = 256;
constexpr std::size_t kChunksPerWorker = 96;  // in a round

// The same two, if successors wait whole and not as keys. A round's should fit in the cache.
constexpr std::size_t kLargestChunkHeldWhole = 16;
constexpr std::size_t kChunksHeldWhole = 48;

constexpr std::size_t kLeastSharedChunks = 3;

}  // namespace

Exploration::Exploration(Program& program, const MachineOptions& machine,
                         const SearchOptions& options, Confines confines)
    : program_(program),
      machine_options_(machine),
      options_(options),
      confines_(std::move(confines)),
      mask_(options.for_tests.hash_bits),
      shard_bits_(std::max(4U, static_cast<unsigned>(std::bit_width(options.jobs)) + 3)),
      tables_(program.layout(), machine.model, mask_),
      workers_(std::max(options.jobs, 1U)),
      pool_(std::max(options.jobs, 1U)),
      cluster_(Cluster::of(options)),
      traffic_before_{.messages_sent = cluster_.messages_sent(),
                      .bytes_sent = cluster_.bytes_sent()},
      ranks_(cluster_.size()) {
  if (cluster_.shared()) router_.emplace(cluster_, numbering(), jobs(), !drops_covered());
  for (std::size_t shard = 0; shard < std::size_t{1} << shard_bits_; ++shard) {
    shards_.push_back({KeySet(mask_, shard_bits_)});
  }
}

// Each is made by the thread that uses it, so that no two share a cache line of the heap.
Worker& Exploration::worker(unsigned member) {
  if (!workers_[member]) {
    workers_[member] = std::make_unique<Worker>(
        program_, machine_options_, tables_, Outbox(mask_, shard_bits_), options_.collect_outcomes);
    if (drops_covered())
      workers_[member]->cover.emplace(program_, machine_options_, mask_, shard_bits_);
  }
  return *workers_[member];
}

void Exploration::run(const std::function<void()>& after_round) {
  if (numbering_) numbering_->share(cluster_);
  if (levels_.empty()) begin();
  while (waiting_[cursor_.level] > 0 && !met_goal_before(cursor_.level)) {
    if (waiting_.size() == cursor_.level + 1 && counts_.states > confines_.most_states) break;
    check_limits();
    expand_round();
    if (options_.on_progress) {
      options_.on_progress({stats(), cursor_.level, counts_.states - counts_.expanded});
    }
    after_round();
  }
  assert(met_goal() || counts_.expanded == counts_.states ||
         counts_.states > confines_.most_states);
  // Only the levels are needed from here on.
  shards_.clear();
}

bool Exploration::met_goal_before(std::size_t level) const {
  return std::ranges::any_of(found_, [&](const auto& found) {
    return found.second < level && options_.goal.met_by(found.first);
  });
}

void Exploration::begin() {
  if (cluster_.leads()) worker().machine->initial(worker().successors);
  store_adopted();
}

void Exploration::adopt(unsigned member, StateRef state) {
  Worker& worker = this->worker(member);
  worker.machine->load(state);
  worker.machine->copy(worker.successors);
  if (worker.successors.size() >= kBatchSize) send_successors(member);
}

void Exploration::store_adopted() {
  for (unsigned member = 0; member < jobs(); ++member) {
    if (!workers_[member]) continue;
    send_successors(member);
    worker(member).counts = {};
  }
  receive_states(false);
  store(false);
  tally(0, 0);
}

void Exploration::expand_round() {
  const Level& level = levels_[cursor_.level];
  const bool share = level.size() >= kLeastSharedChunks;
  const std::size_t most = (drops_covered() ? kChunksHeldWhole : kChunksPerWorker) * pool_.size();
  const std::span<const Chunk> round =
      std::span(level).subspan(cursor_.chunk, std::min(level.size() - cursor_.chunk, most));
  pool_.run(
      round.size(), [&](unsigned member, std::size_t at) { expand_chunk(member, round[at]); },
      share);
  receive_states(share);
  store(share);
  tally(cursor_.level, cursor_.level + 1);
  cursor_.chunk += round.size();
  if (waiting_[cursor_.level] > 0) return;
  drop_covered();
  cursor_ = {cursor_.level + 1, 0};
}

void Exploration::drop_covered() {
  const std::size_t next = cursor_.level + 1;
  if (!drops_covered() || next >= levels_.size()) return;
  KeySet dropped(mask_);
  for (Shard& shard : shards_) {
    dropped.reserve(shard.uncovered.dropped().size());
    for (const Key key : std::exchange(shard.uncovered.dropped(), {})) dropped.insert(key);
  }
  std::atomic<std::uint64_t> count = 0;
  Level& level = levels_[next];
  pool_.run(level.size(), [&](unsigned, std::size_t at) {
    count += std::erase_if(level[at], [&](Key key) { return dropped.contains(key); });
  });
  std::erase_if(level, [](const Chunk& chunk) { return chunk.empty(); });

  Message own;
  put_number(own, count);
  const std::vector<Message> counts = cluster_.gather("dropped", own);
  for (unsigned rank = 0; rank < counts.size(); ++rank) {
    const std::uint64_t theirs = WireReader(counts[rank]).number();
    ranks_[rank].states -= theirs;
    counts_.states -= theirs;
    waiting_[next] -= theirs;
  }
}

void Exploration::expand_chunk(unsigned member, const Chunk& chunk) {
  options_.check_time();
  program_.heed_limits();
  Worker& worker = this->worker(member);
  for (std::size_t at = 0; at < chunk.size(); ++at) {
    if (at + 4 < chunk.size()) worker.keys.prefetch(chunk[at + 4]);
    if (worker.goes_on(chunk[at])) worker.machine->expand(worker.successors);
    if (worker.successors.size() >= kBatchSize) send_successors(member);
  }
  send_successors(member);
}

void Exploration::send_successors(unsigned member) {
  Worker& worker = this->worker(member);
  if (confines_.allows) {
    const StateList all = worker.successors;
    worker.successors.clear();
    for (std::size_t at = 0; at < all.size(); ++at) {
      if (confines_.allows(all[at].memory)) worker.successors.add(all[at]);
    }
  }
  worker.counts.transitions += worker.successors.size();
  if (!router_) return worker.sort_into_shards();
  for (std::size_t at = 0; at < worker.successors.size(); ++at) {
    router_->send(member, worker.successors[at]);
  }
  worker.successors.clear();
}

void Exploration::store(bool share) {
  std::vector<Worker*> senders;
  for (const auto& each : workers_) {
    if (each) senders.push_back(each.get());
  }
  const auto deliver = [&](unsigned member, std::size_t shard) {
    std::vector<Key> kept;
    for (Worker* sender : senders) {
      if (!sender->cover) {
        sender->outbox.deliver(shard, shards_[shard].keys);
        continue;
      }
      Worker& own = worker(member);
      own.cover->deliver(sender->cover->arrivals(shard), shards_[shard].uncovered, own.keys, kept);
    }
    if (!kept.empty()) keep_new(worker(member), kept);
  };
  pool_.run(shards_.size(), deliver, share);
  pool_.run(
      senders.size(),
      [&](unsigned, std::size_t at) { keep_new(*senders[at], senders[at]->outbox.take_new()); },
      share);
  tables_.free_outgrown();
}

void Exploration::keep_new(Worker& worker, std::span<const Key> keys) const {
  const std::size_t chunk_size =
      std::clamp<std::size_t>(ranks_[cluster_.rank()].states / 1024, kSmallestChunk,
                              drops_covered() ? kLargestChunkHeldWhole : kLargestChunk);
  for (const Key key : keys) {
    if (worker.fresh.empty() || worker.fresh.back().size() >= chunk_size)
      worker.fresh.emplace_back().reserve(chunk_size);
    worker.fresh.back().push_back(key);
  }
  worker.counts.states += keys.size();
}

// Nothing changes until every rank has finished the round.
void Exploration::tally(std::size_t judged_level, std::size_t fresh_level) {
  peak_bytes_ = std::max(peak_bytes_, bytes());
  RoundReport own{
      .rank = {.peak_bytes = peak_bytes_,
               .messages_sent = cluster_.messages_sent() - traffic_before_.messages_sent,
               .bytes_sent = cluster_.bytes_sent() - traffic_before_.bytes_sent}};
  for (const auto& each : workers_) {
    if (!each) continue;
    own.counts += std::exchange(each->counts, {});
    own.kinds.merge(each->kinds);
    each->kinds.clear();
  }
  const std::vector<RoundReport> reports = gather_reports(cluster_, own);

  levels_.resize(std::max(levels_.size(), fresh_level + 1));
  waiting_.resize(levels_.size());
  for (unsigned rank = 0; rank < reports.size(); ++rank) {
    const RoundReport& report = reports[rank];
    counts_ += report.counts;
    waiting_[fresh_level] += report.counts.states;
    assert(waiting_[judged_level] >= report.counts.expanded);
    waiting_[judged_level] -= report.counts.expanded;
    const std::uint64_t states = ranks_[rank].states + report.counts.states;
    ranks_[rank] = report.rank;
    ranks_[rank].states = states;
    for (const std::string& kind : report.kinds) found_.emplace(kind, judged_level);
  }
  for (const auto& each : workers_) {
    if (!each) continue;
    for (Chunk& chunk : std::exchange(each->fresh, {})) {
      level_bytes_ += chunk.size() * sizeof(Key) + 2 * sizeof(Chunk);
      levels_[fresh_level].push_back(std::move(chunk));
    }
  }
}

void Exploration::for_each(std::span<const Chunk> chunks,
                           const std::function<void(unsigned, const Chunk&)>& visit) {
  pool_.run(
      chunks.size(),
      [&](unsigned member, std::size_t at) {
        program_.heed_limits();
        visit(member, chunks[at]);
      },
      chunks.size() >= kLeastSharedChunks);
}

KeySet Exploration::select(std::size_t level, const std::function<bool(Worker&, Key)>& wanted) {
  std::vector<Key> keys;
  std::mutex mutex;
  for_each(levels_[level], [&](unsigned member, const Chunk& chunk) {
    Chunk kept;
    for (const Key key : chunk) {
      if (wanted(worker(member), key)) kept.push_back(key);
    }
    const std::scoped_lock lock(mutex);
    keys.insert(keys.end(), kept.begin(), kept.end());
  });
  gather(keys);
  KeySet selected(mask_);
  selected.reserve(keys.size());
  for (const Key key : keys) selected.insert(key);
  return selected;
}

void Exploration::check_limits(std::size_t extra_bytes) {
  const std::size_t used = std::max<std::size_t>(bytes() + extra_bytes, program_.measured_bytes());
  peak_bytes_ = std::max(peak_bytes_, used);
  // The shards fill at one pace, so they may all grow in the next round.
  std::size_t growth = tables_.coming_bytes();
  for (const Shard& shard : shards_) growth += shard.keys.nearly_full() ? shard.keys.bytes() : 0;
  options_.check(used + growth);
}

std::size_t Exploration::bytes() const {
  std::size_t total = tables_.bytes() + level_bytes_ + program_.estimated_bytes();
  for (const Shard& shard : shards_) total += shard.keys.bytes() + shard.uncovered.bytes();
  return total;
}

SearchStats Exploration::stats() const {
  SearchStats stats{.states = counts_.states,
                    .transitions = counts_.transitions,
                    .peak_bytes = peak_bytes_,
                    .resumed = resumed_};
  if (!cluster_.shared()) return stats;
  stats.ranks = ranks_;
  stats.peak_bytes = 0;
  for (const RankStats& rank : ranks_) stats.peak_bytes += rank.peak_bytes;
  return stats;
}

std::set<Outcome> Exploration::take_outcomes() {
  std::set<Outcome> outcomes;
  for (const auto& each : workers_) {
    if (each) outcomes.merge(each->outcomes);
  }
  return outcomes;
}

}  // namespace lockcheck::states
