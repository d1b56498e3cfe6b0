// A trace for people: as text, as one HTML file, or for Perfetto.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "traces/trace.h"

namespace lockcheck {

struct RenderOptions {
  // The command that reruns it, unquoted: {"lockcheck", "replay", path}. Empty leaves it out.
  std::vector<std::string> rerun{};
  bool every_step = false;  // text only: fold nothing
};

// Printable ASCII, within 72 columns for two threads.
std::string render_text(const Trace& trace, const RenderOptions& options = {});
std::string render_html(const Trace& trace, const RenderOptions& options = {});
std::string render_perfetto(const Trace& trace);

// One scenario under one memory model, in a report on many.
struct HtmlReportEntry {
  std::string title{};    // the scenario's path
  std::string verdict{};  // "verified", "incomplete", "error", or a violation's kind
  bool as_expected = true;
  std::vector<std::string> details{};  // a line each: the description, the model, the reason...
  const Trace* trace = nullptr;
  RenderOptions options{};
  std::span<const Trace> other_traces{};  // of the other kinds that were found
};

std::string render_html_report(std::span<const HtmlReportEntry> entries);

}  // namespace lockcheck
