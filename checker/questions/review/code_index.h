// What is known of one side's code: where a name is used, and which functions a verdict must cover.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "questions/review/c_outline.h"
#include "questions/review/tree_pair.h"
#include "support/input_error.h"

namespace lockcheck::review {

class CodeIndex {
 public:
  explicit CodeIndex(const Side& side) : side_(side) {}

  // Why the file does not compile, if it does not. Several OS threads may ask about different
  // files.
  const std::optional<InputError>& compile(const std::string& file);

  // The structs that some scenario has in shared memory, and the variables that point there.
  void set_checked_types(const std::set<std::string>& types);

  // It takes a lock, uses an atomic or a barrier, or wakes or waits for another process.
  bool synchronises(const std::string& file, const Definition& definition);
  // That, or it touches a checked struct. Without `compiles`, only its own words count.
  bool must_be_run(const std::string& file, const Definition& definition, bool compiles = true);

  // Asks about each use in a function of these names, or of a macro or a variable that is defined
  // with them, until one answer is true. Only these files are searched.
  using UseTest = std::function<bool(const std::string& file, const Definition&, const Token&)>;
  bool any_use(std::set<std::string> names, const std::set<std::string>& files,
               const UseTest& test);

  // Null if that word is nowhere in it.
  const Outline* outline_with(const std::string& file, const std::string& word);

 private:
  struct Compiled {
    bool is_known = false;
    std::optional<InputError> error;
    std::vector<FunctionUses> functions;
  };

  const FunctionUses* uses_of(const std::string& file, const Definition& definition);
  bool has_synchronising_word(const Definition& definition);

  const Side& side_;
  std::set<std::string, std::less<>> checked_types_;
  std::mutex mutex_;  // for adding to the next
  std::map<std::string, Compiled> compiled_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, std::unique_ptr<Outline>> outlines_;
  std::map<std::string, bool, std::less<>> synchronising_words_;
};

}  // namespace lockcheck::review
