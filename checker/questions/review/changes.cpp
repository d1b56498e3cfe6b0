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
  std::string start;  // its function, and its first word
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
        const bool can_move = definition.kind == Definition::Kind::function;
        rows.push_back(
            {number, token.line, can_move ? fmt::format("{} {}", name, token.text) : ""});
      }
      text += ' ';
      for (const char letter : token.text) text += letter == '\n' ? '@' : letter;
    }
  }
  write_file(file, rows.empty() ? "" : text + "\n");
  return rows;
}

// Of rows, from 0.
struct Range {
  std::size_t first = 0;
  std::size_t end = 0;
};
using Hunk = std::pair<Range, Range>;  // removed, and added

// From "-12,3", or "+12" for one row. An empty one is named by the row before it.
Range range_in(const std::string& text) {
  const std::size_t number = std::stoul(text.substr(1));
  const std::size_t comma = text.find(',');
  const std::size_t count = comma == std::string::npos ? 1 : std::stoul(text.substr(comma + 1));
  return count == 0 ? Range{number, number} : Range{number - 1, number - 1 + count};
}

void add_lines(Range range, const std::vector<Row>& rows,
               std::map<std::size_t, std::set<std::uint32_t>>& lines) {
  for (std::size_t at = range.first; at < range.end; ++at)
    lines[rows.at(at).definition].insert(rows.at(at).line);
}

// A line has moved if a hunk loses a row that begins so, and another gains one.
void find_passed(const std::vector<Hunk>& hunks, const std::vector<Row>& before,
                 const std::vector<Row>& after, ChangedLines& added) {
  std::map<std::string, std::map<std::size_t, int>> gains;  // by start and by hunk
  for (std::size_t number = 0; number < hunks.size(); ++number) {
    const auto [removed, put] = hunks[number];
    for (std::size_t at = removed.first; at < removed.end; ++at) --gains[before[at].start][number];
    for (std::size_t at = put.first; at < put.end; ++at) ++gains[after[at].start][number];
  }
  gains.erase("");
  for (const auto& [start, by_hunk] : gains) {
    for (const auto& [from, loss] : by_hunk) {
      for (const auto& [to, gain] : by_hunk) {
        if (loss < 0 && gain > 0)
          add_lines({hunks[std::min(from, to)].second.end, hunks[std::max(from, to)].second.first},
                    after, added.passed);
      }
    }
  }
}

}  // namespace

bool is_c_file(const std::string& file) {
  return file.ends_with(".c") || file.ends_with(".h") || file.ends_with(".inc");
}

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
    std::vector<Hunk> hunks;
    for (const std::string& line : pieces_of(diff.output, '\n')) {
      if (!line.starts_with("@@ ")) continue;
      std::string removed;
      std::string added;
      std::istringstream(line.substr(3)) >> removed >> added;
      hunks.emplace_back(range_in(removed), range_in(added));
      add_lines(hunks.back().first, before, change.removed.by_definition);
      add_lines(hunks.back().second, after, change.added.by_definition);
    }
    find_passed(hunks, before, after, change.added);
  }
  return changes;
}

}  // namespace lockcheck::review
