// A folder of our own, which goes with all that is in it.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "support/input_error.h"

namespace lockcheck {

class TemporaryFolder {
 public:
  // Throws InputError.
  TemporaryFolder() {
    namespace fs = std::filesystem;
    std::error_code ignored;
    std::string name = fs::absolute(fs::temp_directory_path(ignored) / "lockcheck-XXXXXX", ignored);
    if (::mkdtemp(name.data()) == nullptr) {
      throw InputError(
          "there is no folder to work in; set TMPDIR and LOCKCHECK_CACHE to folders of your own");
    }
    path_ = fs::canonical(name);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace lockcheck
