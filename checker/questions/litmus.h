// Which outcomes a litmus test has.
#pragma once

#include <string_view>

#include "sources/litmus/litmus.h"
#include "verdict/decide.h"

namespace lockcheck {

struct LitmusReport : LitmusAnswer {
  Engine engine = Engine::states;  // the one that settled it
  SearchStats stats;
};

// The goal and collect_outcomes of `options` are set here. Throws what read_litmus() and decide()
// throw.
LitmusReport run_litmus(std::string_view text, std::string_view file, Engine engine,
                        SearchOptions options);

}  // namespace lockcheck
