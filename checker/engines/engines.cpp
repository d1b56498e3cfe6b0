#include "engines/engines.h"

#include <fmt/core.h>

#include "engines/checkpoint/checkpoint.h"
#include "engines/cluster/cluster.h"

namespace lockcheck {
namespace {

// Each rank does the whole of such a search, and a limit may stop one before another.
SearchResult if_ranks_agree(Cluster& cluster, SearchResult found) {
  const Setbacks& setbacks = found.setbacks;
  std::string summary =
      fmt::format("{} {} {} {}", setbacks.writer.value_or(kMaxThreads), setbacks.overtaken_turn,
                  setbacks.endless_loop, found.incomplete);
  for (const Counterexample& violation : found.violations) summary += "\n" + violation.kind;
  if (cluster.agree("graphs", summary)) return found;
  found = {};
  found.incomplete = "a limit was reached on some ranks";
  return found;
}

}  // namespace

void with_program(Source& source, const Guesses& guesses, const SearchOptions& options,
                  const std::function<void(Program&)>& use) {
  Cluster::of(options).together([&] {
    Program program(source, guesses);
    use(program);
  });
}

SearchResult search(Program& program, SearchOptions options, const Attempt& attempt) {
  options.memory_model = attempt.memory_model;
  if (attempt.engine == Engine::states) return search_states(program, options, attempt);
  if (attempt.engine == Engine::random) return search_random(program, options);
  Cluster& cluster = Cluster::of(options);
  SearchResult found;
  cluster.together([&] { found = search_graphs(program, options, attempt); });
  return if_ranks_agree(cluster, std::move(found));
}

bool has_operation(const Program& program, const SearchOptions& options,
                   const std::function<bool(const Op&)>& wanted) {
  bool found = false;
  for (NodeId id = 0; id < program.node_count() && !found; ++id)
    found = wanted(program.node(id).op);
  return Cluster::of(options).any("operation", found);
}

bool on_any_rank(const SearchOptions& options, bool holds) {
  return Cluster::of(options).any("any", holds);
}

bool has_checked(const Program& program, const SearchOptions& options, Moment moment) {
  return Cluster::of(options).any("checked", program.has_checked(moment));
}

std::optional<std::string> saved_lessons(const SearchOptions& options, unsigned revision) {
  Message saved;
  if (options.checkpoint != nullptr) {
    options.checkpoint->open_once(fmt::format("{}: lessons {}", options.subject, revision));
    saved = options.checkpoint->next_saved().value_or(Message());
  }
  saved = Cluster::of(options).gather("lessons", saved).front();
  if (saved.empty()) return std::nullopt;
  return WireReader(saved).text();
}

void save_lessons(const SearchOptions& options, unsigned revision, const std::string& lessons) {
  if (options.checkpoint == nullptr) return;
  Message record;
  put_text(record, lessons);
  options.checkpoint->open_once(fmt::format("{}: lessons {}", options.subject, revision));
  options.checkpoint->begin_save();
  options.checkpoint->add(Life::lasting, record);
  options.checkpoint->end_save(false);
}

// Ranks audit by different routes, so one alone may find a fault.
void audit(Program& program, const SearchOptions& options) {
  Cluster::of(options).together([&] { program.audit(options.jobs); });
}

}  // namespace lockcheck
