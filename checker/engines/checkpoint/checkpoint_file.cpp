#include "engines/checkpoint/checkpoint_file.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <sstream>
#include <system_error>

#include "support/files.h"
#include "support/input_error.h"

namespace lockcheck {
namespace {

static_assert(std::endian::native == std::endian::little, "the format's words are little-endian");

constexpr std::string_view kMagic = "lockcheck checkpoint\n";
constexpr std::uint64_t kLargestRecord = std::uint64_t{1} << 31U;

// After the magic: the version, and the size of the job's text, which follows.
using Header = std::array<std::uint64_t, 2>;

// Before each record's content: its search, life, size and checksum.
using RecordHead = std::array<std::uint64_t, 4>;

using Record = CheckpointFile::Record;

RecordHead head_of(const Record& record) {
  return {record.search, static_cast<std::uint64_t>(record.life), record.size, record.checksum};
}

template <class Range>
Bytes bytes_of(const Range& range) {
  return std::as_bytes(std::span(range));
}

std::uint64_t checksum_of(Bytes bytes, std::uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

// The file's last word. It covers all that the records' own checksums do not.
std::uint64_t seal_of(const std::string& job, const std::vector<Record>& records) {
  std::uint64_t seal = checksum_of(bytes_of(job));
  for (const Record& record : records) seal = checksum_of(bytes_of(head_of(record)), seal);
  return seal;
}

template <class Words>
Words words_in(const Message& bytes) {
  Words words{};
  std::memcpy(&words, bytes.data(), sizeof words);
  return words;
}

void drop_passing(std::vector<Record>& records, std::uint64_t search) {
  // A search's passing records are the last that it added.
  const auto last = std::find_if(records.rbegin(), records.rend(),
                                 [&](const Record& each) { return each.search == search; });
  if (last == records.rend() || last->life == Life::lasting) return;
  std::erase_if(records, [&](const Record& each) {
    return each.search == search && each.life == Life::passing;
  });
}

}  // namespace

CheckpointFile::CheckpointFile(std::filesystem::path path, std::string job)
    : path_(std::move(path)),
      target_(target_of(path_)),
      draft_path_(target_.parent_path() / ("." + target_.filename().string() + ".draft")),
      job_(std::move(job)) {
  prepare_to_write(path_);
  saved_.file = Descriptor(target_, O_RDONLY | O_NONBLOCK);
  if (saved_.file.is_open()) {
    load();
    return;
  }
  if (errno != ENOENT) fail("read");
  try {
    begin_draft({});
    commit();
  } catch (...) {
    discard();
    throw;
  }
}

void CheckpointFile::load() {
  struct stat status {};
  if (::fstat(saved_.file.number(), &status) != 0) fail("read");
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
  lock(saved_.file, target_);
  saved_.size = static_cast<std::uint64_t>(status.st_size);
  if (saved_.size < kMagic.size() ||
      !std::ranges::equal(read(0, kMagic.size()), bytes_of(kMagic))) {
    refuse("it is not a lockcheck checkpoint");
  }

  std::uint64_t offset = kMagic.size();
  const auto next = [&](std::uint64_t size) {
    return read(std::exchange(offset, offset + size), size);
  };
  const auto [version, job_size] = words_in<Header>(next(sizeof(Header)));
  if (version == 0 || version > kCheckpointVersion) {
    refuse(fmt::format("its format is version {}, and this lockcheck reads up to {}", version,
                       kCheckpointVersion));
  }
  const Message job_bytes = next(job_size);
  const std::string job(reinterpret_cast<const char*>(job_bytes.data()), job_bytes.size());

  std::vector<Record> written;
  while (saved_.size - offset > sizeof(std::uint64_t)) {
    const auto [search, life, size, checksum] = words_in<RecordHead>(next(sizeof(RecordHead)));
    if (life > 1) refuse("it is damaged: a record is of no known kind");
    const Record record{search, static_cast<Life>(life), size, checksum, offset};
    static_cast<void>(read(record));
    offset += size;
    written.push_back(record);
    if (record.life == Life::lasting) drop_passing(saved_.records, search);
    saved_.records.push_back(record);
  }
  if (words_in<std::uint64_t>(next(sizeof(std::uint64_t))) != seal_of(job, written)) {
    refuse("it is damaged: its checksum is wrong");
  }
  check_job(job);
}

void CheckpointFile::check_job(const std::string& found) const {
  if (found == job_) return;
  std::istringstream theirs(found);
  std::istringstream ours(job_);
  std::string was;
  std::string is;
  while (was == is && (theirs || ours)) {
    if (!std::getline(theirs, was)) was = "nothing more";
    if (!std::getline(ours, is)) is = "nothing more";
  }
  refuse(
      fmt::format("it is from another search: it has \"{}\" where this one has \"{}\"", was, is));
}

Message CheckpointFile::read(const Record& record) const {
  Message content = read(record.offset, record.size);
  if (checksum_of(content) != record.checksum) refuse("it is damaged: its checksum is wrong");
  return content;
}

Message CheckpointFile::read(std::uint64_t offset, std::uint64_t size) const {
  if (size > saved_.size - offset || size > kLargestRecord) refuse("it is damaged, or cut short");
  Message bytes(size);
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        ::pread(saved_.file.number(), &bytes[done], size - done, static_cast<off_t>(offset + done));
    if (count == 0) refuse("it is damaged, or cut short");
    if (count < 0 && errno != EINTR) fail("read");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return bytes;
}

void CheckpointFile::add(std::uint64_t search, Life life, Bytes content) {
  if (!draft_.file.is_open()) {
    std::vector<Record> kept = saved_.records;
    if (life == Life::lasting) drop_passing(kept, search);
    begin_draft(kept);
  }
  append({search, life, content.size(), checksum_of(content)}, content);
}

// A draft that a killed run left is taken over.
void CheckpointFile::begin_draft(const std::vector<Record>& kept) {
  Descriptor file(draft_path_, O_RDWR | O_CREAT | O_NOFOLLOW);
  if (!file.is_open()) fail("write");
  lock(file, draft_path_);
  draft_ = {std::move(file), {}, 0};
  if (::ftruncate(draft_.file.number(), 0) != 0) fail("write");
  if (struct stat old{}; ::stat(target_.c_str(), &old) == 0) {
    ::fchmod(draft_.file.number(), old.st_mode & 0777U);
  }
  append(bytes_of(kMagic));
  append(bytes_of(Header{kCheckpointVersion, job_.size()}));
  append(bytes_of(job_));
  for (const Record& record : kept) append(record, read(record));
}

void CheckpointFile::append(Record record, Bytes content) {
  append(bytes_of(head_of(record)));
  record.offset = draft_.size;
  append(content);
  draft_.records.push_back(record);
}

void CheckpointFile::append(Bytes bytes) {
  if (!write_all(draft_.file.number(),
                 {reinterpret_cast<const char*>(bytes.data()), bytes.size()})) {
    fail("write");
  }
  draft_.size += bytes.size();
}

void CheckpointFile::commit() {
  if (!draft_.file.is_open()) return;
  append(bytes_of(std::array{seal_of(job_, draft_.records)}));
  if (::fsync(draft_.file.number()) != 0 || ::rename(draft_path_.c_str(), target_.c_str()) != 0) {
    fail("write");
  }
  ::fsync(Descriptor(target_.parent_path(), O_RDONLY).number());  // so that the rename lasts
  saved_ = std::exchange(draft_, {});
  for (const Record& record : std::exchange(saved_.records, {})) {
    if (record.life == Life::lasting) drop_passing(saved_.records, record.search);
    saved_.records.push_back(record);
  }
}

void CheckpointFile::discard() {
  if (draft_.file.is_open()) ::unlink(draft_path_.c_str());
  draft_ = {};
}

// A file system that has no locks is used without them.
void CheckpointFile::lock(const Descriptor& file, const std::filesystem::path& path) const {
  struct stat held {};
  struct stat named {};
  const bool taken = ::flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  const bool replaced = ::fstat(file.number(), &held) != 0 || ::stat(path.c_str(), &named) != 0 ||
                        held.st_ino != named.st_ino;
  if (taken || replaced)
    throw InputError(path_.string(), {}, "another run is using this checkpoint");
}

void CheckpointFile::refuse(const std::string& why) const {
  throw InputError(
      path_.string(), {},
      fmt::format("cannot resume from this checkpoint, because {}. It is left as it is; to start "
                  "afresh, remove it or name another file",
                  why));
}

void CheckpointFile::fail(const char* action) const {
  throw InputError(path_.string(), {},
                   fmt::format("cannot {}: {}", action, std::generic_category().message(errno)));
}

}  // namespace lockcheck
