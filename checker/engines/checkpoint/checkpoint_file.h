// A checkpoint on disk: a header, then records. It is only ever replaced whole.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/wire.h"

namespace lockcheck {

inline constexpr std::uint64_t kCheckpointVersion = 2;  // it only adds to 1

// A passing record is dropped when its search adds a lasting one.
enum class Life : std::uint8_t { lasting, passing };

// Each function throws InputError. It holds a lock on the file for as long as it lives.
class CheckpointFile {
 public:
  struct Record {
    std::uint64_t search = 0;
    Life life = Life::lasting;
    std::uint64_t size = 0;
    std::uint64_t checksum = 0;
    std::uint64_t offset = 0;  // of its content
  };

  // Makes the file if there is none. One that is there is checked whole, and must be for `job`.
  CheckpointFile(std::filesystem::path path, std::string job);
  CheckpointFile(const CheckpointFile&) = delete;
  CheckpointFile& operator=(const CheckpointFile&) = delete;
  ~CheckpointFile() { discard(); }

  // As of the last commit.
  [[nodiscard]] const std::vector<Record>& records() const { return saved_.records; }
  [[nodiscard]] Message read(const Record& record) const;

  // What is added goes to a draft, which commit() puts in the file's place.
  void add(std::uint64_t search, Life life, Bytes content);
  void commit();
  void discard();

  [[noreturn]] void refuse(const std::string& why) const;

 private:
  struct Version {
    Descriptor file;
    std::vector<Record> records;
    std::uint64_t size = 0;
  };

  void load();
  void check_job(const std::string& found) const;
  [[nodiscard]] Message read(std::uint64_t offset, std::uint64_t size) const;
  void begin_draft(const std::vector<Record>& kept);
  void append(Record record, Bytes content);
  void append(Bytes bytes);
  void lock(const Descriptor& file, const std::filesystem::path& path) const;
  [[noreturn]] void fail(const char* action) const;

  std::filesystem::path path_;  // as typed
  std::filesystem::path target_;
  std::filesystem::path draft_path_;
  std::string job_;
  Version saved_;
  Version draft_;
};

}  // namespace lockcheck
