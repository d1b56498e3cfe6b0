#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "support/input_error.h"
#include "support/unicode.h"

namespace lockcheck {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, std::string_view action, int error = errno) {
  throw InputError(path.string(), {},
                   fmt::format("cannot {}: {}", action, std::generic_category().message(error)));
}

// A device, a pipe or an open descriptor is written to, never replaced.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.parent_path() == "/dev/fd";
}

}  // namespace

fs::path target_of(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail(path, "write", error.value());
  return target;
}

std::string read_text_file(const fs::path& path, std::size_t max_bytes) {
  const Descriptor file(path, O_RDONLY);
  if (!file.is_open()) fail(path, "read");
  std::string bytes;
  std::array<char, 16384> block{};
  while (const ssize_t count = ::read(file.number(), block.data(), block.size())) {
    if (count < 0 && errno != EINTR) fail(path, "read");
    if (count > 0) bytes.append(block.data(), static_cast<std::size_t>(count));
    if (bytes.size() > max_bytes) {
      throw InputError(path.string(), {},
                       fmt::format("the file is over the limit of {} bytes", max_bytes));
    }
  }
  return decode_text(bytes, path.string());
}

std::string bytes_of_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

void prepare_to_write(const fs::path& path) {
  if (is_stream(path)) return;
  const fs::path target = target_of(path);
  std::error_code error;
  if (fs::is_directory(target, error) || !target.has_filename()) fail(path, "write", EISDIR);
  fs::create_directories(target.parent_path(), error);
  if (error) fail(path, "write", error.value());
  if (::access(target.parent_path().c_str(), W_OK) != 0) fail(path, "write");
}

void write_file(const fs::path& path, std::string_view content) {
  if (is_stream(path)) {
    const Descriptor stream(path, O_WRONLY | O_APPEND);
    if (!stream.is_open() || !write_all(stream.number(), content)) fail(path, "write");
    return;
  }
  prepare_to_write(path);
  const fs::path target = target_of(path);
  const fs::path draft = target.parent_path() / fmt::format(".lockcheck-{}.tmp", ::gettid());
  ::unlink(draft.c_str());  // left by a killed process that had our id
  Descriptor file(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open()) fail(path, "write");
  if (struct stat old{}; ::stat(target.c_str(), &old) == 0) {
    ::fchmod(file.number(), old.st_mode & 0777U);
  }
  if (!write_all(file.number(), content) || ::fsync(file.number()) != 0 || !file.close() ||
      ::rename(draft.c_str(), target.c_str()) != 0) {
    const int error = errno;
    ::unlink(draft.c_str());
    fail(path, "write", error);
  }
}

void write_standard_output(std::string_view content) {
  if (!write_all(STDOUT_FILENO, content)) fail("standard output", "write");
}

}  // namespace lockcheck
