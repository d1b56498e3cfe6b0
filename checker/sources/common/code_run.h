// Which parts of real code a search has run.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace lockcheck {

// An assumption begins so, and then lists the functions. A review merges such lists.
inline constexpr std::string_view kStandIns = "stand-ins can take the place of ";

struct CodeRun {
  // A branch or a call divides a line into parts, and each has a bit here.
  struct Parts {
    std::uint64_t beside_others = 0;
    std::uint64_t alone = 0;  // in the set-up, or in an idle or end check
  };
  // A line's number, and how many parts it has. Those can differ from one processor to the next.
  using Line = std::pair<std::uint32_t, std::uint32_t>;
  static constexpr std::uint32_t kMostParts = 63;  // the last stands for all that follow

  // Each line with code, of each function that was entered. Files have their names in traces.
  std::map<std::string, std::map<Line, Parts>> lines;

  // The files that were compiled, and all that they included. A relative path is in the tree.
  std::set<std::string> units;
  std::set<std::string> inputs;

  std::set<std::string> types;  // the structs whose fields were used
  std::set<std::string>
      shared_names;  // those that lay in shared memory, and the variables that point there
  std::set<std::string> replaced;  // the functions whose stand-ins ran

  void add(const CodeRun& other) {
    for (const auto& [file, theirs] : other.lines) {
      std::map<Line, Parts>& own = lines[file];
      for (const auto& [line, parts] : theirs) {
        own[line].beside_others |= parts.beside_others;
        own[line].alone |= parts.alone;
      }
    }
    for (const auto names : {&CodeRun::units, &CodeRun::inputs, &CodeRun::types,
                             &CodeRun::shared_names, &CodeRun::replaced})
      (this->*names).insert((other.*names).begin(), (other.*names).end());
  }
};

// A source that was made with Target::notes_code is one of these too.
class NotesCode {
 public:
  virtual ~NotesCode() = default;
  [[nodiscard]] virtual CodeRun code_run() const = 0;
};

}  // namespace lockcheck
