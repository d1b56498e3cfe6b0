#include "questions/review/jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "questions/input_files.h"
#include "questions/scenario/names.h"
#include "support/installation.h"

namespace lockcheck::review {
namespace {

namespace fs = std::filesystem;

bool is_weak(MemoryModel memory_model) { return memory_model >= MemoryModel::rc11; }

class JobFinder {
 public:
  explicit JobFinder(const JobChoice& choice) : choice_(choice) {}

  // In a folder that has none that is named quick, all are.
  void add(const std::string& path, bool is_shipped) {
    const std::vector<FoundFile> files = find_files(path, FileKind::scenario);
    const auto is_named_quick = [](const FoundFile& file) {
      return file.below.filename().native().starts_with("quick");
    };
    std::set<fs::path> with_quick;
    for (const FoundFile& file : files) {
      if (is_named_quick(file)) with_quick.insert(file.below.parent_path());
    }
    for (const FoundFile& file : files) {
      const bool is_quick = is_named_quick(file) || !with_quick.contains(file.below.parent_path());
      if (is_quick || choice_.size == Size::full)
        add_scenario(file.path, is_shipped ? "harnesses/" + file.below.string() : file.path,
                     is_quick);
    }
  }

  Jobs end() && {
    for (const std::string& part : choice_.only) {
      if (!used_.contains(part)) throw InputError(fmt::format("--only {}: {}", part, kNoName));
    }
    for (const std::string& part : choice_.skip) {
      if (!used_.contains(part))
        jobs_.warnings.push_back(fmt::format("--skip {} is ignored: {}", part, kNoName));
    }
    jobs_.ask_about_weak_memory =
        choice_.memory_models.empty() || std::ranges::any_of(choice_.memory_models, is_weak);
    return std::move(jobs_);
  }

 private:
  static constexpr std::string_view kNoName = "no scenario of this size has that in its name";

  bool is_among(const std::vector<std::string>& parts, const std::string& name) {
    return std::ranges::count_if(parts, [&](const std::string& part) {
             const bool fits = name.find(part) != std::string::npos;
             if (fits) used_.insert(part);
             return fits;
           }) > 0;
  }

  void add_scenario(const std::string& path, const std::string& name, bool is_quick) {
    const bool is_asked_for = choice_.only.empty() || is_among(choice_.only, name);
    if (is_among(choice_.skip, name) || !is_asked_for) return jobs_.left_out.push_back(name);
    Job job{name, read_scenario_file(path), {}, {}};
    if (job.file.load && job.file.load->text.ends_with(".c")) {
      job.harness = fs::path(path).parent_path() / job.file.load->text;
    } else if (!job.file.load && job.file.model.text.starts_with("harnesses/")) {
      job.harness = find_installation().data / job.file.model.text / "harness.c";
    } else {
      return jobs_.warnings.push_back(name +
                                      " is left out: it checks a model, and no harness in C");
    }
    job.harness = fs::weakly_canonical(fs::absolute(job.harness));

    std::vector<MemoryModel> models = choice_.memory_models;
    if (models.empty() && !is_quick) models = job.file.memory_models;
    if (is_quick && path.ends_with("-sc.json")) {
      if (!models.empty() && std::ranges::count(models, MemoryModel::sc) == 0) return;
      models = {MemoryModel::sc};
    }
    if (models.empty()) {
      models = memory_models_named("hardware");
      models.push_back(MemoryModel::sc);
    }
    // Most faults show under sc, and soonest, so that is a job by itself.
    if (std::erase(models, MemoryModel::sc) > 0)
      jobs_.all.emplace_back(job).memory_models = {MemoryModel::sc};
    if (!models.empty()) jobs_.all.emplace_back(job).memory_models = models;
  }

  const JobChoice& choice_;
  Jobs jobs_;
  std::set<std::string> used_;
};

}  // namespace

bool Job::has_weak_memory() const { return std::ranges::any_of(memory_models, is_weak); }

Jobs find_jobs(const JobChoice& choice) {
  JobFinder finder(choice);
  finder.add(find_installation().harnesses(), true);
  for (const std::string& path : choice.own_paths) finder.add(path, false);
  return std::move(finder).end();
}

}  // namespace lockcheck::review
