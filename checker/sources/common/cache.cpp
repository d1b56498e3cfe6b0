#include "sources/common/cache.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "support/files.h"
#include "support/input_error.h"

namespace lockcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMostBytes = std::uintmax_t{512} << 20U;
constexpr std::chrono::hours kMayBeInUse(1);
constexpr std::string_view kPrefix = "lockcheck-";

fs::path preferred_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  std::error_code ignored;
  if (const fs::path own = variable("LOCKCHECK_CACHE"); !own.empty()) {
    return fs::absolute(own, ignored);
  }
  if (const fs::path all = variable("XDG_CACHE_HOME"); all.is_absolute()) return all / "lockcheck";
  const fs::path home = variable("HOME");
  return home.is_absolute() ? home / ".cache/lockcheck" : fs::path();
}

// What is in it gets run, so nobody else may be able to write there.
bool make_private_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  ::mkdir(folder.c_str(), S_IRWXU);
  struct stat found {};
  return ::stat(folder.c_str(), &found) == 0 && S_ISDIR(found.st_mode) &&
         found.st_uid == ::geteuid() && (found.st_mode & S_IWOTH) == 0 &&
         ::access(folder.c_str(), W_OK) == 0;
}

// An entry's hash is kept beside it, so that one cut short by a power failure is made again.
fs::path sum_file(fs::path entry) { return entry += ".sum"; }

std::string sum_of(const fs::path& file) { return CacheKey().add_file(file).name(); }

bool is_ours(const std::string& name) {
  return name.starts_with(kPrefix) && name.find_first_not_of("0123456789abcdef", kPrefix.size()) ==
                                          kPrefix.size() + CacheKey().add("").name().size();
}

bool is_intact(const fs::path& entry) {
  std::string recorded;
  std::ifstream(sum_file(entry)) >> recorded;
  return recorded == sum_of(entry);
}

}  // namespace

CacheKey& CacheKey::add(std::string_view part) {
  const auto hashed = [](std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
  };
  name_ = hashed(name_ + hashed(part));
  return *this;
}

CacheKey& CacheKey::add_file(const fs::path& file) { return add(bytes_of_file(file)); }

Cache::Cache() : folder_(preferred_folder()) {
  if (folder_.empty() || !make_private_folder(folder_)) folder_ = temporary_.emplace().path();
}

fs::path Cache::entry_for(const CacheKey& key, std::string_view extension) const {
  return folder_ / fmt::format("{}{}{}", kPrefix, key.name(), extension);
}

std::optional<fs::path> Cache::find(const CacheKey& key, std::string_view extension) const {
  const fs::path entry = entry_for(key, extension);
  if (!is_intact(entry)) return std::nullopt;
  std::error_code ignored;
  for (const fs::path& used : {entry, sum_file(entry)})
    fs::last_write_time(used, fs::file_time_type::clock::now(), ignored);
  return entry;
}

fs::path Cache::get(const CacheKey& key, std::string_view extension, const Make& make) const {
  if (const std::optional<fs::path> known = find(key, extension)) return *known;
  fs::path entry = entry_for(key, extension);
  std::error_code error;
  const fs::path draft = fmt::format("{}.{}.tmp", entry.string(), ::gettid());
  try {
    make(draft);
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
  std::ofstream(sum_file(entry)) << sum_of(draft);
  fs::rename(draft, entry, error);
  if (error) throw InputError(entry.string(), {}, "cannot write: " + error.message());
  trim();
  return entry;
}

// The least recently used go first. The folder may hold files that are not ours.
void Cache::trim() const {
  std::error_code error;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (fs::directory_iterator at(folder_, error), end; at != end; at.increment(error)) {
    if (is_ours(at->path().filename()) && at->is_regular_file(error)) {
      entries.emplace_back(at->last_write_time(error), at->path());
    }
  }
  std::ranges::sort(entries, std::greater{});
  const auto recently = fs::file_time_type::clock::now() - kMayBeInUse;
  std::uintmax_t total = 0;
  for (const auto& [used, path] : entries) {
    if (const std::uintmax_t size = fs::file_size(path, error); !error) total += size;
    if (total > kMostBytes && used < recently) fs::remove(path, error);
  }
}

}  // namespace lockcheck
