// A source with some of its call sites weakened. It also notes what its threads do, so with no
// weakening it finds the call sites.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "program/source.h"
#include "questions/barriers/call_site.h"
#include "traces/trace.h"

namespace lockcheck {

struct Weakening {
  CallSite site;
  Form form;
};

// As a trace holds them, and back.
std::vector<WeakenedSite> sites_of(const std::vector<Weakening>& weakenings);
std::vector<Weakening> weakenings_of(const std::vector<WeakenedSite>& sites);

// By location: its first value and each one that is written to it.
using HeldValues = std::vector<std::set<Value>>;

// A store can stand for an exchange only if the thread ignores what it read. So after such a store
// the thread is run once for each value in `assumed`, in step, until the runs have forgotten it. If
// they ever differ, result_is_used() is set and the run throws ModelError.
class WeakenedSource : public Source {
 public:
  WeakenedSource(Source& inner, std::vector<Weakening> weakenings, HeldValues assumed = {});

  [[nodiscard]] const Layout& layout() const override { return inner_.layout(); }
  std::unique_ptr<ThreadRun> start(ThreadId thread) override;
  std::vector<Failure> check(Moment moment, std::span<const Value> values) override {
    return inner_.check(moment, values);
  }

  [[nodiscard]] std::string_view advice_on_divergence() const override {
    return inner_.advice_on_divergence();
  }

  [[nodiscard]] std::string_view advice_on_growth() const override {
    return inner_.advice_on_growth();
  }
  [[nodiscard]] std::vector<std::string> assumed_by_runs() const override {
    return inner_.assumed_by_runs();
  }

  [[nodiscard]] bool has_exact_identities() const override { return inner_.has_exact_identities(); }
  [[nodiscard]] bool infers() const override { return inner_.infers(); }
  void revise(const std::string& lessons) override;

  // The rest say what the runs so far have done.

  [[nodiscard]] std::vector<CallSite> call_sites() const;
  [[nodiscard]] const HeldValues& held_values() const { return held_; }
  [[nodiscard]] bool result_is_used() const { return result_is_used_; }

  // False if an exchange could have read a value that was not tried. Then search again, assuming
  // held_values().
  [[nodiscard]] bool assumed_enough() const;

 private:
  class Run;

  void assume_initial_values();
  [[nodiscard]] bool orders_memory(const Op& op) const;
  [[nodiscard]] const Weakening* weakening_of(const ThreadRun& run) const;
  void note_call_site(const ThreadRun& run);
  [[noreturn]] void refuse_store();

  Source& inner_;
  std::vector<Weakening> weakenings_;
  HeldValues assumed_;
  HeldValues held_;
  std::set<LocationId> stored_to_;
  std::map<Position, CallSite> call_sites_;
  bool result_is_used_ = false;
};

}  // namespace lockcheck
