// What a harness declares, and what its set-up leaves behind. Neither changes once processes run.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sources/c/run/memory.h"
#include "sources/common/model.h"

namespace lockcheck::c {

// The kinds of violation that any C can have.
inline constexpr const char* kInvalidAccess = "invalid-access";
inline constexpr const char* kUndefinedBehaviour = "undefined-behaviour";

// Disjoint ranges of addresses, each with a value.
template <class T>
class Ranges {
 public:
  struct Range {
    Address start;
    Address end;
    T value;
  };

  // Only the bytes that no range has yet.
  void add(Address start, std::size_t size, const T& value) {
    for (const Address end = start + size; start < end;) {
      const Range* taken = find(start, end - start);
      const Address until = taken != nullptr ? taken->start : end;
      if (until > start) by_end_.emplace(until, Range{start, until, value});
      start = taken != nullptr ? taken->end : end;
    }
  }
  // The first that overlaps these bytes, if any.
  [[nodiscard]] const Range* find(Address start, std::size_t size = 1) const {
    const auto found = by_end_.upper_bound(start);
    return found != by_end_.end() && found->second.start < start + size ? &found->second : nullptr;
  }
  [[nodiscard]] const std::map<Address, Range>& all() const { return by_end_; }

 private:
  std::map<Address, Range> by_end_;
};

struct SharedObject {
  std::string name;
  std::uint32_t size = 0;
  bool is_ghost = false;
};

struct ProcessImage {
  std::string name;
  std::uint32_t group = 0;  // those of one call of lc_processes are alike
  Address start = 0;
  Address run = 0;
  Image image{};                      // over the world's
  std::vector<std::uint32_t> heap{};  // as Process::heap
};

struct NamedBits {
  std::string name;
  Value mask = 0;
  bool is_field = false;
};

struct MarkMet {
  bool beside_others = false;
  bool alone = false;
  bool in_shared_memory = false;
};
using MarksMet = std::vector<MarkMet>;  // as Function::marks

struct World {
  Linker& linker;
  const Model& model;

  Image image{};                      // shared memory, and the private memory that is inherited
  std::vector<std::uint32_t> heap{};  // inherited
  std::vector<SharedObject> shared{};
  std::vector<ProcessImage> processes{};
  std::vector<Address> idle_checks{};
  std::vector<Address> end_checks{};
  std::set<std::string> real{};  // functions whose stand-ins are off

  Ranges<std::string> racy{};  // with the name and the reason
  Ranges<std::string> statistics{};
  Ranges<std::string> names{};
  std::map<Address, std::vector<NamedBits>> bits{};
  std::vector<std::string> assumes{};

  // All that runs add to.
  std::set<std::string> arounds_run{};
  llvm::DenseSet<const Symbol*> stand_ins_run{};
  llvm::DenseMap<const Function*, MarksMet> marks_met{};
};

}  // namespace lockcheck::c
