#include "questions/review/review.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "questions/review/job_runner.h"
#include "questions/review/selection.h"
#include "support/temporary_folder.h"
#include "support/thread_pool.h"

namespace lockcheck::review {
namespace {

namespace fs = std::filesystem;

struct Work {
  const Job* job = nullptr;
  bool applied_before = true;
  std::optional<Findings> before{};
  std::optional<Findings> after{};
  std::vector<Comparison> comparisons{};
  bool counts = false;  // it was done again, and would have shown a new fault in what it ran
};

// A harness that lies in the tree is not a part of what is reviewed.
TreePair without_harnesses(TreePair trees, const Request& request) {
  std::set<fs::path> folders;
  for (const Job& job : request.jobs.all) folders.insert(job.harness.parent_path());
  const fs::path root = fs::canonical(request.tree);
  std::erase_if(trees.changed_files, [&](const std::string& file) {
    return folders.contains((root / file).parent_path()) && !trees.before.files.contains(file) &&
           !trees.after.files.contains(file);
  });
  return trees;
}

class Reviewer {
 public:
  Reviewer(const Request& request, const Cache& cache)
      : request_(request),
        trees_(without_harnesses(
            make_trees(request.tree, request.patches, request.base, scratch_.path()), request)),
        changes_(find_changes(trees_, scratch_.path())),
        before_(trees_.before, cache, request.reads_cache),
        after_(trees_.after, cache, request.reads_cache),
        pool_(request.cores) {}

  Review review() && {
    describe_change();
    expect_it_compiles();
    if (!may_change_code()) return std::move(review_);
    plan();
    check_before();
    check_after(affected());
    for (Work& each : work_)
      std::ranges::move(each.comparisons, std::back_inserter(review_.comparisons));
    mark_traces();
    if (review_.not_reached.empty()) find_unrun();
    return std::move(review_);
  }

 private:
  void describe_change() {
    review_.version = trees_.before.tree->facts().version;
    review_.patches = trees_.patches;
    review_.base = trees_.base;
    review_.left_out = request_.jobs.left_out;
    std::ranges::remove_copy_if(trees_.changed_files, std::back_inserter(review_.other_files),
                                is_c_file);
    for (const auto& [file, change] : changes_) {
      std::map<std::string, ChangedDefinition> by_name;
      for (const ChangedLines* side : {&change.removed, &change.added}) {
        for (const auto& [number, lines] : side->by_definition) {
          const Definition& definition = side->outline->definitions()[number];
          const std::string name =
              definition.kind == Definition::Kind::enumeration ? "" : definition.name();
          ChangedDefinition& row =
              by_name.try_emplace(name, ChangedDefinition{file, name}).first->second;
          (side == &change.added ? row.added : row.removed) += lines.size();
          if (definition.kind == Definition::Kind::function) marks_.functions.insert(name);
          if (side == &change.removed) continue;
          for (const std::uint32_t line : lines) marks_.lines.insert({file, line});
        }
      }
      for (const auto& [name, row] : by_name) review_.changed.push_back(row);
    }
  }

  [[nodiscard]] bool may_change_code() const {
    return !request_.selects || !review_.changed.empty() ||
           trees_.before.files != trees_.after.files ||
           std::ranges::any_of(review_.other_files, [&](const std::string& file) {
             return trees_.before.files.contains(file) || trees_.after.files.contains(file);
           });
  }

  // Some files of a tree compile only with a library or on a platform that is not here.
  void expect_it_compiles() {
    std::vector<std::string> files;
    for (const auto& [file, change] : changes_) {
      if (fs::exists(trees_.after.root / file)) files.push_back(file);
    }
    pool_.run(files.size(), [&](unsigned, std::size_t at) { index_after_.compile(files[at]); });
    for (const std::string& file : files) {
      const std::optional<InputError>& error = index_after_.compile(file);
      if (error && (fs::exists(trees_.before.root / file) ? !index_before_.compile(file)
                                                          : trees_.after.tree->is_unit(file)))
        throw InputError(file, {}, "with the change, it does not compile", error->details());
    }
  }

  void plan() {
    for (const Job& job : request_.jobs.all) {
      const auto applies_to = [&](const Side& side) {
        const bool is_outside_view =
            job.file.needs && !trees_.changed_files.contains(job.file.needs->text);
        return why_not_for(job.file, is_outside_view ? request_.tree : side.root).empty();
      };
      if (applies_to(trees_.before) || applies_to(trees_.after)) {
        work_.push_back({&job, applies_to(trees_.before)});
      } else {
        review_.not_for_this_tree.insert(job.name);
      }
    }
  }

  [[nodiscard]] bool should_stop() const {
    return request_.interrupted() || (request_.stops_early && has_worse_);
  }

  // A search gains less from a second thread than a second search does.
  [[nodiscard]] JobLimits limits_for(std::size_t jobs) const {
    const auto at_once = static_cast<unsigned>(std::clamp<std::size_t>(jobs, 1, request_.cores));
    JobLimits limits{request_.cores / at_once, request_.max_seconds, request_.max_bytes};
    if (limits.bytes) *limits.bytes /= at_once;
    return limits;
  }

