// Marks in a function, by which a search can tell which of its lines have run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sources/c/code/function.h"

namespace llvm {
class Function;
class Type;
}  // namespace llvm

namespace lockcheck::c {

class Linker;

// Each mark becomes a call of this, with its number.
inline constexpr std::string_view kMarkFunction = "lockcheck.mark";

// It must come before any pass, since a line that only sets a local then has no instruction left.
std::vector<Mark> add_marks(llvm::Function& body, Linker& linker);

// Of a struct or a union, as its source names it. Otherwise empty.
std::string name_of_type(const llvm::Type& type);

}  // namespace lockcheck::c
