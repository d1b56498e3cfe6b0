// Where a command's searches save how far they have got, and when.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "engines/checkpoint/checkpoint_file.h"

namespace lockcheck {

// One search uses it at a time. Each function throws InputError.
class Checkpoint {
 public:
  using Seconds = std::chrono::duration<double>;

  // `job` says, a line for each thing, what the command is to do. With no `interval`, saves come
  // further apart as the run goes on.
  Checkpoint(const std::filesystem::path& path, std::string job, std::optional<Seconds> interval);

  // Turns to the next search of this name. next_saved() then gives its records, and then nothing.
  void open(const std::string& name);
  void open_once(const std::string& name);  // the same search, however often it is named
  std::optional<Message> next_saved();

  // Whether opening this name would give any record.
  [[nodiscard]] bool has(const std::string& name) const;

  [[nodiscard]] bool due() const { return Clock::now() >= due_; }

  // A save is its lasting records, of which there is at least one, and then its passing ones. One
  // that is not ended never reaches the file.
  void begin_save();
  void add(Life life, Bytes record) { file_.add(search_, life, record); }
  void end_save(bool urgent);

  // Puts every save that has ended in the file.
  void flush();

  // The file does not fit the search. No more is written to it.
  [[noreturn]] void refuse(const std::string& why);

 private:
  using Clock = std::chrono::steady_clock;

  void set_due();

  CheckpointFile file_;
  std::optional<Seconds> interval_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point due_;
  std::map<std::string, std::uint64_t> opened_;  // how often each name has been
  std::uint64_t search_ = 0;
  std::size_t next_record_ = 0;
  bool saving_ = false;
  std::optional<std::string> refused_;
};

}  // namespace lockcheck
