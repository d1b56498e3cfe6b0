#include "questions/review/patch_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "questions/review/git.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/names.h"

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

// git takes what it cannot read for the mail's own words, and applies the rest.
void expect_all_is_read(const Git& git, const Patch& patch) {
  const auto refuse = [&](const std::string& why) {
    throw InputError(patch.name, {}, "the patch does not apply whole: " + why);
  };
  std::size_t changes = 0;
  bool has_begun = false;
  const std::vector<std::string> lines = pieces_of(bytes_of_file(patch.diff), '\n');
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (line->starts_with("***************"))
      refuse("it has a context diff. `filterdiff --format=unified` converts one");
    if (line->starts_with("Only in ") || line->starts_with("Binary files "))
      refuse(fmt::format("it says \"{}\". Make it with `diff -N` or `git diff --binary`", *line));
    if (line->starts_with("--- ") && line + 1 != lines.end() && line[1].starts_with("+++ ")) {
      has_begun = true;
      ++line;
    } else if (has_begun && *line != "-- " && *line != "--" &&
               (line->starts_with('+') || line->starts_with('-'))) {
      ++changes;
    }
  }
  const Git::Answer counted = git.ask({"apply", "--numstat", patch.prefix, patch.diff});
  for (const std::string& row : pieces_of(counted.output, '\n')) {
    std::size_t added = 0;
    std::size_t removed = 0;
    std::istringstream(row) >> added >> removed;
    changes -= std::min(changes, added + removed);
  }
  if (counted.succeeded && changes > 0)
    refuse("a line that begins with + or - lies outside every hunk");
}

// Only a mail that is no patch of a series may have none, such as a cover letter or a reply.
void expect_no_hidden_patch(const std::string& file, const std::string& mail,
                            const std::string& subject, bool has_patch) {
  const std::vector<std::string> packed = {"[Cc]ontent-*application/*zip*",
                                           "[Cc]ontent-*application/x-[tx][az]*",
                                           "*name=*.gz*",
                                           "*name=*.tgz*",
                                           "*name=*.zip*",
                                           "*name=*.bz2*",
                                           "*name=*.xz*"};
  const bool has_attachments =
      mail.substr(0, mail.find("\n\n")).find("multipart/") != std::string::npos;
  for (const std::string& line :
       has_attachments ? pieces_of(mail, '\n') : std::vector<std::string>()) {
    if (matches_any(packed, line))
      throw InputError(file, {},
                       "a mail has a compressed attachment. Save that as a file, and name it");
  }
  if (!has_patch && matches_any({"\\[*[1-9]/[0-9]*\\]*", "\\[*[1-9]0/[0-9]*\\]*"}, subject))
    throw InputError(file, {}, fmt::format("there is no patch in the mail \"{}\"", subject));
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
      const Git::Answer head = git.ask({"mailinfo", "-k", "-n", "message", patch.diff}, mail);
      if (!split.succeeded || !head.succeeded)
        throw InputError(file, {}, "cannot read it as mail", split.errors + head.errors);
      std::string subject;
      for (const std::string& line : pieces_of(head.output, '\n')) {
        if (line.starts_with("Subject: ")) subject = line.substr(line.find(' ') + 1);
      }
      const bool has_patch = has_diff(bytes_of_file(patch.diff));
      expect_no_hidden_patch(file, bytes_of_file(mail), subject, has_patch);
      if (!has_patch) continue;
      if (each_mail.size() > 1) patch.name += fmt::format(" ({})", subject);
      add_files(git, tree, patch);
      expect_all_is_read(git, patch);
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
  throw InputError(patch.name, {}, "the patch does not apply", exact.errors);
}

}  // namespace lockcheck::review
