#include "engines/graphs/shared_search.h"

#include <algorithm>

namespace lockcheck::graphs {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{100};

}  // namespace

SharedSearch::SharedSearch(const SearchOptions& options, const Plan& plan)
    : options_(options), plan_(plan) {}

void SharedSearch::update_wanted() {
  wanted_.store(busy_ + waiting_.size() < plan_.jobs, std::memory_order_relaxed);
}

std::optional<Path> SharedSearch::take() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return !waiting_.empty() || busy_ == 0; });
    if (waiting_.empty()) return std::nullopt;
    Path path = std::move(waiting_.extract(waiting_.begin()).value());
    const bool needed = !past_end(path) && result_.incomplete.empty();
    busy_ += needed ? 1 : 0;
    update_wanted();
    if (needed) return path;
    changed_.notify_all();
  }
}

void SharedSearch::finished_subtree() {
  const std::scoped_lock lock(mutex_);
  if (--busy_ == 0) changed_.notify_all();
  update_wanted();
}

void SharedSearch::give(Path path) {
  const std::scoped_lock lock(mutex_);
  waiting_.insert(std::move(path));
  update_wanted();
  changed_.notify_one();
}

void SharedSearch::end_at(End end) {
  if (!end_.path || end.path < end_.path) end_ = std::move(end);
}

bool SharedSearch::found(const Path& path, Counterexample violation) {
  const std::scoped_lock lock(mutex_);
  const bool met = options_.goal.met_by(violation.kind);
  if (met) end_at({path});
  const auto [known, first] = violations_.try_emplace(violation.kind);
  if (first || path < known->second.first) known->second = {path, std::move(violation)};
  return met;
}

void SharedSearch::found_endless(const Path& path, std::string reason) {
  const std::scoped_lock lock(mutex_);
  end_at({.path = path, .endless = std::move(reason)});
}

void SharedSearch::found_writer(const Path& path, ThreadId observer) {
  const std::scoped_lock lock(mutex_);
  end_at({.path = path, .writer = observer});
}

void SharedSearch::failed(const Path& path, std::exception_ptr error) {
  const std::scoped_lock lock(mutex_);
  end_at({.path = path, .error = std::move(error)});
}

void SharedSearch::found(const Path& path, const LoadBufferingRace& race) {
  const std::scoped_lock lock(mutex_);
  if (!load_buffering_ || path < load_buffering_->first) load_buffering_ = {path, race};
}

void SharedSearch::cut(std::string reason) {
  const std::scoped_lock lock(mutex_);
  result_.incomplete = std::move(reason);
}

void SharedSearch::note_overtaken_turn() {
  const std::scoped_lock lock(mutex_);
  result_.setbacks.overtaken_turn = true;
}

void SharedSearch::add_outcomes(std::set<Outcome>& outcomes) {
  const std::scoped_lock lock(mutex_);
  result_.outcomes.merge(outcomes);
}

bool SharedSearch::check_in(const Path& path, const SearchStats& more, std::int64_t more_bytes,
                            std::uint64_t shared_bytes) {
  const std::scoped_lock lock(mutex_);
  SearchStats& stats = result_.stats;
  stats.executions += more.executions;
  stats.transitions += more.transitions;
  bytes_ += more_bytes;
  stats.peak_bytes = std::max(stats.peak_bytes, static_cast<std::uint64_t>(bytes_) + shared_bytes);

  const auto now = std::chrono::steady_clock::now();
  if (options_.on_progress && now >= next_progress_) {
    next_progress_ = now + kProgressInterval;
    options_.on_progress({stats, path.size(), busy_ + waiting_.size()});
  }
  if (options_.interrupted && options_.interrupted()) {
    result_.incomplete = kInterrupted;
  } else if (options_.deadline && now >= *options_.deadline) {
    result_.incomplete = kOutOfTime;
  } else if (options_.max_bytes && stats.peak_bytes > *options_.max_bytes) {
    result_.incomplete = kOutOfMemory;
  }
  return result_.incomplete.empty() && !is_spent() && !past_end(path);
}

SearchResult SharedSearch::result() {
  if (end_.error) std::rethrow_exception(end_.error);
  result_.setbacks.endless_loop = !end_.endless.empty();
  if (result_.incomplete.empty()) {
    result_.setbacks.writer = end_.writer;
    result_.incomplete =
        end_.writer ? "a thread that was taken for an observer writes" : end_.endless;
  }
  if (result_.incomplete.empty() && is_spent()) result_.incomplete = "the steps ran out";

  std::vector<std::pair<Path, Counterexample>> found;
  for (auto& [kind, violation] : violations_) {
    if (!past_end(violation.first)) found.push_back(std::move(violation));
  }
  std::ranges::stable_sort(found, {}, &std::pair<Path, Counterexample>::first);
  for (auto& [path, violation] : found) result_.violations.push_back(std::move(violation));

  result_.looked_for_load_buffering = options_.memory_model == MemoryModel::rc11 &&
                                      result_.incomplete.empty() && result_.violations.empty();
  if (result_.looked_for_load_buffering && load_buffering_) {
    result_.load_buffering = load_buffering_->second;
  }
  return std::move(result_);
}

}  // namespace lockcheck::graphs
