#include "program/program.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "program/limits.h"
#include "program/source.h"
#include "support/thread_pool.h"

namespace lockcheck {
namespace {

// How far an audit follows a merged history. A forgotten value usually matters soon.
constexpr int kAuditDepth = 32;
constexpr std::size_t kLeastAudits = 512;  // a small thread has each merge followed several ways
constexpr std::size_t kMostAttempts = 16;
constexpr std::size_t kAuditsPerTask = 64;
constexpr std::size_t kMostParked = 32;

struct HashIdentity {
  std::size_t operator()(const std::vector<Value>& identity) const {
    return XXH3_64bits(identity.data(), identity.size() * sizeof(Value));
  }
};

[[noreturn]] void throw_diverged(const Source& source, ThreadId thread, Position was,
                                 Position now) {
  const std::string where =
      was == now ? fmt::format("it did something else at or just before {}:{}", now.file, now.line)
                 : fmt::format("it went to {}:{} in one run and to {}:{} in another", was.file,
                               was.line, now.file, now.line);
  throw ModelError(
      fmt::format("{} is not deterministic, or forgets a value that still matters: after the same "
                  "results, {}. {}",
                  source.layout().threads[thread].name, where, source.advice_on_divergence()));
}

}  // namespace

class Program::Identities
    : public std::unordered_map<std::vector<Value>, const Node*, HashIdentity> {};

Program::Program(Source& source, Guesses guesses)
    : source_(source),
      parallel_(source.runs_in_parallel()),
      guesses_(std::move(guesses)),
      layout_(source.layout()),
      identities_(std::make_unique<Identities>()) {
  for (ThreadId thread = 0; !guesses_.anonymous && thread < layout_.threads.size(); ++thread) {
    layout_.threads[thread].body = thread;
  }
  for (LocationId location = 0; location < guesses_.untouched.size(); ++location) {
    if (guesses_.untouched[location]) layout_.locations[location].storage = Storage::ghost;
  }
  for (ThreadId thread = 0; thread < layout_.threads.size(); ++thread) {
    starts_.push_back(&record(nullptr, 0, *source_.start(thread), thread));
  }
  clear_coverage();
}

Program::~Program() = default;

std::vector<Failure> Program::check(Moment moment, std::span<const Value> values) {
  const std::scoped_lock lock(mutex_);
  checked_[static_cast<std::size_t>(moment)] = true;
  return source_.check(moment, values);
}

std::uint64_t Program::measured_bytes() const {
  return source_.limits() != nullptr ? source_.limits()->bytes() : 0;
}

const Edge& Program::learn(const Node& node, Value result) {
  heed_limits();
  std::unique_lock lock(mutex_);
  if (const Edge* known = node.edges.find(result)) return *known;
  std::unique_ptr<ThreadRun> run;
  bool on_first_history = true;
  if (const auto parked = std::ranges::find(parked_, &node, &Parked::at); parked != parked_.end()) {
    run = std::move(parked->run);
    on_first_history = parked->on_first_history;
    parked_.erase(parked);
  }

  if (parallel_) lock.unlock();
  if (!run) run = source_.resume(node.thread, node.identity);
  if (!run) run = replay_to(node);
  run->advance(result);
  if (parallel_) lock.lock();

  if (const Edge* known = node.edges.find(result)) return *known;
  Edge& edge = record(&node, result, *run, node.thread);
  edge.on_first_history = on_first_history;
  node.edges.add(&edge);
  parked_.push_front(
      {std::move(run), edge.next, on_first_history && edge.next->learned_by == &edge});
  if (parked_.size() > kMostParked) parked_.pop_back();
  return edge;
}

Edge& Program::record(const Node* from, Value result, const ThreadRun& run, ThreadId thread) {
  check_guesses(run, thread);
  std::vector<Value> identity = run.identity();
  identity.reserve(identity.size() + 1);
  identity.push_back(layout_.threads[thread].body);
  const auto known = identities_->find(identity);
  if (known != identities_->end()) expect_at(run, *known->second);

  Edge& edge = edges_.emplace_back();
  edge.result = result;
  edge.from = from;
  edge.effect = run.effect();
  if (known != identities_->end()) {
    edge.next = known->second;
  } else {
    Node& node = add_node(run, thread);
    node.learned_by = &edge;
    edge.next = &node;
    const std::vector<Value>& kept = identities_->emplace(std::move(identity), &node).first->first;
    node.identity = std::span(kept).first(kept.size() - 1);
  }
  return edge;
}

void Program::check_guesses(const ThreadRun& run, ThreadId thread) const {
  if (run.effect().knows_who_it_is &&
      std::ranges::count(layout_.threads, layout_.threads[thread].body, &Thread::body) > 1) {
    throw WrongGuess();
  }
  const Op& op = run.op();
  if (op.accesses() && !guesses_.untouched.empty() && guesses_.untouched[op.location]) {
    throw WrongGuess(op.location);
  }
}

Node& Program::add_node(const ThreadRun& run, ThreadId thread) {
  const auto [chunk, at] = place_of(node_count_);
  if (at == 0) chunks_[chunk] = std::vector<Node>(std::size_t{1} << (chunk + kFirstChunkBits));
  Node& node = chunks_[chunk][at];
  node.id = node.order = node_count_++;
  node.op = run.op();
  node.position = run.position();
  node.locks = run.locks();
  node.thread = thread;
  if (node.op.kind == OpKind::fail) node.failure = run.failure();
  if (node.op.kind == OpKind::choose && !layout_.series.empty()) {
    const auto series =
        std::ranges::find(layout_.series, run.describe().action, &SeriesUse::choice);
    if (series != layout_.series.end()) node.series = series - layout_.series.begin();
  }
  return node;
}

std::unique_ptr<ThreadRun> Program::replay_to(const Node& node) {
  std::vector<const Edge*> history;
  const Node* first = &node;
  for (; first->learned_by->from != nullptr; first = first->learned_by->from) {
    history.push_back(first->learned_by);
  }
  std::unique_ptr<ThreadRun> run = source_.start(node.thread);
  expect_at(*run, *first);
  std::for_each(history.rbegin(), history.rend(),
                [&](const Edge* edge) { follow(*run, *edge, edge->on_first_history); });
  return run;
}

void Program::follow(ThreadRun& run, const Edge& edge, bool is_repeat) const {
  heed_limits();
  is_repeat ? run.repeat(edge.result) : run.advance(edge.result);
  expect_at(run, *edge.next);
  if (run.effect() != edge.effect) {
    throw_diverged(source_, edge.next->thread, run.position(), run.position());
  }
}

void Program::expect_at(const ThreadRun& run, const Node& node) const {
  // Threads that ended by different routes are alike, so an end has no position.
  const bool same = run.op() == node.op && run.locks() == node.locks &&
                    (node.op.kind == OpKind::done || run.position().line == node.position.line) &&
                    (node.op.kind != OpKind::fail || run.failure().kind == node.failure.kind);
  if (!same) throw_diverged(source_, node.thread, node.position, run.position());
}

void Program::audit(unsigned jobs) {
  if (source_.has_exact_identities()) return;
  std::vector<const Edge*> doubtful;
  std::map<std::uint32_t, std::size_t> by_body;
  const auto body_of = [&](const Edge& edge) { return layout_.threads[edge.from->thread].body; };
  for (const Edge& edge : edges_) {
    if (edge.from == nullptr || edge.effect.blocked) continue;
    const bool merges = edge.next->learned_by != &edge;
    // Replaying to each leaf runs every other edge a second time.
    if (merges || edge.next->edges.all().empty()) {
      doubtful.push_back(&edge);
      ++by_body[body_of(edge)];
    }
  }
  ThreadPool(parallel_ ? std::max(jobs, 1U) : 1)
      .run((doubtful.size() + kAuditsPerTask - 1) / kAuditsPerTask,
           [&](unsigned, std::size_t task) {
             const std::size_t end = std::min(doubtful.size(), (task + 1) * kAuditsPerTask);
             for (std::size_t at = task * kAuditsPerTask; at < end; ++at) {
               const std::size_t attempts = std::clamp<std::size_t>(
                   kLeastAudits / (by_body.at(body_of(*doubtful[at])) + 1), 1, kMostAttempts);
               for (std::size_t attempt = 0; attempt < attempts; ++attempt)
                 audit_beyond(*doubtful[at], attempt);
             }
           });
  for (ThreadId thread = 0; thread < starts_.size(); ++thread) {
    expect_at(*source_.start(thread), root(thread));
  }
}

void Program::audit_beyond(const Edge& merge, std::size_t attempt) {
  const std::unique_ptr<ThreadRun> run = replay_to(*merge.from);
  follow(*run, merge);
  const Node* at = merge.next;
  // Different merges take different branches, so that together they cover more of what follows.
  std::uint64_t turn = merge.from->id + merge.result;
  for (int depth = 0; depth < kAuditDepth && !at->edges.all().empty(); ++depth) {
    turn = turn * 6364136223846793005ULL + 1442695040888963407ULL;
    const std::vector<const Edge*>& ways = at->edges.all();
    const Edge& edge = *ways[((turn >> 33U) + attempt) % ways.size()];
    attempt /= ways.size();
    follow(*run, edge);
    at = edge.next;
  }
}

Coverage Program::coverage() const {
  Coverage coverage;
  std::uint64_t paths = 0;
  for (const Edge& edge : edges_) {
    if (!edge.taken.load(std::memory_order_relaxed)) continue;
    paths |= edge.effect.paths;
    for (const auto& [measure, value] : edge.effect.measurements) {
      auto& greatest = coverage.greatest.emplace(layout_.measures[measure], value).first->second;
      greatest = std::max(greatest, value);
    }
  }
  for (std::size_t path = 0; path < layout_.paths.size(); ++path) {
    coverage.reached[layout_.paths[path]] = ((paths >> path) & 1U) != 0;
  }
  return coverage;
}

void Program::clear_coverage() {
  checked_ = {};
  for (const Edge& edge : edges_) edge.taken.store(edge.from == nullptr, std::memory_order_relaxed);
}

}  // namespace lockcheck
