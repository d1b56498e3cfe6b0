#include "support/process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/io.hpp>
#include <boost/process/start_dir.hpp>
#include <csignal>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <sstream>

#include "support/files.h"
#include "support/input_error.h"

namespace lockcheck {

namespace fs = std::filesystem;

// Boost's search_path would make every program that links the checker link Boost.Filesystem.
std::optional<fs::path> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(name.find('/') != std::string::npos ? "."
                             : path != nullptr                   ? path
                                                                 : "/usr/local/bin:/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code ignored;
    const fs::path program = fs::absolute(fs::path(folder) / name, ignored);
    if (fs::is_regular_file(program, ignored) && ::access(program.c_str(), X_OK) == 0) {
      return program;
    }
  }
  return std::nullopt;
}

Finished run_program(const std::vector<std::string>& words, const fs::path& folder,
                     const Streams& streams) {
  namespace process = boost::process;
  constexpr std::streamsize kMostOutput = 4 << 20;
  // Whoever started us may have left this ignored, and then no exit status could be had.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  try {
    // One starts at a time, or a child would inherit another's pipe and hold it open.
    static std::mutex starting;
    std::unique_lock alone(starting);
    process::ipstream output;
    const Descriptor in(streams.input.empty() ? "/dev/null" : streams.input, O_RDONLY);
    const Descriptor out = streams.output.empty()
                               ? Descriptor()
                               : Descriptor(streams.output, O_WRONLY | O_CREAT | O_TRUNC);
    if (!in.is_open() || (!out.is_open() && !streams.output.empty()))
      throw std::system_error(errno, std::generic_category());
    const auto redirect = [&](auto&) {
      ::dup2(in.number(), STDIN_FILENO);
      if (out.is_open()) ::dup2(out.number(), STDOUT_FILENO);
    };
    process::child child(
        process::exe = words.front(), process::args = std::vector(words.begin() + 1, words.end()),
        process::start_dir = folder.string(), (process::std_out & process::std_err) > output,
        process::extend::on_exec_setup = redirect);
    alone.unlock();

    std::string text(kMostOutput, '\0');
    text.resize(static_cast<std::size_t>(output.read(text.data(), kMostOutput).gcount()));
    output.ignore(std::numeric_limits<std::streamsize>::max());
    child.wait();
    return {child.native_exit_code() == 0, std::move(text)};
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot run {}: {}", words.front(), error.code().message()));
  }
}

}  // namespace lockcheck
