#include "engines/states/transfer/saved_search.h"

#include <fmt/core.h>

#include "support/input_error.h"

namespace lockcheck::states {

std::string name_of_search(const SearchOptions& options, const MachineOptions& machine,
                           std::string_view method) {
  return fmt::format("{}\n{} reduced={} approximate={} symmetric={}{}", options.subject,
                     name_of(machine.model), options.reduce, machine.memory.approximate,
                     machine.symmetry != nullptr, method);
}

bool is_saved(const SearchOptions& options, const std::string& name) {
  return Cluster::of(options).any("is saved",
                                  options.checkpoint != nullptr && options.checkpoint->has(name));
}

SavedSearch::SavedSearch(const SearchOptions& options, const std::string& name)
    : cluster_(Cluster::of(options)),
      checkpoint_(options.checkpoint),
      active_(cluster_.any("checkpoint", checkpoint_ != nullptr)) {
  if (checkpoint_ != nullptr) checkpoint_->open(name);
}

void SavedSearch::restore(NodeNumbering& numbering,
                          const std::function<void(RecordKind, WireReader&)>& read) {
  try {
    std::optional<RecordKind> last;
    for (Message packed; !(packed = next_record()).empty();) {
      if (last == RecordKind::summary) throw Malformed("records follow its summary");
      const Message record = decompress(packed);
      WireReader in(record);
      last = static_cast<RecordKind>(
          in.number_below(static_cast<std::size_t>(RecordKind::products) + 1));
      if (last == RecordKind::edges) {
        numbering.read_edges(in.rest());
      } else {
        read(*last, in);
      }
    }
    if (last && last != RecordKind::summary) throw Malformed("it has no summary");
  } catch (const Malformed& malformed) {
    refuse(malformed.what());
  } catch (const ModelError&) {
    refuse("the model behaves differently");
  } catch (const LimitReached& limit) {
    throw LimitReached(fmt::format("{} while the checkpoint was being read", limit.what()));
  }
  saved_edges_ = numbering.edges().size();
}

void SavedSearch::refuse(const std::string& why) {
  if (checkpoint_ != nullptr) checkpoint_->refuse(why);
  throw InputError("cannot resume from the checkpoint, because " + why);
}

Message SavedSearch::next_record() {
  const Message record =
      checkpoint_ != nullptr ? checkpoint_->next_saved().value_or(Message{}) : Message{};
  return cluster_.gather("saved", record).front();
}

bool SavedSearch::is_due() {
  return cluster_.any("due", checkpoint_ != nullptr && checkpoint_->due());
}

void SavedSearch::begin_save(const NodeNumbering& numbering) {
  const std::size_t first = std::exchange(saved_edges_, numbering.edges().size());
  if (checkpoint_ == nullptr) return;
  Message learned{static_cast<std::byte>(RecordKind::edges)};
  numbering.write_edges(numbering.edges().subspan(first), learned);
  checkpoint_->begin_save();
  checkpoint_->add(Life::lasting, compress(learned));
}

void SavedSearch::add_from_all(Life life, const std::vector<Message>& compressed) {
  std::vector<Message> messages(cluster_.size());
  for (const Message& record : compressed) {
    if (!record.empty()) put_bytes(messages.front(), record);
  }
  for (const Message& message : cluster_.exchange("records", std::move(messages))) {
    for (WireReader in(message); !in.at_end();) checkpoint_->add(life, in.bytes());
  }
}

void SavedSearch::end_save(const Message& summary, Haste haste) {
  if (checkpoint_ == nullptr) return;
  checkpoint_->add(Life::passing, compress(summary));
  checkpoint_->end_save(haste == Haste::now);
}

}  // namespace lockcheck::states
