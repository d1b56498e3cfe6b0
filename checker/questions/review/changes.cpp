#include "questions/review/changes.h"

#include <fmt/core.h>

#include <sstream>

#include "questions/review/git.h"
#include "support/files.h"
#include "support/input_error.h"

namespace lockcheck::review {
namespace {

namespace fs = std::filesystem;

// The tokens that one definition has on one line.
struct Row {
  std::size_t definition;
  std::uint32_t line;
};

// Writes a line for each row, for git to compare.
std::vector<Row> write_rows(const Outline& outline, const fs::path& file) {
  std::vector<Row> rows;
  std::string text;
  for (std::size_t number = 0; number < outline.definitions().size(); ++number) {
    const Definition& definition = outline.definitions()[number];
    const bool is_named = definition.kind != Definition::Kind::enumeration;
    const std::string name = is_named ? definition.name() : "";
    for (const Token& token : definition.tokens) {
      if (rows.empty() || rows.back().definition != number || rows.back().line != token.line) {
        text += fmt::format("{}{} {:x}", rows.empty() ? "" : "\n", name, token.conditions);
        rows.push_back({number, token.line});
      }
      text += ' ';
      for (const char letter : token.text) text += letter == '\n' ? '@' : letter;
    }
  }
  write_file(file, rows.empty() ? "" : text + "\n");
  return rows;
}

// "-12,3", or "+12" for one row.
void add_range(const std::string& range, const std::vector<Row>& rows, ChangedLines& changed) {
  const std::size_t first = std::stoul(range.substr(1));
  const std::size_t comma = range.find(',');
  const std::size_t count = comma == std::string::npos ? 1 : std::stoul(range.substr(comma + 1));
  for (std::size_t at = first; at < first + count; ++at)
    changed.by_definition[rows.at(at - 1).definition].insert(rows.at(at - 1).line);
}

}  // namespace

bool is_c_file(const std::string& file) { return file.ends_with(".c") || file.ends_with(".h"); }

Changes find_changes(const TreePair& trees, const fs::path& scratch) {
  const Git git = Git::outside_a_repository(scratch, scratch);
  Changes changes;
  for (const std::string& file : trees.changed_files) {
    if (!is_c_file(file)) continue;
    FileChange& change = changes[file];
    change.removed.outline = std::make_shared<Outline>(bytes_of_file(trees.before.root / file));
    change.added.outline = std::make_shared<Outline>(bytes_of_file(trees.after.root / file));
    const std::vector<Row> before = write_rows(*change.removed.outline, scratch / "old");
    const std::vector<Row> after = write_rows(*change.added.outline, scratch / "new");
    const Git::Answer diff =
        git.ask({"diff", "--no-index", "--text", "--patience", "-U0", "old", "new"});
    if (!diff.succeeded && diff.output.empty())
      throw InputError(file, {}, "git cannot compare it", diff.errors);
    for (const std::string& line : pieces_of(diff.output, '\n')) {
      if (!line.starts_with("@@ ")) continue;
      std::string removed;
      std::string added;
      std::istringstream(line.substr(3)) >> removed >> added;
      add_range(removed, before, change.removed);
      add_range(added, after, change.added);
    }
  }
  return changes;
}

}  // namespace lockcheck::review
