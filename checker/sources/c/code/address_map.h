// A hash table by address.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "sources/c/code/address.h"

namespace lockcheck::c {

// LLVM's own hash of an integer drops the upper half, so all objects would share a few buckets.
struct AddressKeys : llvm::DenseMapInfo<Address> {
  // NOLINTNEXTLINE(readability-identifier-naming): LLVM's name
  static unsigned getHashValue(Address address) {
    return (address ^ address >> 29U) * 0x9E3779B97F4A7C15ULL >> 32U;
  }
};

template <class Mapped>
using AddressMap = llvm::DenseMap<Address, Mapped, AddressKeys>;

}  // namespace lockcheck::c
