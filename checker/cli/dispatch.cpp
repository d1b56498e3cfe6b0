// From the command line to a command, and from its status to an exit code. Only this file knows
// CLI11.
#include "cli/dispatch.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>

#include "cli/command.h"
#include "cli/console.h"
#include "sources/cpp/cpp.h"
#include "support/files.h"
#include "support/names.h"

namespace lockcheck::cli {
namespace {

// By Status.
constexpr std::array kExitCodes = {0, 3, 1, 2, 4};

constexpr std::string_view kFooter = R"(Examples:
  lockcheck scenarios/eviction/two-lock.json    check one scenario
  lockcheck scenarios                           check all under a folder
  lockcheck models eviction/two-lock            see what a model offers
  lockcheck review fix.patch --postgres DIR     check a patch to PostgreSQL
  lockcheck COMMAND --help                      a command's options

Exit codes:)";

void take(const Option& option, const std::string& typed) {
  try {
    const auto& choices = option.choices;
    option.take(choices.empty() ? typed : choices[index_named(typed, choices, "value")]);
  } catch (const InputError& error) {
    if (!error.file().empty()) throw;
    throw InputError(option.name + ": " + error.what());
  }
}

void declare(const Option& option, CLI::App& app) {
  if (!option.positional() && option.value.empty()) {
    app.add_flag_callback(
        option.name, [&option] { take(option, {}); }, option.help);
    return;
  }
  const auto take_all = [&option](const CLI::results_t& values) {
    if (option.repeats) {
      for (const std::string& typed : values) take(option, typed);
      return true;
    }
    if (values.size() > 1) {
      warn(fmt::format("{} is given {} times; only the last, \"{}\", is used", option.name,
                       values.size(), values.back()));
    }
    take(option, values.back());
    return true;
  };
  const std::string choices = fmt::format(": {}", fmt::join(option.choices, ", "));
  CLI::Option* added =
      app.add_option(option.name, take_all, option.help + (option.choices.empty() ? "" : choices));
  added->type_name(option.value)->required(option.required);
  added->multi_option_policy(option.repeats || !option.positional()
                                 ? CLI::MultiOptionPolicy::TakeAll
                                 : CLI::MultiOptionPolicy::TakeLast);
  if (option.repeats && option.positional()) added->expected(1, -1)->allow_extra_args();
}

// CLI11 would not name the nearest option.
void refuse_unknown_options(const Command& command, const std::vector<std::string>& words) {
  std::vector<std::string> names = {"--help"};
  for (const Option& option : command.options) names.push_back(option.name);
  for (const std::string& word : words) {
    if (word == "--") return;
    const std::string name = word.substr(0, word.find('='));
    if (!name.starts_with("--") || std::ranges::count(names, name) > 0) continue;
    throw InputError(
        fmt::format("{} has no option {}{}", command.name, name, suggestion(name, names)));
  }
}

Status run(const Command& command, std::vector<std::string> words) {
  refuse_unknown_options(command, words);
  CLI::App app(command.summary, "lockcheck " + command.name);
  app.get_formatter()->column_width(28);
  app.footer(fmt::format("Examples:\n  {}", fmt::join(command.examples, "\n  ")));
  for (const Option& option : command.options) declare(option, app);
  try {
    std::ranges::reverse(words);  // as CLI11 takes them
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    write_standard_output(app.help());
    return Status::as_expected;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see `lockcheck {} --help`", error.what(), command.name));
  }
  const auto warn_of_ignored = [&](bool after_run) {
    for (const Option& option : command.options) {
      if (!option.why_ignored || option.known_after_run != after_run || app.count(option.name) == 0)
        continue;
      if (const std::string why = option.why_ignored(); !why.empty()) {
        warn(fmt::format("{} is ignored: {}", option.name, why));
      }
    }
  };
  warn_of_ignored(false);
  const Status status = command.run();
  warn_of_ignored(true);
  return status;
}

std::string overview(const std::vector<Command>& all) {
  std::string text =
      "Checks every interleaving of a concurrent protocol.\n\n"
      "Usage: lockcheck [COMMAND] [OPTIONS] ARGUMENTS...\n\nCommands:\n";
  for (const Command& each : all) text += fmt::format("  {:<12}{}\n", each.name, each.summary);
  text += fmt::format("\nOptions:\n  -h, --help\n  --version\n\n{}\n", kFooter);
  for (std::size_t code = 0; code < kExitMeanings.size(); ++code) {
    text += fmt::format("  {}  {}\n", code, kExitMeanings[code]);
  }
  return text;
}

// A bare word that names no file was meant as a command.
bool is_mistyped_command(const std::string& word) {
  std::error_code ignored;
  return word.find_first_of("/.") == std::string::npos && !word.starts_with('-') &&
         !std::filesystem::exists(word, ignored);
}

Status dispatch(const std::vector<Command>& all, std::vector<std::string> words) {
  if (words.empty()) {
    write_standard_error(overview(all));
    return Status::bad_input;
  }
  if (words.size() == 2 && words.front() == "help") words = {words.back(), "--help"};
  const std::string first = words.front();
  if (first == "--help" || first == "-h" || first == "help" || first == "--version") {
    if (words.size() > 1) warn(fmt::format("what follows {} is ignored", first));
    write_standard_output(first == "--version" ? "lockcheck " LOCKCHECK_VERSION "\n"
                                               : overview(all));
    return Status::as_expected;
  }
  if (const auto named = std::ranges::find(all, first, &Command::name); named != all.end()) {
    return run(*named, {words.begin() + 1, words.end()});
  }
  if (is_mistyped_command(first)) {
    std::vector<std::string> names;
    names.reserve(all.size());
    for (const Command& each : all) names.push_back(each.name);
    throw InputError(fmt::format("no command, file or folder is named \"{}\"{}", first,
                                 suggestion(first, names)));
  }
  return run(all.front(), std::move(words));
}

}  // namespace

int run_program(std::vector<std::string> arguments, Cluster* cluster) {
  // So that a closed pipe or a file size limit is an error that we report and clean up after.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  guard_against_crashes(kExitCodes[static_cast<std::size_t>(Status::broken)]);
  Status status = Status::broken;
  try {
    status = dispatch(commands(cluster), std::move(arguments));
  } catch (...) {
    status = report_error(current_error({}));
  }
  return kExitCodes[static_cast<std::size_t>(status)];
}

std::vector<Command> commands(Cluster* cluster) {
  if (cluster != nullptr) return {run_command(cluster), sweep_command(cluster)};
  return {run_command(cluster), review_command(),       models_command(),   replay_command(),
          show_command(),       sweep_command(cluster), barriers_command(), litmus_command(),
          new_command(),        drift_command(),        man_command(),      completion_command()};
}

}  // namespace lockcheck::cli
