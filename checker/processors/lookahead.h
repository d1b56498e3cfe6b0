// Which operations a thread may make early, as far as its learned automaton shows.
//
// On Arm and POWER a store can be visible before an earlier load of its thread has read, unless a
// barrier or a dependency lies between them. Views allow every other reordering already. So a
// thread goes in order until it stands at such a load, and may then make a later store at once.
//
// An operation is *certain* if the thread comes to it whatever the operations before it give, with
// the same value to write, past no barrier, no other access to its location, and the same atomic
// writes. A way that ends in a failure, or that has not been learned, counts for nothing, since a
// production build has no assertions. A store that a processor can make early is certain once the
// loads that it depends on have been made, so those go early first. Why: if two results lead to
// different stores, the compiled code must branch on them or compute with them, and both
// processors keep that order.
//
// Only atomic stores are worth making early. If another thread could see a plain one, then it races
// in the run that makes it in order. The same goes for passing a plain load. A release is never
// before an earlier load, and goes early only if a later store needs its result. If that store
// needs only what an update read, then only the read goes.
//
// What goes early only to help a store can as well go just before that store. So once a thread has
// made such an operation it goes on to a store, if it can. `--no-reduction late-helpers` turns this
// off.
//
// What has not been learned can hide a store, so no search is final while Lookahead would offer
// more than it did. Guarded by "the processors agree with their axioms on random programs"
// (tests/oracle).
#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "processors/instructions.h"
#include "program/program.h"

namespace lockcheck::processors {

// An operation that has gone early.
struct Made {
  Op op;
  Position position;  // of a choice
  Value result = 0;
  Value written = 0;

  // Only its read has, since what it writes is not yet known. It is made again in its turn.
  bool read_only = false;
  std::uint8_t view_ahead = 0;  // as Op's
  bool only_helps = false;      // it was the last to go, and went for a store that has not

  [[nodiscard]] bool is_of(const Node& node) const;
  bool operator==(const Made&) const = default;
};

std::vector<Made>::iterator first_of(const Node& node, std::vector<Made>& made);
std::uint64_t hash_of(const std::vector<Made>& made);

// More views ahead make a state larger, and a false alarm rarer.
constexpr std::uint8_t views_ahead_for(Reading reading) {
  return reading == Reading::weakest ? 2 : 6;
}

// How many views ahead an operation may know, if these have gone early and come after it.
std::uint8_t views_known_before(const std::vector<Made>& made, const Layout& layout,
                                Reading reading);

struct Offer {
  const Node* node = nullptr;  // one at which the thread makes the operation
  bool read_only = false;
  std::uint8_t views_known = 0;
  bool follows_acquire = false;   // or is one
  bool is_store = false;          // one that is worth making early for its own sake
  bool follows_helper = false;    // no operation that `only_helps` comes after it
  bool may_pass_release = false;  // it is or helps a store with no acquire before it
  bool only_if_it_fails = false;  // a compare-exchange

  // It reads, and on the way to a store the thread reads back a write of its own. That write is of
  // the same location, or overwrites one that depends on this. A processor may pass its value on
  // before this has read, and no run here does.
  bool is_read_back = false;

  bool operator==(const Offer&) const = default;
};

// It keeps to the edges that the program had when it was made. For one OS thread at a time.
class Lookahead {
 public:
  // With `knows_nothing`, it never offers anything.
  Lookahead(const Program& program, Reading reading, bool knows_nothing);

  // Whether a thread that stands at this operation may make others before it.
  [[nodiscard]] bool is_worth_passing(const Op& op) const;

  // In the order of the program. The node's own operation is among them if it would help.
  std::vector<Offer> offers(const Node& node, const std::vector<Made>& made);

  // The edges from the node to an offer.
  std::vector<const Edge*> way_to(const Node& node, const std::vector<Made>& made,
                                  const Offer& offer);

  // By result, and none of them blocked.
  [[nodiscard]] std::span<const Edge* const> edges_of(const Node& node) const;

 private:
  using Number = std::uint32_t;

  // The most that an operation must do early, to let a later store go.
  enum class Help : std::uint8_t { when_it_only_reads, when_it_writes, by_what_it_writes };

  struct Certain {
    Offer offer;
    Number writes_passed = 0;  // a list of locations, by its number
    Number by = 0;             // the first of the place's ways that leads to it
    bool wanted = false;       // it is a store, or it keeps one from being certain
    Help helps = Help::when_it_only_reads;
    bool reaches_out = false;     // it keeps back a store to another location
    bool feeds_a_read = false;    // it is, or keeps back, a store that the thread reads back
    bool is_overwritten = false;  // it keeps such a store back
    bool stops_here = false;      // it may pass the place's operation, and none before that
    bool is_useless_earlier =
        false;  // that operation is a release, which all that it helps must follow

    [[nodiscard]] bool is_wanted_earlier() const { return wanted && !is_useless_earlier; }
    bool operator==(const Certain&) const = default;
  };
  struct Future {
    std::vector<Certain> certain;
    bool open = false;  // no way from here counts, beyond those
  };

  // A node, and what has gone early and is still to come.
  struct Place {
    const Node* node = nullptr;
    std::vector<Made> made;
    std::optional<Made> own{};  // if the node's own operation is among those
    std::vector<std::pair<const Edge*, Number>> ways{};
    std::vector<Number> sources{};
    Future future{};
  };

  std::vector<Offer> all_offers(const Node& node, const std::vector<Made>& made);
  Number place_of(const Node& node, const std::vector<Made>& made);
  void add_ways(Number number);
  void solve(Number first);
  [[nodiscard]] bool is_sure_release(const Edge& edge) const;
  [[nodiscard]] bool must_follow(const Edge& edge, const Offer& later) const;
  [[nodiscard]] bool may_pass(const Edge& edge, const Certain& later) const;
  [[nodiscard]] Future common_future(const Place& place) const;
  Future future_of(const Place& place, bool finds_wanted);
  void find_whether_wanted(const Place& place, const Future& future, Certain& own) const;
  [[nodiscard]] bool is_wanted_store(const Op& op) const;
  [[nodiscard]] bool may_forward_early(const Node& node) const;
  [[nodiscard]] bool write_alike(const Node& one, const Node& other) const;

  const Layout& layout_;
  Reading reading_;
  std::vector<std::vector<const Edge*>> edges_;  // by node
  std::vector<bool> is_watched_;                 // by location: some read can tell when it changes
  std::vector<bool> is_written_;
  std::vector<bool> leads_to_store_;  // by node: past no barrier

  std::deque<Place> places_;
  std::unordered_multimap<std::uint64_t, Number> numbers_;
  std::map<std::pair<LocationId, Number>, Number> lists_;
};

}  // namespace lockcheck::processors
