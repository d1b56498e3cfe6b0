// A trace as text for a terminal or a mail.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "reports/trace/outline.h"
#include "reports/trace/render.h"
#include "reports/trace/summary.h"
#include "support/shell.h"
#include "support/unicode.h"
#include "traces/words.h"

namespace lockcheck {
namespace {

using trace::OutlineRow;
using Lines = std::vector<std::string>;

constexpr std::size_t kPageWidth = 72;
constexpr std::size_t kPageLines = 40;
constexpr std::size_t kColumnStep = 18;
constexpr std::size_t kNarrowestColumnStep = 12;
constexpr std::size_t kLastColumnWidth = 42;
constexpr std::size_t kDeepestIndent = 12;

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

// Before a bracket that would be left open, or else at a space or after a flag, inside a name where
// it has a joint, or anywhere. A field stays with its number.
std::size_t line_length(std::string_view text, std::size_t room) {
  constexpr std::size_t kNone = std::string_view::npos;
  if (text.size() <= room) return text.size();
  const std::string_view head = text.substr(0, room + 1);
  const std::size_t bracket = head.find_last_of("()[]");
  if (bracket != kNone && bracket > room / 2 && head[bracket - 1] == ' ') return bracket - 1;
  for (std::size_t at = room; at > 0; --at) {
    const bool before_number = at + 1 < text.size() &&
                               std::isdigit(static_cast<unsigned char>(text[at + 1])) != 0 &&
                               std::isalpha(static_cast<unsigned char>(text[at - 1])) != 0;
    if ((text[at] == ' ' && !before_number) || text[at - 1] == '|') return at;
  }
  const std::size_t joint = text.substr(0, room).find_last_of(" (.>/");
  return joint != kNone && joint > 0 ? joint + (text[joint] != ' ' ? 1 : 0) : room;
}

Lines wrapped(std::string_view raw, std::size_t width, std::size_t hang) {
  const std::string whole = ascii(raw);
  std::string_view text = whole;
  Lines lines;
  for (std::size_t indent = 0; !text.empty() || lines.empty(); indent = hang) {
    const std::size_t cut = line_length(text, width - indent);
    lines.push_back(std::string(indent, ' ').append(text.substr(0, cut)));
    text.remove_prefix(std::min(text.find_first_not_of(' ', cut), text.size()));
  }
  return lines;
}

// A column for each thread that takes a step. A row has one thread, so it may run on to the right.
class Columns {
 public:
  explicit Columns(const Trace& trace)
      : number_width_(std::max<std::size_t>(4, std::to_string(trace.steps.size()).size())) {
    for (const TraceStep& step : trace.steps) margins_[step.thread];
    for (const ThreadEnd& end : trace.ends) {
      if (end.status == ThreadStatus::failed || end.status == ThreadStatus::blocked ||
          !end.remarks.empty())
        margins_[end.thread];
    }
    const std::size_t step = margins_.size() <= 2 ? kColumnStep : kNarrowestColumnStep;
    std::string margin = " ";
    for (auto& [thread, own_margin] : margins_) {
      own_margin = margin + "| ";
      width_ = std::max(kPageWidth, number_width_ + own_margin.size() + kLastColumnWidth);
      margin = own_margin + std::string(step - 2, ' ');
    }
    // A name that is wider than its column pushes the next one down a line.
    for (const auto& [thread, own_margin] : margins_) {
      const std::size_t start = number_width_ + own_margin.size();
      for (const std::string& part : wrapped(trace.threads[thread], width_ - start, 0)) {
        if (heading_.back().size() >= start) heading_.emplace_back();
        heading_.back().resize(start, ' ');
        heading_.back() += part;
      }
    }
  }

  [[nodiscard]] const Lines& heading() const { return heading_; }

  [[nodiscard]] Lines lines_of(const OutlineRow& row) const {
    const std::string margin =
        margins_.at(row.thread) + std::string(std::min(row.depth, kDeepestIndent), ' ');
    Lines lines = wrapped(row.text, width_ - number_width_ - margin.size(), 4);
    std::string number = row.numbered ? std::to_string(row.step) : "";
    for (std::string& line : lines) {
      line = fmt::format("{:>{}}{}{}", std::exchange(number, ""), number_width_, margin, line);
    }
    return lines;
  }

