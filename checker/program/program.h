// What an engine explores. A thread is a function from the results that it has seen to its next
// operation, so it is run only to learn that function, an edge at a time. The rest is look-up.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "program/node.h"
#include "program/source.h"

namespace lockcheck {

struct Coverage {
  std::map<std::string, bool> reached;           // every path that the source declares
  std::map<std::string, std::int64_t> greatest;  // every measure that was recorded
};

// What a program takes for granted about its source, until a thread is seen to do otherwise.
// Neither can hide anything: the step that would break one is never added, and WrongGuess is
// thrown.
struct Guesses {
  // Threads of one body do not ask who they are, and so can share their nodes.
  bool anonymous = true;

  // By location, if not empty: no thread touches it. Such an atomic is shown to the engines as a
  // ghost, which costs a value and no place in each view.
  std::vector<bool> untouched;
};

class WrongGuess : public std::exception {
 public:
  explicit WrongGuess(std::optional<LocationId> touched = {}) : touched(touched) {}
  std::optional<LocationId> touched;  // none: a thread asked who it is
};

// Histories that leave a thread with the same identity share one node, which is what makes a loop
// finite. Claim: that loses nothing, if equal identities do behave alike. The source promises this,
// and it is checked: each replay must repeat what was learned, and audit() follows every merged
// history further. Guarded by "state outside the thread is caught by running it again" (tests/api).
//
// Any number of OS threads may call root, node, step, check and exclusively at once.
class Program {
 public:
  explicit Program(Source& source, Guesses guesses = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Edge& start_of(ThreadId thread) const { return *starts_[thread]; }
  [[nodiscard]] const Node& root(ThreadId thread) const { return *starts_[thread]->next; }

  [[nodiscard]] const Node& node(NodeId id) const {
    const auto [chunk, at] = place_of(id);
    return chunks_[chunk][at];
  }

  // Ask only for a result that the operation can really have: a new one runs the source's code,
  // which may rely on its invariants. Throws ModelError.
  const Edge& step(const Node& node, Value result) {
    const Edge* edge = node.edges.find(result);
    return edge != nullptr ? *edge : learn(node, result);
  }

  std::vector<Failure> check(Moment moment, std::span<const Value> values);

  // See program/limits.h.
  void heed_limits() const { source_.heed_limits(); }
  [[nodiscard]] std::uint64_t measured_bytes() const;

  // Runs `use` on the source while nothing else does.
  template <class Use>
  auto exclusively(Use use) {
    const std::scoped_lock lock(mutex_);
    return use(source_);
  }

  // The rest are for when no search is running.

  [[nodiscard]] NodeId node_count() const { return node_count_; }
  [[nodiscard]] const std::deque<Edge>& edges() const { return edges_; }  // in the order learned
  [[nodiscard]] std::size_t estimated_bytes() const { return node_count_ * kBytesPerNode; }
  [[nodiscard]] Coverage coverage() const;
  [[nodiscard]] bool has_checked(Moment moment) const {
    return checked_[static_cast<std::size_t>(moment)];
  }
  void clear_coverage();

  // Runs the threads again through each history that the table merged with another, and throws
  // ModelError if one behaves differently. No search may be called verified before this.
  void audit(unsigned jobs = 1);

 private:
  struct Parked {
    std::unique_ptr<ThreadRun> run;
    const Node* at = nullptr;
    bool on_first_history = false;
  };
  class Identities;

  static constexpr unsigned kFirstChunkBits = 6;
  static constexpr std::size_t kBytesPerNode = 700;  // with its edges, identity and history

  // Chunks double in size, so that a node never moves and a small program stays small.
  static std::pair<std::size_t, std::size_t> place_of(NodeId id) {
    const std::uint64_t shifted = id + (std::uint64_t{1} << kFirstChunkBits);
    const auto top = static_cast<unsigned>(std::bit_width(shifted)) - 1;
    return {top - kFirstChunkBits, shifted - (std::uint64_t{1} << top)};
  }

  const Edge& learn(const Node& node, Value result);
  Edge& record(const Node* from, Value result, const ThreadRun& run, ThreadId thread);
  void check_guesses(const ThreadRun& run, ThreadId thread) const;
  Node& add_node(const ThreadRun& run, ThreadId thread);
  std::unique_ptr<ThreadRun> replay_to(const Node& node);
  void follow(ThreadRun& run, const Edge& edge, bool is_repeat = false) const;
  void expect_at(const ThreadRun& run, const Node& node) const;
  void audit_beyond(const Edge& merge, std::size_t attempt);

  Source& source_;
  bool parallel_;
  Guesses guesses_;
  Layout layout_;
  std::array<bool, 2> checked_{};  // by Moment
  std::array<std::vector<Node>, 32> chunks_;
  std::vector<const Edge*> starts_;  // by thread

  alignas(64) std::mutex mutex_;
  NodeId node_count_ = 0;
  std::deque<Edge> edges_;
  std::unique_ptr<Identities> identities_;
  std::deque<Parked> parked_;  // the latest runs, which the next questions often continue
};

}  // namespace lockcheck
