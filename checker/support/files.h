// Reading users' files, and writing ours whole or not at all. Each throws InputError.
#pragma once

#include <fcntl.h>
#include <unistd.h>
#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace lockcheck {

// The file as UTF-8 with "\n" line ends, however it was saved.
std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes);

// As it is. Empty if it cannot be read.
std::string bytes_of_file(const std::filesystem::path& path);

// What a write to `path` replaces: the file that a symbolic link names, so that the link stays.
std::filesystem::path target_of(const std::filesystem::path& path);

// Makes the file's folder and fails if the file could not be written, so that a long search is not
// run for nothing.
void prepare_to_write(const std::filesystem::path& path);

// Replaces the file in one step. After a failure or a crash it is as it was.
void write_file(const std::filesystem::path& path, std::string_view content);

void write_standard_output(std::string_view content);

// An open file.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const std::filesystem::path& path, int flags)
      : number_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  bool close() { return ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_ = -1;
};

// False, with errno set, if it fails.
inline bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = ::write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

}  // namespace lockcheck