 private:
  std::size_t number_width_;
  std::size_t width_ = kPageWidth;
  std::map<std::size_t, std::string> margins_;  // by thread: between the number and its text
  Lines heading_{"step"};
};

std::string standing(const Trace& trace, const ThreadEnd& end) {
  std::string text = trace::describe_end(trace, end);
  // The innermost call of a wait on a lock or a semaphore only names the primitive.
  const bool primitive = end.object && (trace.objects[*end.object].kind == ObjectKind::lock ||
                                        trace::sleeps(trace, end));
  if (end.status != ThreadStatus::running && !end.stack.empty()) {
    text += ", in " +
            *(end.stack.end() - (primitive && end.entered > 0 && end.stack.size() > 1 ? 2 : 1));
  } else if (end.stack.size() > end.entered) {
    text += ", in " + trace::function_of(end.stack[end.stack.size() - end.entered - 1]);
  }
  std::vector<std::string> held;
  held.reserve(end.locks.size());
  for (const HeldLock& each : end.locks)
    held.push_back(each.lock + (each.exclusive ? "" : " (shared)"));
  if (!held.empty()) text += ", holding " + trace::listed(held);
  return text;
}

Lines ending(const Trace& trace) {
  Lines lines;
  std::vector<std::string> ended;
  for (const ThreadEnd& end : trace.ends) {
    if (end.status == ThreadStatus::done && end.locks.empty()) {
      ended.push_back(trace.threads[end.thread]);
    } else if (end.status != ThreadStatus::running || !end.locks.empty()) {
      append(lines,
             wrapped(trace.threads[end.thread] + " " + standing(trace, end) + ".", kPageWidth, 2));
    }
  }
  if (!ended.empty()) {
    append(lines,
           wrapped(trace::listed(ended) + (ended.size() == 1 ? " has ended." : " have ended."),
                   kPageWidth, 2));
  }
  return lines;
}

// It can be pasted into a shell, so no word is broken, however long.
Lines command(const std::vector<std::string>& words) {
  Lines lines;
  for (const std::string& word : words) {
    const std::string quoted = shell_word(word);
    if (lines.empty()) {
      lines.push_back("  " + quoted);
    } else if (lines.back().size() + quoted.size() + 3 <= kPageWidth) {
      lines.back() += " " + quoted;
    } else {
      lines.back() += " \\";
      lines.push_back("    " + quoted);
    }
  }
  return lines;
}

std::string closing_remark(const Trace& trace, bool folded, bool rerun) {
  std::string remark;
  if (folded) remark = fmt::format("Folded from {} steps.", trace.steps.size());
  if (rerun) remark += folded ? " To rerun:" : "To rerun:";
  return remark;
}

}  // namespace

std::string render_text(const Trace& trace, const RenderOptions& options) {
  const Columns columns(trace);
  Lines lines = wrapped(trace::summary(trace), kPageWidth, 0);
  const Lines ends = ending(trace);
  const Lines rerun = command(options.rerun);
  bool folded = false;
  if (!trace.steps.empty() || trace.violation.thread) {
    lines.emplace_back();
    append(lines, columns.heading());
    const std::size_t taken = std::min(kPageLines, lines.size() + ends.size() + rerun.size() + 2);
    const auto height = [&](const OutlineRow& row) { return columns.lines_of(row).size(); };
    const trace::Outline outline = options.every_step
                                       ? trace::full_outline(trace)
                                       : trace::folded_outline(trace, kPageLines - taken, height);
    for (const OutlineRow& row : outline.rows) append(lines, columns.lines_of(row));
    folded = outline.folded;
  }
  lines.emplace_back();
  append(lines, ends);
  if (folded || !rerun.empty()) lines.push_back(closing_remark(trace, folded, !rerun.empty()));
  append(lines, rerun);
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace lockcheck