  Findings run(JobRunner& runner, const Job& job, const JobLimits& limits) {
    Findings findings = runner.run(job, limits);
    const std::scoped_lock lock(telling_);
    request_.on_done(&runner == &before_, job, findings);
    return findings;
  }

  void check_before() {
    pool_.run(work_.size(), [&](unsigned, std::size_t at) {
      if (work_[at].applied_before) work_[at].before = before_.recall(*work_[at].job);
    });
    std::vector<Work*> missing;
    for (Work& each : work_) {
      if (each.applied_before && !each.before) missing.push_back(&each);
    }
    pool_.run(missing.size(), [&](unsigned, std::size_t at) {
      if (!should_stop())
        missing[at]->before = run(before_, *missing[at]->job, limits_for(missing.size()));
    });
  }

  // The quickest come first.
  std::vector<Work*> affected() {
    std::vector<Work*> chosen;
    for (Work& each : work_) {
      if (!request_.selects || !each.before ||
          is_affected(*each.before, changes_, before_, after_)) {
        chosen.push_back(&each);
        continue;
      }
      review_.unaffected.insert(each.job->name);
      for (const Entry& entry : each.before->entries) {
        const Comparison alike =
            compare(*each.job, std::get<Result>(entry).memory_model, entry, entry);
        if (status_of(alike.after) != Status::as_expected)
          review_.failing_anyway.insert(each.job->name);
      }
    }
    for (const Work* each : chosen) review_.unaffected.erase(each->job->name);
    std::ranges::stable_sort(
        chosen, {}, [](const Work* each) { return each->before ? each->before->seconds() : 0; });
    return chosen;
  }

  void check_after(const std::vector<Work*>& chosen) {
    const JobLimits limits = limits_for(chosen.size());
    pool_.run(chosen.size(), [&](unsigned, std::size_t at) {
      if (should_stop()) return;
      Work& work = *chosen[at];
      std::optional<Findings> known = after_.recall(*work.job);
      Findings found = known ? std::move(*known) : run(after_, *work.job, limits);
      if (request_.interrupted()) return;
      compare_entries(work, found, limits);
      work.after = std::move(found);
    });
    for (const Work* each : chosen) {
      if (!each->after) review_.not_reached.insert(each->job->name);
    }
  }

  void compare_entries(Work& work, const Findings& found, const JobLimits& limits) {
    const Job& job = *work.job;
    std::optional<Findings> all_kinds;
    for (std::size_t at = 0; at < job.memory_models.size(); ++at) {
      std::optional<Entry> before;
      if (work.before) before = work.before->entries[at];
      if (before && needs_all_kinds(*before, found.entries[at])) {
        if (!all_kinds) all_kinds = before_.recall(job, true);
        if (!all_kinds) all_kinds = before_.run(job, limits, true);
        before = all_kinds->entries[at];
      }
      work.comparisons.push_back(
          compare(job, job.memory_models[at], std::move(before), found.entries[at]));
      if (work.comparisons.back().outcome == Outcome::worse) has_worse_ = true;
    }
    work.counts =
        std::ranges::count(work.comparisons, Outcome::failed_before, &Comparison::outcome) == 0;
  }

  void mark_traces() {
    for (Comparison& each : review_.comparisons) {
      if (auto* result = std::get_if<Result>(&each.after); result != nullptr && result->trace)
        result->trace->patch = marks_;
    }
  }

  void find_unrun() {
    CheckedSide before{trees_.before, index_before_};
    CheckedSide after{trees_.after, index_after_};
    std::set<std::string> types;
    for (const Work& each : work_) {
      for (const std::optional<Findings>* findings : {&each.before, &each.after}) {
        if (!*findings) continue;
        const CodeRun& run = (*findings)->code_run;
        types.insert(run.shared_names.begin(), run.shared_names.end());
        before.replaced.insert(run.replaced.begin(), run.replaced.end());
        if (each.counts)
          (findings == &each.before ? before : after).findings.emplace_back(each.job, &**findings);
      }
    }
    after.replaced = before.replaced;
    index_before_.set_checked_types(types);
    index_after_.set_checked_types(types);
    review_.unrun = find_unrun_lines(changes_, before, after, request_.jobs.ask_about_weak_memory);
  }

  const Request& request_;
  TemporaryFolder scratch_;
  TreePair trees_;
  Changes changes_;
  JobRunner before_;
  JobRunner after_;
  CodeIndex index_before_{trees_.before};
  CodeIndex index_after_{trees_.after};
  ThreadPool pool_;
  std::mutex telling_;
  std::atomic<bool> has_worse_ = false;

  std::vector<Work> work_;
  PatchMarks marks_;
  Review review_;
};

}  // namespace

Status Review::status() const {
  const bool has_gap = !not_reached.empty() || std::ranges::any_of(unrun, &UnrunLines::matter);
  Status worst = has_gap ? Status::incomplete : Status::as_expected;
  for (const Comparison& each : comparisons) worst = std::max(worst, status_of(each.after));
  return worst;
}

Review review_change(const Request& request) {
  // Each job's process must share it, even if it is only a temporary one.
  const Cache cache;
  ::setenv("LOCKCHECK_CACHE", cache.folder().c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  return Reviewer(request, cache).review();
}

}  // namespace lockcheck::review
