#include "questions/review/git.h"

#include "support/files.h"
#include "support/input_error.h"

namespace lockcheck::review {

namespace fs = std::filesystem;

std::string program_named(const std::string& name) {
  const auto program = find_program(name);
  if (!program) throw InputError("a review needs " + name + ", which is not installed");
  return *program;
}

// Inside a repository, git apply would pass in silence over each file that is not below the folder.
Git Git::outside_a_repository(const fs::path& folder, const fs::path& scratch) {
  return {
      folder, scratch, {"-i", "GIT_DIR=" + (scratch / "none").string(), "GIT_CONFIG_NOSYSTEM=1"}};
}

// A hook sets these, for what may be another repository.
Git Git::in_repository(const fs::path& folder, const fs::path& scratch) {
  return {folder,
          scratch,
          {"-uGIT_DIR", "-uGIT_WORK_TREE", "-uGIT_INDEX_FILE", "GIT_OPTIONAL_LOCKS=0"}};
}

Git Git::with_private_index() const {
  Git own = *this;
  own.environment_.push_back("GIT_INDEX_FILE=" + (scratch_ / "index").string());
  return own;
}

Git::Answer Git::ask(const std::vector<std::string>& words, const fs::path& input) const {
  std::vector<std::string> all = {program_named("env")};
  all.insert(all.end(), environment_.begin(), environment_.end());
  all.insert(all.end(), {program_named("git"), "-c", "core.splitIndex=false", "-c",
                         "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"});
  all.insert(all.end(), words.begin(), words.end());
  const fs::path output = scratch_ / "git-output";
  Finished finished = run_program(all, folder_, {input, output});
  return {finished.succeeded, bytes_of_file(output), std::move(finished.output)};
}

std::vector<std::string> Git::list(const std::vector<std::string>& words, char end,
                                   const std::string& problem) const {
  const Answer answer = ask(words);
  if (!answer.succeeded) throw InputError(folder_, {}, problem, answer.errors);
  return pieces_of(answer.output, end);
}

}  // namespace lockcheck::review
