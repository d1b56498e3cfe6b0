// Shared memory in the words of its source. The set-up leaves pointers in global variables, and
// their types say what lies where.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sources/c/run/world.h"

namespace llvm {
class DIType;
}

namespace lockcheck::c {

class Names {
 public:
  explicit Names(const World& world);

  struct Named {
    std::string name;
    const llvm::DIType* type = nullptr;  // null if it is not known to be one value
  };

  // "BufferDescriptors[1].state": the outermost thing of that size that begins there.
  [[nodiscard]] Named at(Address address, std::uint64_t size) const;
  // A lock's size is not known, so it is taken to be the struct round its first field.
  [[nodiscard]] std::string of_lock(Address address) const;

  [[nodiscard]] std::string show(const llvm::DIType* type, Value value) const;

  // Those that mean something outside the process. The rest are "...".
  [[nodiscard]] std::vector<std::string> arguments_of(const Function& function,
                                                      std::span<const Value> values) const;

 private:
  struct Root {
    std::string pointer;
    const llvm::DIType* type;  // that it points to
  };
  struct Step {
    std::string name;
    const llvm::DIType* type;
    std::uint64_t offset;  // of the address within it
  };

  bool add_root(Address address, const Root& root);
  [[nodiscard]] Address end_of_root(Address start) const;
  [[nodiscard]] std::vector<Step> path_to(Address address) const;

  const World& world_;
  std::map<Address, Root> roots_;
};

}  // namespace lockcheck::c
