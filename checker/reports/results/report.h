// Results in each format. Whatever a user or a model named stays text in all of them.
#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "questions/barriers/barriers.h"
#include "questions/result.h"
#include "questions/sweep.h"
#include "sources/common/model.h"

namespace lockcheck {

struct TextStyle {
  bool colour = false;
  bool explain = false;  // also the results that are as expected
  bool verbose = false;  // explain every result, with its defaults, its paths and its search
};

// Text comes an entry at a time, so that a long run shows each as it ends.
std::string entry_as_text(const Entry& entry, TextStyle style);
std::string summary_as_text(std::span<const Entry> entries, TextStyle style);

nlohmann::ordered_json entry_as_json(const Entry& entry);
std::string results_as_json(std::span<const Entry> entries);
std::string results_as_junit(std::span<const Entry> entries);
std::string results_as_tap(std::span<const Entry> entries);
std::string results_as_sarif(std::span<const Entry> entries);
std::string results_as_html(std::span<const Entry> entries);

// Text is not here: a command writes that in its own way.
struct Format {
  std::string_view name;
  std::string (*render)(std::span<const Entry>);
};
inline constexpr std::array<Format, 5> kFormats = {{{"json", results_as_json},
                                                    {"junit", results_as_junit},
                                                    {"tap", results_as_tap},
                                                    {"sarif", results_as_sarif},
                                                    {"html", results_as_html}}};

std::string sweep_as_text(const Sweep& sweep);
std::string sweep_as_csv(const Sweep& sweep);
std::string sweep_as_json(const Sweep& sweep);

// After the entry for the scenario as it is written, text has each site and then an ending.
std::string site_as_text(const SiteFinding& finding);
std::string barriers_ending_as_text(const BarrierStudy& study);
std::string barriers_as_json(const BarrierStudy& study);

std::string model_list_as_text(std::span<const ModelRef> models);
std::string model_as_text(const Model& model);
std::string models_as_json(std::span<const ModelRef> models);

// Its own, then the built-in ones.
std::vector<Term> properties_of(const Model& model);

}  // namespace lockcheck
