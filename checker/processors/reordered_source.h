// A program as a processor may run it, for a search under views. Each operation becomes what
// instructions.h says, and some may go early, as lookahead.h says.
//
// Claim: for each execution that the processor allows, this source has a run under views with the
// same results. Why: the processor's stores have an order in which each comes after all that it
// must (Podkopaev et al., "Bridging the Gap between Programming Languages and Hardware Weak Memory
// Models", 2019). Make them in that order. Before each, its thread goes on in order until it comes
// to the store or to a load whose write is not there yet. In the second case the store is certain,
// and goes early. No view is higher than the processor's barriers make it, so each read finds its
// write.
//
// It also has runs that the processor has not. So a violation counts only once the validator has
// accepted what lift() makes of it.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "processors/lookahead.h"
#include "program/counterexample.h"

namespace lockcheck::processors {

class ReorderedSource final : public Source {
 public:
  // Without `looks_ahead` nothing goes early, which is the way to learn the program at first.
  // Without `delays_helpers`, what goes early only to help a store may go at any time before it.
  ReorderedSource(Program& program, Reading reading, bool looks_ahead, bool delays_helpers);

  [[nodiscard]] const Layout& layout() const override { return layout_; }
  std::unique_ptr<ThreadRun> start(ThreadId thread) override;
  std::vector<Failure> check(Moment moment, std::span<const Value> values) override {
    return program_.check(moment, values);
  }
  [[nodiscard]] bool runs_in_parallel() const override { return true; }
  [[nodiscard]] bool has_exact_identities() const override { return true; }
  std::unique_ptr<ThreadRun> resume(ThreadId thread, std::span<const Value> identity) override;

  // The same events, as the program's own. Each thread then goes on until it has come to all that
  // it did early.
  Counterexample lift(const Counterexample& found);

  // How what the program has learned since would change the choices that the threads have had.
  struct Changes {
    bool adds = false;
    bool removes = false;
  };
  Changes changes();

  // Why a thread could have gone further ahead than it was let. Empty if none could.
  [[nodiscard]] std::string_view bound() const { return bound_; }

 private:
  class Run;
  class Lifting;
  using MadeId = std::uint32_t;

  // One thing that a thread may do early.
  struct Option {
    Offer offer;
    Op op;
  };
  struct Question {
    NodeId node;
    MadeId made;
    bool passes_fence;  // it stands at the fence after a release, and not yet at the node

    auto operator<=>(const Question&) const = default;
  };

  const std::vector<Option>& options(Question question);
  std::vector<Option> options_from(Lookahead& lookahead, Question question);
  void note_bound(std::string_view why, const Node& load);
  MadeId number_of(const std::vector<Made>& made);
  const std::vector<Made>& made(MadeId id);

  Program& program_;
  Reading reading_;
  bool delays_helpers_;
  Layout layout_;

  std::recursive_mutex mutex_;  // for all below
  Lookahead lookahead_;
  std::map<Question, std::vector<Option>> answers_;
  std::deque<std::vector<Made>> made_;
  std::multimap<std::uint64_t, MadeId> made_by_hash_;
  std::string bound_;
};

}  // namespace lockcheck::processors
