#include "reports/results/claim.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "reports/results/wording.h"

namespace lockcheck {
namespace {

// "a, b or c"
std::string series(const std::vector<std::string>& items, std::string_view last_word) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} {} {}", fmt::join(items.begin(), items.end() - 1, ", "), last_word,
                     items.back());
}

std::string_view memory_in_words(MemoryModel model) {
  switch (model) {
    case MemoryModel::sc:
      return "sequential consistency (no reordering of memory accesses)";
    case MemoryModel::tso:
      return "x86's memory ordering (TSO, with no reordering by the compiler)";
    case MemoryModel::rc11:
      return "the memory ordering of C11 atomics (RC11)";
    case MemoryModel::arm:
      return "the memory ordering of Arm with LSE atomics (Armv8.1 and later)";
    case MemoryModel::arm_llsc:
      return "the memory ordering of Arm without LSE atomics (Armv8.0)";
    case MemoryModel::power:
      return "the memory ordering of POWER";
  }
  return name_of(model);
}

std::string faults_in_words(const Model& model) {
  std::vector<std::string> own;
  for (const Term& term : model.properties) {
    if (std::ranges::count(built_in_properties(), term.name, &Term::name) == 0) {
      own.push_back(term.name);
    }
  }
  std::string text = "has a data race, deadlock, lost wakeup, livelock or failed assertion";
  if (own.empty()) return text;
  return fmt::format("{}, or fails {} for {}", text, own.size() == 1 ? "the check" : "the checks",
                     series(own, "or"));
}

// A default can turn off the code that a property is about, so the reader must hear of them.
std::string left_out(const Result& result, std::size_t stated) {
  std::vector<std::string> limits;
  if (const std::size_t rest = result.params.entries().size() - stated; rest > 0) {
    limits.push_back(fmt::format("leaves {} at {}", counted(rest, "other parameter"),
                                 rest == 1 ? "its default" : "their defaults"));
  }
  const auto& paths = result.coverage.reached;
  if (const auto missed = std::ranges::count(paths | std::views::values, false); missed > 0) {
    limits.push_back(fmt::format("never takes {} of the {}'s {}", missed,
                                 result.scenario.model->is_real_code ? "harness" : "model",
                                 counted(paths.size(), "marked path")));
  }
  std::vector<std::string> sentences;
  if (!limits.empty())
    sentences.push_back(fmt::format("This check {}.", fmt::join(limits, ", and ")));
  for (const Warning& warning : result.warnings) {
    if (warning.kind == Warning::Kind::check_never_ran)
      sentences.push_back(fmt::format("Note that {}.", warning.text));
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace

Parameters stated_parameters(const Result& result) {
  const bool weak = result.memory_model != MemoryModel::sc;
  Parameters stated;
  for (const auto& [name, value] : result.params.entries()) {
    if (std::holds_alternative<int>(value) ||
        (weak && std::holds_alternative<std::string>(value)) ||
        result.scenario.params.find(name) != nullptr) {
      stated.set(name, value);
    }
  }
  return stated;
}

Claim claim_of(const Result& result) {
  const Model& model = *result.scenario.model;
  const std::vector<std::string> stated = assignments(stated_parameters(result));
  Claim claim{.holds = fmt::format("In the {}{}{}{}, no execution under {} {}.",
                                   model.is_real_code ? "harness" : "model",
                                   model.name.empty() ? "" : " " + model.name,
                                   stated.empty() ? "" : ", with ", series(stated, "and"),
                                   memory_in_words(result.memory_model), faults_in_words(model)),
              .assumes = {model.is_real_code
                              ? "the harness uses the code as its callers do"
                              : "the model matches the code, and has no undefined behaviour"},
              .leaves_out = left_out(result, stated.size())};
  claim.assumes.insert(claim.assumes.end(), result.assumes.begin(), result.assumes.end());
  return claim;
}

}  // namespace lockcheck
