// The words that every format uses for a result. They are not yet escaped for any format.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "questions/barriers/barriers.h"
#include "questions/result.h"

namespace lockcheck {

inline constexpr std::size_t kMailWidth = 72;

// The text follows `lead`, is broken at spaces, and goes on under itself. It is safe to print.
std::string wrapped(std::string lead, std::string_view text, std::size_t width);

std::string_view cause_word(const Error& error);
std::string_view verdict_word(Verdict verdict);
std::string_view engine_word(Engine engine);
std::string_view need_word(Need need);

std::string with_commas(std::uint64_t number);
std::string in_bytes(std::uint64_t bytes);
std::string counted(std::uint64_t count, std::string_view noun);

// "scenarios/x.json [sc]"
std::string title_of(const Entry& entry);

// "verified", "incomplete", or the kinds that were found.
std::string finding_of(const Result& result);

// Why it does not pass, in one line. Empty if it does.
std::string complaint_of(const Entry& entry);

// "1,234 states, 0.02 s"
std::string effort_of(const Result& result);

struct Detail {
  std::string label;
  std::string text;
};

// A brief account leaves out the defaults that are no sizes, the paths, and how the search went.
enum class Account : std::uint8_t { brief, full };

// What is known but the trace. Those of a brief, verified result leave its bounds to its Claim.
std::vector<Detail> details_of(const Result& result, Account account);

// The details with the claim or the trace, or else the error, as lines that are safe to print.
std::string explanation_of(const Entry& entry, Account account);

std::size_t count_with(std::span<const Entry> entries, Status status);

}  // namespace lockcheck
