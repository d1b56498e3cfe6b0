#include "questions/review/comparison.h"

#include <algorithm>

#include "questions/review/git.h"
#include "questions/scenario/names.h"
#include "support/names.h"

namespace lockcheck::review {
namespace {

bool is_expected(const Job& job, const Result& result) {
  std::vector<std::string> kinds;
  if (job.file.expect) kinds.push_back(job.file.expect->text);
  for (const auto& [under, kind] : job.file.expect_under) {
    if (std::ranges::count(memory_models_named(under.text), result.memory_model) > 0)
      kinds.push_back(kind.text);
  }
  return std::ranges::all_of(
      result.kinds, [&](const std::string& kind) { return find_name(kind, kinds).has_value(); });
}

bool has_more(const std::vector<std::string>& after, const std::vector<std::string>& before) {
  return std::ranges::any_of(
      after, [&](const std::string& each) { return std::ranges::count(before, each) == 0; });
}

// A path that was never reached is as if the search had not begun: the scenario misses its point.
Outcome outcome_of(const Result* before, const Result& after) {
  if (after.status == Status::incomplete) return Outcome::cut;
  const bool failed = before != nullptr && before->status == Status::unexpected;
  if (after.status == Status::as_expected) return failed ? Outcome::better : Outcome::same;
  if (!failed) return Outcome::worse;
  const bool is_new = after.kinds.empty()
                          ? before->kinds.empty() && has_more(after.surprises, before->surprises)
                          : has_more(after.kinds, before->kinds);
  return is_new ? Outcome::worse : Outcome::failed_before;
}

// The compiler names a file of the tree by its path below the root, and any other in full.
bool blames_the_tree(const Error& error) {
  for (const std::string& line : pieces_of(error.details, '\n')) {
    if (line.find(" error: ") != std::string::npos) return !line.starts_with('/');
  }
  return false;
}

}  // namespace

bool needs_all_kinds(const Entry& before, const Entry& after) {
  const auto* old = std::get_if<Result>(&before);
  const auto* now = std::get_if<Result>(&after);
  return old != nullptr && now != nullptr && !old->kinds.empty() &&
         has_more(now->kinds, old->kinds);
}

Comparison compare(const Job& job, MemoryModel memory_model, std::optional<Entry> before,
                   Entry after) {
  Comparison made{job.name, memory_model, std::move(before), std::move(after),
                  Outcome::not_checked};
  const Result* old = made.before ? std::get_if<Result>(&*made.before) : nullptr;
  if (auto* error = std::get_if<Error>(&made.after)) {
    const bool is_the_patchs =
        old != nullptr && error->status == Status::bad_input && blames_the_tree(*error);
    error->status = is_the_patchs ? Status::bad_input : Status::broken;
    error->problem =
        (is_the_patchs    ? "the patched code does not compile: "
         : old != nullptr ? "the harness no longer fits: "
                          : "the harness does not fit this tree, with or without the change: ") +
        error->problem;
    return made;
  }
  auto& now = std::get<Result>(made.after);
  made.outcome = outcome_of(old, now);
  if (made.outcome != Outcome::failed_before) return made;
  now.surprises.clear();
  if (!now.kinds.empty() && is_expected(job, now)) {
    now.status = Status::as_expected;
  } else {
    now.status = Status::incomplete;
    now.incomplete = "it fails without the change too, which can hide a new fault";
  }
  return made;
}

}  // namespace lockcheck::review
