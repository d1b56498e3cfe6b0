#include "engines/states/judge.h"

#include <algorithm>

#include "engines/hang.h"
#include "engines/states/products/renumberings.h"

namespace lockcheck::states {
namespace {

constexpr std::size_t kMostChecksKept = 1U << 14U;

}  // namespace

bool can_race(const Location& location, const MachineOptions& options) {
  return location.storage == Storage::plain || location.storage == Storage::mixed ||
         (options.ghosts_race && location.storage == Storage::ghost) ||
         (location.storage == Storage::guarded && !options.memory.reduce);
}

std::vector<Renaming> doubtful_renamings(const MachineOptions& options) {
  std::vector<Renaming> all;
  if (options.symmetry != nullptr && options.symmetry->has_identities())
    all = options.symmetry->swaps();
  if (options.renumberings != nullptr)
    std::ranges::copy(options.renumberings->generators(), std::back_inserter(all));
  return all;
}

Judge::Judge(Program& program, const MachineOptions& options, std::set<Outcome>* outcomes)
    : program_(program),
      options_(options),
      outcomes_(outcomes),
      doubtful_(doubtful_renamings(options)) {
  for (const Location& location : program.layout().locations) {
    can_race_.push_back(can_race(location, options) ? 1 : 0);
    any_can_race_ |= can_race_.back() != 0 && options.model != MemoryModel::rc11;
  }
}

const Judgement& Judge::operator()(Standing standing, Machine& machine) {
  judgement_.kinds.clear();
  judgement_.ends_path =
      program_.layout().views_ahead > 0 && std::ranges::any_of(standing, [](const Node* node) {
        return node->op.kind == OpKind::fail && node->failure.is_impossible;
      });
  if (judgement_.ends_path) return judgement_;
  if (machine.raced() || (any_can_race_ && racers(standing, machine))) {
    judgement_.kinds.push_back(kDataRace);
    // A race that may be false must not hide what lies beyond it.
    judgement_.ends_path = !options_.memory.approximate;
    if (judgement_.ends_path) return judgement_;
  }
  bool may_be_at_rest = true;
  for (const Node* node : standing) {
    const Op& op = node->op;
    if (op.kind == OpKind::fail) judgement_.kinds.push_back(node->failure.kind);
    may_be_at_rest &= op.may_block || op.kind == OpKind::idle || op.kind == OpKind::done;
  }
  if (may_be_at_rest) judge_at_rest(standing, machine);
  return judgement_;
}

std::optional<std::pair<ThreadId, ThreadId>> Judge::racers(Standing standing,
                                                           Machine& machine) const {
  const auto writes = [&](const Op& op) { return op.writes_after(machine.newest(op.location)); };
  const auto is_plain = [&](const Op& op) {
    return counts_as_plain(op, program_.layout().locations[op.location]);
  };
  for (ThreadId one = 0; one < standing.size(); ++one) {
    const Op& first = standing[one]->op;
    if (!first.accesses() || can_race_[first.location] == 0) continue;
    for (ThreadId other = one + 1; other < standing.size(); ++other) {
      const Op& second = standing[other]->op;
      if (second.accesses() && second.location == first.location &&
          (is_plain(first) || is_plain(second)) && (writes(first) || writes(second)) &&
          !machine.blocked(one) && !machine.blocked(other)) {
        // The read goes first: after the write, it would read from it and so be ordered.
        return second.reads() && writes(first) ? std::pair(other, one) : std::pair(one, other);
      }
    }
  }
  return std::nullopt;
}

void Judge::judge_at_rest(Standing standing, Machine& machine) {
  bool waits = false;
  bool between_work = false;
  for (ThreadId thread = 0; thread < standing.size(); ++thread) {
    const Op& op = standing[thread]->op;
    if (op.may_block && !machine.blocked(thread)) return;
    if (machine.buffered(thread)) return;
    waits |= op.may_block && !op.may_rest;
    between_work |= op.kind == OpKind::idle;
  }
  if (waits) {
    if (!between_work) judgement_.kinds.push_back(classify_hang(standing));
    return;
  }

  const Layout& layout = program_.layout();
  values_.resize(layout.locations.size());
  for (LocationId location = 0; location < values_.size(); ++location) {
    values_[location] = machine.newest(location);
  }
  if (layout.has_idle_check) check(Moment::idle);
  if (between_work) return;
  if (layout.has_end_check) check(Moment::end);
  if (outcomes_ != nullptr) add_outcome(standing);
}

void Judge::check(Moment moment) {
  if (checked_.size() > kMostChecksKept) checked_.clear();
  const auto [entry, fresh] = checked_.try_emplace({moment, values_});
  if (fresh) {
    entry->second = failing(moment, values_);
    const auto rename = [](const Renaming& by, const auto& values) { return by.values(values); };
    for (const std::vector<Value>& renamed : orbit(values_, doubtful_, rename)) {
      if (renamed != values_ && failing(moment, renamed) != entry->second) throw Asymmetric();
    }
  }
  for (const std::string& kind : entry->second) {
    judgement_.kinds.emplace_back(*kinds_seen_.insert(kind).first);
    // An end state may still go on by a stale read, and the end check does not stop that.
    judgement_.ends_path |= moment == Moment::idle;
  }
}

std::set<std::string> Judge::failing(Moment moment, const std::vector<Value>& values) {
  std::set<std::string> kinds;
  for (Failure& failure : program_.check(moment, values)) kinds.insert(std::move(failure.kind));
  return kinds;
}

void Judge::add_outcome(Standing standing) {
  Outcome outcome{{}, values_};
  for (const Node* node : standing) {
    outcome.exits.push_back(node->op.kind == OpKind::done ? node->op.operand : 0);
  }
  if (options_.symmetry == nullptr) {
    outcomes_->insert(std::move(outcome));
    return;
  }
  if (outcomes_->contains(outcome)) return;
  outcomes_->merge(
      orbit(outcome, options_.symmetry->swaps(), [](const Renaming& by, const Outcome& from) {
        Outcome renamed{from.exits, by.values(from.values)};
        for (ThreadId thread = 0; thread < from.exits.size(); ++thread) {
          renamed.exits[by.thread(thread)] = from.exits[thread];
        }
        return renamed;
      }));
}

}  // namespace lockcheck::states
