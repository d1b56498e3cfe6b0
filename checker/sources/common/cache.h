// Compiled files, each named by a hash of all that went into it.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "support/temporary_folder.h"

namespace lockcheck {

class CacheKey {
 public:
  CacheKey& add(std::string_view part);
  CacheKey& add_file(const std::filesystem::path& file);  // its bytes; none if it cannot be read
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
};

// Several processes may use one at the same time.
class Cache {
 public:
  // In the user's cache folder. If there is none to write to, it lasts only as long as this object.
  Cache();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  using Make = std::function<void(const std::filesystem::path& draft)>;

  // The file for that key. If it is missing, make() writes a draft, which is kept unless it throws.
  [[nodiscard]] std::filesystem::path get(const CacheKey& key, std::string_view extension,
                                          const Make& make) const;

  [[nodiscard]] std::optional<std::filesystem::path> find(const CacheKey& key,
                                                          std::string_view extension) const;

 private:
  [[nodiscard]] std::filesystem::path entry_for(const CacheKey& key,
                                                std::string_view extension) const;
  void trim() const;

  std::filesystem::path folder_;
  std::optional<TemporaryFolder> temporary_;
};

}  // namespace lockcheck
