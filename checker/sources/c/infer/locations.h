// The layout that follows from what has been inferred. Locations are in the order of their
// addresses, so that nothing depends on the order in which they were found.
#pragma once

#include "sources/c/infer/names.h"
#include "sources/c/infer/sharing.h"

namespace lockcheck::c {

// The world and the names must outlive it. Throws ModelError.
class Locations {
 public:
  Locations(const World& world, const Sharing& sharing, const Likeness& likeness,
            const Names& names);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  Layout& layout() { return layout_; }

  [[nodiscard]] Op op_for(const Request& request) const;
  [[nodiscard]] LockState lock_state(const Process& process, const Request* pending) const;

  // Puts the locations' values where C finds them.
  void write_to(Memory& memory, std::span<const Value> values) const;

 private:
  struct Lock {
    LockId id = 0;
    LocationId location = 0;  // if it is built in
    bool is_tried = false;
  };
  struct Extent {
    Address start;
    std::uint32_t size;
  };

  void add_piece(Address start, const PieceFacts& piece, const Names& names);
  void add_rows(const Identities& identities, const std::map<Address, LocationId>& by_address);
  std::string unique(const std::string& name);

  const World& world_;
  Layout layout_;
  std::vector<Extent> extents_;  // by location, for the pieces, which come first
  AddressMap<LocationId> pieces_;
  AddressMap<Lock> locks_;
  std::map<std::string, unsigned> uses_of_names_;
};

}  // namespace lockcheck::c
