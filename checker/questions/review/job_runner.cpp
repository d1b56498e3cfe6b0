#include "questions/review/job_runner.h"

#include <fmt/format.h>

#include "questions/review/git.h"
#include "questions/scenario/names.h"
#include "support/files.h"
#include "support/installation.h"
#include "support/temporary_folder.h"

namespace lockcheck::review {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kInputs = ".inputs";
constexpr std::string_view kFindings = ".findings";

std::string last_part(const std::string& file) { return file.substr(file.rfind('/') + 1); }

std::string memory_models_of(const Job& job) {
  std::string names;
  for (const MemoryModel each : job.memory_models)
    names += fmt::format("{}{}", names.empty() ? "" : ",", name_of(each));
  return names;
}

}  // namespace

JobRunner::JobRunner(const Side& side, const Cache& cache, bool reads_cache)
    : side_(side), cache_(cache), reads_cache_(reads_cache) {
  static const CacheKey kProgram =
      CacheKey().add_file("/proc/self/exe").add_file(find_installation().c_front_end);
  common_ = CacheKey(kProgram).add(side.tree->facts().toolchain).add(side.tree->facts().version);
  for (const std::string& file : side.files) namesakes_[last_part(file)] += file + "\n";
}

fs::path JobRunner::path_of(const std::string& input) const {
  return input.starts_with(kGenerated)
             ? side_.tree->facts().generated / input.substr(kGenerated.size())
             : side_.root / input;
}

std::string JobRunner::namesakes_of(const std::string& input) const {
  const auto found = namesakes_.find(last_part(input));
  return found != namesakes_.end() ? found->second : "";
}

std::string JobRunner::hash_of(const std::string& input) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = hashes_.try_emplace(input);
  if (is_new) entry->second = CacheKey().add_file(path_of(input)).add(namesakes_of(input)).name();
  return entry->second;
}

// A file that is added beside a harness could be included in place of the tree's.
CacheKey JobRunner::first_key(const Job& job, bool all_kinds) const {
  CacheKey key = common_;
  key.add(job.file.text)
      .add(job.harness.native())
      .add(memory_models_of(job))
      .add(all_kinds ? "all" : "");
  std::error_code ignored;
  std::set<std::string> beside;
  for (const fs::path& file :
       fs::recursive_directory_iterator(job.harness.parent_path(), ignored)) {
    if (file.extension() == ".h" || file.extension() == ".c") beside.insert(file);
  }
  return key.add(fmt::to_string(fmt::join(beside, "\n")));
}

CacheKey JobRunner::with_inputs(CacheKey key, const std::string& list) {
  std::string hashes;
  for (const std::string& input : pieces_of(list, '\n')) hashes += hash_of(input);
  return key.add(list).add(hashes);
}

// Only a run can tell which files it reads. So a key leads to the list of an earlier run, and the
// bytes of those files lead to the next key. That has findings if they read just those files.
std::optional<Findings> JobRunner::recall(const Job& job, bool all_kinds) {
  if (!reads_cache_) return std::nullopt;
  CacheKey key = first_key(job, all_kinds);
  while (const std::optional<fs::path> list = cache_.find(key, kInputs)) {
    key = with_inputs(key, bytes_of_file(*list));
    if (const std::optional<fs::path> saved = cache_.find(key, kFindings))
      return read_findings(bytes_of_file(*saved), job);
  }
  return std::nullopt;
}

void JobRunner::keep(CacheKey key, const Findings& findings, const std::string& report) {
  const auto writing = [](const std::string& text) {
    return [&text](const fs::path& draft) { write_file(draft, text); };
  };
  const std::string own = fmt::to_string(fmt::join(findings.code_run.inputs, "\n"));
  for (std::string list; list != own;) {
    list = bytes_of_file(cache_.get(key, kInputs, writing(own)));
    key = with_inputs(key, list);
  }
  static_cast<void>(cache_.get(key, kFindings, writing(report)));
}

Findings JobRunner::run(const Job& job, const JobLimits& limits, bool all_kinds) {
  std::vector<std::string> words = {fs::read_symlink("/proc/self/exe"),
                                    "run",
                                    fs::absolute(job.file.path),
                                    "--postgres=" + side_.root.string(),
                                    "--memory-model=" + memory_models_of(job),
                                    "--expect=verified",
                                    "--format=json",
                                    "--coverage",
                                    fmt::format("--jobs={}", limits.threads),
                                    fmt::format("--max-time={}", limits.seconds)};
  if (limits.bytes) words.push_back(fmt::format("--max-ram={}", *limits.bytes));
  if (all_kinds) words.emplace_back("--all-kinds");
  const TemporaryFolder folder;
  const Finished finished = run_program(words, folder.path(), {.output = folder.path() / "report"});
  const std::string report =
      condensed(bytes_of_file(folder.path() / "report"), side_.tree->facts().generated);
  Findings findings = read_findings(report, job, finished.output);

  // A file that was edited meanwhile may not be the one that was checked.
  const auto is_as_checked = [&](const std::string& input) {
    std::error_code ignored;
    const auto written = fs::last_write_time(path_of(input), ignored);
    return written < began_ || written > fs::file_time_type::clock::now();
  };
  if (findings.are_whole() && !findings.code_run.inputs.empty() &&
      std::ranges::all_of(findings.code_run.inputs, is_as_checked))
    keep(first_key(job, all_kinds), findings, report);
  return findings;
}

}  // namespace lockcheck::review
