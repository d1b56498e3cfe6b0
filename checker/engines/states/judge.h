// What is wrong with one state, if anything.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engines/search.h"
#include "engines/states/machine.h"

namespace lockcheck::states {

struct Judgement {
  std::vector<std::string_view> kinds;
  bool ends_path = false;
};

// Under sc and tso: whether two accesses to it may race, and whether this one is enough for that.
bool can_race(const Location& location, const MachineOptions& options);
inline bool counts_as_plain(const Op& op, const Location& location) {
  return op.order == Order::plain || location.storage == Storage::ghost;
}

// The generators of the symmetries in use that must be checked.
std::vector<Renaming> doubtful_renamings(const MachineOptions& options);

// One for each OS thread.
class Judge {
 public:
  // With `outcomes`, it also adds how each finished run came out.
  Judge(Program& program, const MachineOptions& options, std::set<Outcome>* outcomes = nullptr);

  // `machine` has loaded the state. The answer lasts until the next call.
  const Judgement& operator()(Standing standing, Machine& machine);

  // Two threads that stand at conflicting accesses, which under sc and tso is what a race is.
  std::optional<std::pair<ThreadId, ThreadId>> racers(Standing standing, Machine& machine) const;

 private:
  void judge_at_rest(Standing standing, Machine& machine);
  void check(Moment moment);
  std::set<std::string> failing(Moment moment, const std::vector<Value>& values);
  void add_outcome(Standing standing);

  Program& program_;
  MachineOptions options_;
  std::set<Outcome>* outcomes_;
  std::vector<Renaming> doubtful_;
  std::vector<std::uint8_t> can_race_;  // by location
  bool any_can_race_ = false;

  Judgement judgement_;
  std::vector<Value> values_;
  std::map<std::pair<Moment, std::vector<Value>>, std::set<std::string>> checked_;
  std::set<std::string> kinds_seen_;  // what judgement_.kinds points into
};

}  // namespace lockcheck::states
