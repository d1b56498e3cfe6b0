#include "engines/states/transfer/snapshots.h"

#include <algorithm>

#include "support/wire.h"

namespace lockcheck::states {
namespace {

constexpr std::size_t kChunksPerRecord = 128;

}  // namespace

void Snapshots::restore() {
  if (!saved_search_.is_active()) return;
  saved_search_.restore(exploration_.numbering(),
                        [&](RecordKind kind, WireReader& in) { restore_record(kind, in); });
  saved_ = exploration_.cursor();
  saved_expanded_ = exploration_.counts().expanded;
}

void Snapshots::restore_record(RecordKind kind, WireReader& in) {
  if (kind == RecordKind::products) throw Malformed("a record is of the wrong kind");
  exploration_.check_limits();
  const std::size_t level = in.number();
  if (kind != RecordKind::summary)
    return exploration_.admit(in.rest(), level, kind == RecordKind::expanded);
  const Counts counts = read_counts(in);
  exploration_.resume_at(level, counts.transitions);
  // A state that once ended its path has no successors here, so it must still end it.
  if (exploration_.counts() != counts) throw Malformed("the model judges its states differently");
  exploration_.add_flags(in.rest());
}

void Snapshots::save_if_due() {
  if (saved_search_.is_active() && saved_search_.is_due()) save(Haste::now);
}

void Snapshots::save(Haste haste) {
  if (!saved_search_.is_active() || exploration_.counts().expanded == saved_expanded_) return;
  exploration_.drop_covered();
  exploration_.gather_flags();
  const NodeNumbering& numbering = exploration_.numbering();
  saved_search_.begin_save(numbering);

  const Cursor now = exploration_.cursor();
  const std::vector<Level>& levels = exploration_.levels();
  for (std::size_t level = saved_.level; level <= now.level; ++level) {
    save_states(RecordKind::expanded, level, level == saved_.level ? saved_.chunk : 0,
                level == now.level ? now.chunk : levels[level].size());
  }
  for (std::size_t level = now.level; level < levels.size(); ++level) {
    save_states(RecordKind::waiting, level, level == now.level ? now.chunk : 0,
                levels[level].size());
  }

  Message summary{static_cast<std::byte>(RecordKind::summary)};
  put_number(summary, now.level);
  put_counts(summary, exploration_.counts());
  const Message flags = write_flags(exploration_.flags(), numbering);
  summary.insert(summary.end(), flags.begin(), flags.end());
  saved_search_.end_save(summary, haste);
  saved_ = now;
  saved_expanded_ = exploration_.counts().expanded;
}

// Each core packs a record at a time, and rank 0 writes them all.
void Snapshots::save_states(RecordKind kind, std::size_t level, std::size_t first,
                            std::size_t end) {
  const Level& chunks = exploration_.levels()[level];
  const NodeNumbering& numbering = exploration_.numbering();
  for (; exploration_.cluster().any("more", first < end);
       first += exploration_.jobs() * kChunksPerRecord) {
    std::vector<Message> records(exploration_.jobs());
    exploration_.thread_pool().run(records.size(), [&](unsigned member, std::size_t part) {
      const std::size_t from = first + part * kChunksPerRecord;
      if (from >= end) return;
      StateKeys& keys = exploration_.worker(member).keys;
      Message record{static_cast<std::byte>(kind)};
      put_number(record, level);
      for (std::size_t at = from; at < std::min(end, from + kChunksPerRecord); ++at) {
        for (const Key key : chunks[at]) keys.prefetch(key);
        for (const Key key : chunks[at]) numbering.write_state(keys.state_of(key), record);
      }
      records[part] = compress(record);
    });
    saved_search_.add_from_all(kind == RecordKind::expanded ? Life::lasting : Life::passing,
                               records);
  }
}

}  // namespace lockcheck::states
