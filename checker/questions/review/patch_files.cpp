#include "questions/review/patch_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "questions/review/git.h"
#include "support/files.h"
#include "support/input_error.h"

namespace lockcheck::review {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestPatch = std::size_t{256} << 20U;

std::string text_of(const std::string& file, const fs::path& scratch) {
  const fs::path unpacked = scratch / "unpacked";
  const Descriptor readable(file == "-" ? "/dev/stdin" : file, O_RDONLY);
  if (!readable.is_open())
    throw InputError(file, {}, "cannot read: " + std::generic_category().message(errno));
  const Finished finished = run_program({program_named("gzip"), "-dcf"}, scratch,
                                        {fmt::format("/dev/fd/{}", readable.number()), unpacked});
  if (!finished.succeeded) throw InputError(file, {}, "cannot read it", finished.output);
  try {
    return read_text_file(unpacked, kLargestPatch);
  } catch (const InputError& error) {
    throw InputError(file, {}, error.problem());
  }
}

// Forwards git gives each file's new name, and in reverse its old one.
std::set<std::string> files_in(const Git& git, const fs::path& diff, const std::string& prefix) {
  std::set<std::string> files;
  for (const char* direction : {"--no-reverse", "--reverse"}) {
    const Git::Answer answer = git.ask({"apply", "--numstat", "-z", prefix, direction, diff});
    for (const std::string& row : pieces_of(answer.output, '\0')) {
      const fs::path file = row.substr(row.find('\t', row.find('\t') + 1) + 1);
      if (file.is_relative() && std::ranges::count(file, "..") == 0)
        files.insert(file.lexically_normal());
    }
  }
  return files;
}

// Its paths begin with a/ and b/ or the like, unless they begin with what the tree has.
void add_files(const Git& git, const fs::path& tree, Patch& patch) {
  patch.files = files_in(git, patch.diff, "-p0");
  std::set<fs::path> starts;
  for (const fs::path file : patch.files) starts.insert(*(file / "x").begin());
  const bool has_no_prefix =
      !starts.contains("a") && !starts.contains("b") && !starts.contains(".") &&
      std::ranges::any_of(starts, [&](const fs::path& start) { return fs::exists(tree / start); });
  patch.prefix = has_no_prefix ? "-p0" : "-p1";
  if (!has_no_prefix) patch.files = files_in(git, patch.diff, patch.prefix);
}

bool has_diff(const std::string& text) {
  return std::ranges::any_of(pieces_of(text, '\n'), [](const std::string& line) {
    return line.starts_with("diff -") || line.starts_with("@@ -") ||
           line.starts_with("*************");
  });
}

}  // namespace

std::vector<Patch> read_patches(const std::vector<std::string>& files, const fs::path& tree,
                                const fs::path& scratch) {
  const Git git = Git::outside_a_repository(scratch, scratch);
  std::vector<Patch> patches;
  for (std::size_t number = 0; number < files.size(); ++number) {
    const std::string& file = files[number];
    const fs::path mails = scratch / fmt::format("mails-{}", number);
    fs::create_directory(mails);
    write_file(scratch / "mailbox", text_of(file, scratch));
    const Git::Answer split = git.ask({"mailsplit", "-b", "-d8", "-o" + mails.string(), "mailbox"});
    const std::set<fs::path> each_mail(fs::directory_iterator(mails), {});
    for (const fs::path& mail : each_mail) {
      Patch patch{file, mail.string() + ".diff"};
      const Git::Answer head = git.ask({"mailinfo", "-n", "message", patch.diff}, mail);
      if (!split.succeeded || !head.succeeded)
        throw InputError(file, {}, "cannot read it as mail", split.errors + head.errors);
      // Only a mail without one is passed over, such as a cover letter.
      if (!has_diff(bytes_of_file(patch.diff))) continue;
      for (const std::string& line : pieces_of(head.output, '\n')) {
        if (each_mail.size() > 1 && line.starts_with("Subject: "))
          patch.name += fmt::format(" ({})", line.substr(line.find(' ') + 1));
      }
      add_files(git, tree, patch);
      patches.push_back(std::move(patch));
    }
    const bool is_cover_letter = file.ends_with("cover-letter.patch");
    if (!is_cover_letter && (patches.empty() || patches.back().diff.parent_path() != mails))
      throw InputError(file, {}, "there is no patch in it");
  }
  if (!files.empty() && patches.empty())
    throw InputError(files.front(), {}, "there is no patch in it");
  return patches;
}

void apply(const Patch& patch, const fs::path& tree, const fs::path& scratch) {
  const Git git = Git::outside_a_repository(tree, scratch);
  const Git::Answer exact = git.ask({"apply", "--whitespace=nowarn", patch.prefix, patch.diff});
  // The second lets it fit a checkout with other line ends, or a mail whose tabs became spaces.
  if (exact.succeeded ||
      git.ask({"apply", "--whitespace=nowarn", "--ignore-whitespace", patch.prefix, patch.diff})
          .succeeded)
    return;
  std::string complaint = exact.errors;
  if (bytes_of_file(patch.diff).find("\n***************") != std::string::npos)
    complaint += "It is a context diff. `filterdiff --format=unified` converts one.\n";
  throw InputError(patch.name, {}, "the patch does not apply", complaint);
}

}  // namespace lockcheck::review
