#include "engines/states/worker.h"

#include <utility>

namespace lockcheck::states {

Worker::Worker(Program& program, const MachineOptions& options, KeyTables& tables, Outbox outbox,
               bool collect_outcomes)
    : machine(make_machine(program, options)),
      judge(program, options, collect_outcomes ? &outcomes : nullptr),
      keys(program, tables),
      successors(program.layout().threads.size()),
      outbox(std::move(outbox)) {}

bool Worker::goes_on(Key key) {
  const Judgement& judgement = visit(key);
  for (const std::string_view kind : judgement.kinds) {
    if (!kinds.contains(kind)) kinds.emplace(kind);
  }
  ++counts.expanded;
  counts.ended += judgement.ends_path ? 1 : 0;
  return !judgement.ends_path;
}

void Worker::sort_into_shards() {
  if (cover) {
    cover->sort_into_shards(successors);
    successors.clear();
    return;
  }
  successor_keys.clear();
  keys.keys_of(successors, successor_keys);
  successors.clear();
  for (const Key key : successor_keys) outbox.add(key);
}

}  // namespace lockcheck::states
