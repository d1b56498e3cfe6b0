// The part of an exploration that takes states from other ranks, or from a checkpoint.
#include <algorithm>

#include "engines/states/exploration.h"

namespace lockcheck::states {

NodeNumbering& Exploration::numbering() {
  if (!numbering_) numbering_.emplace(program_);
  return *numbering_;
}

void Exploration::receive_states(bool share) {
  if (!router_) return;
  const std::vector<Message> messages = router_->deliver(*worker().machine, worker().successors);
  std::vector<Bytes> batches;
  for (const Message& message : messages) {
    for (WireReader in(message); !in.at_end();) batches.push_back(in.bytes());
  }
  pool_.run(
      batches.size(),
      [&](unsigned member, std::size_t at) { unpack(worker(member), batches[at], false); }, share);
}

void Exploration::unpack(Worker& worker, Bytes batch, bool ours_only) {
  std::vector<const Node*> standing;
  for (WireReader in(batch); !in.at_end();) {
    const StateRef state = numbering_->read_state(in, standing);
    if (!tables_.can_hold(state.memory)) throw Malformed("a state has the wrong size");
    if (!ours_only || router_->is_ours(state)) worker.successors.add(state);
    if (worker.successors.size() >= kBatchSize) worker.sort_into_shards();
  }
  worker.sort_into_shards();
}

// No verdict is ever read from a file: each state is judged again.
void Exploration::admit(Bytes batch, std::size_t level, bool expanded) {
  if (level > levels_.size() || level + 1 < levels_.size()) throw Malformed("a level is missing");
  unpack(worker(), batch, router_.has_value());
  store(true);
  if (expanded) {
    Level fresh;
    for (const auto& each : workers_) {
      if (each) fresh.insert(fresh.end(), each->fresh.begin(), each->fresh.end());
    }
    for_each(fresh, [&](unsigned member, const Chunk& chunk) {
      for (const Key key : chunk) worker(member).goes_on(key);
    });
  }
  tally(level, level);
  if (expanded) cursor_ = {level, levels_[level].size()};
  resumed_ = counts_.states;
}

void Exploration::resume_at(std::size_t level, std::uint64_t transitions) {
  if (levels_.empty() || level > levels_.size() || level < cursor_.level) {
    throw Malformed("a level is missing");
  }
  levels_.resize(std::max(levels_.size(), level + 1));
  waiting_.resize(levels_.size());
  const std::uint64_t ahead = level + 1 < waiting_.size() ? waiting_[level + 1] : 0;
  if (waiting_[level] + ahead != counts_.states - counts_.expanded ||
      (waiting_[level] == 0 && ahead > 0)) {
    throw Malformed("its levels are out of order");
  }
  if (level > cursor_.level) cursor_ = {level, 0};
  counts_.transitions = transitions;
}

void Exploration::gather(std::vector<Key>& keys) {
  if (!cluster_.shared()) return;
  Message own;
  for (const Key key : keys) numbering_->write_state(worker().keys.state_of(key), own);
  keys.clear();
  std::vector<const Node*> standing;
  for (const Message& message : cluster_.gather("pool", own)) {
    for (WireReader in(message); !in.at_end();) {
      keys.push_back(worker().keys.key_of(numbering_->read_state(in, standing)));
    }
  }
}

SearchFlags Exploration::flags() const {
  SearchFlags flags = flags_elsewhere_;
  flags.repeated.resize(program_.node_count());
  for (const auto& each : workers_) {
    if (!each) continue;
    flags.overflowed |= each->machine->overflowed();
    for (NodeId node = 0; node < flags.repeated.size(); ++node) {
      if (each->machine->has_repeated(node)) flags.repeated[node] = true;
    }
  }
  return flags;
}

void Exploration::add_flags(Bytes flags) { read_flags(flags, numbering(), flags_elsewhere_); }

void Exploration::gather_flags() {
  if (numbering_) flags_elsewhere_ = share_flags(cluster_, *numbering_, flags());
}

}  // namespace lockcheck::states
