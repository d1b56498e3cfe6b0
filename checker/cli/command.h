// A command, as a table of options and a function. To add one, write a file that makes it, declare
// it here, and list it in dispatch.cpp.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "questions/result.h"

namespace lockcheck::cli {

// By exit code.
inline constexpr std::array<std::string_view, 5> kExitMeanings = {
    "every verdict is the expected one",
    "some verdict is not",
    "bad input or usage, or the output could not be written",
    "a search was incomplete, and nothing unexpected was found",
    "a model is broken, or the checker is",
};

struct Option {
  std::string name{};   // "--jobs"; with no dashes, a positional argument, such as "PATH"
  std::string value{};  // what the help calls its value; empty for a flag or an argument
  std::string help{};
  std::function<void(const std::string&)> take{};  // once for each value; throws InputError
  bool repeats = false;
  bool required = false;
  std::vector<std::string> choices{};  // if there are some, take() gets one, spelled as here

  // Asked once every option is taken, if this one was given. Empty if it has an effect.
  std::function<std::string()> why_ignored{};
  bool known_after_run = false;  // whether it is ignored

  [[nodiscard]] bool positional() const { return !name.starts_with('-'); }
};

struct Command {
  std::string name{};
  std::string summary{};
  std::vector<std::string> examples{};
  std::vector<Option> options{};

  // Called once every option is taken. It owns the state that the options fill in.
  std::function<Status()> run{};

  void add(std::vector<Option> more) { options.insert(options.end(), more.begin(), more.end()); }
};

// The first is the one that runs when none is named. A cluster has only those that it can share.
std::vector<Command> commands(Cluster* cluster = nullptr);

Command run_command(Cluster* cluster);
Command review_command();
Command models_command();
Command replay_command();
Command show_command();
Command sweep_command(Cluster* cluster);
Command barriers_command();
Command litmus_command();
Command new_command();
Command drift_command();
Command man_command();
Command completion_command();

}  // namespace lockcheck::cli
