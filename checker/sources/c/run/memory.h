// One process's view of memory: the words that it has touched, over images that do not change.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sources/c/code/address_map.h"
#include "sources/c/code/linker.h"

namespace lockcheck::c {

// Words by their aligned addresses. One that is absent has its variable's first value, or is zero.
using Image = AddressMap<Value>;

// A bit for each byte of a word.
using ByteMask = std::uint8_t;

inline constexpr Address kWordSize = sizeof(Value);

constexpr Value bits_in(ByteMask bytes) {
  Value bits = 0;
  for (unsigned at = 0; at < kWordSize; ++at) bits |= (bytes >> at & 1U) * Value{0xFF} << 8 * at;
  return bits;
}

constexpr ByteMask bytes_in(Value bits) {
  unsigned bytes = 0;
  for (unsigned at = 0; at < kWordSize; ++at)
    bytes |= unsigned{(bits >> 8 * at & 0xFFU) != 0} << at;
  return bytes;
}

class Memory {
 public:
  // The masks say what the current step has done.
  struct Word {
    Value value = 0;
    Value base = 0;
    ByteMask used = 0;  // read before it was written
    ByteMask defined = 0;
    ByteMask counted = 0;  // added to, with the sum going nowhere else
    bool touched = false;
  };

  // `upper` lies over `lower`.
  Memory(const Linker& linker, const Image& lower, const Image& upper)
      : linker_(linker), lower_(lower), upper_(upper) {}

  // The caller has checked the bounds.
  void read(Address address, std::span<std::byte> bytes);
  void write(Address address, std::span<const std::byte> bytes);
  void clear(Address address, std::size_t size);

  // Of at most 8 bytes. `counts` is Instruction::counts.
  Value load(Address address, unsigned size, bool counts = false);
  void store(Address address, unsigned size, Value value, bool counts = false);

  // From the images alone, and with no trace in the masks.
  [[nodiscard]] Value base_of(Address word) const;
  [[nodiscard]] Value base_of(Address address, unsigned size) const;

  void restore(Address word, Value value) { words_[word] = {value, base_of(word)}; }
  void forget_all();
  void fold_into(Image& image) const;

  [[nodiscard]] const AddressMap<Word>& words() const { return words_; }

  // Calls visit(address, word) for each word that the step touched, and begins the next step.
  template <class Visit>
  void end_step(const Visit& visit) {
    for (const Address address : touched_) {
      Word& word = words_.find(address)->second;
      visit(address, word);
      word = {word.value, word.base};
    }
    touched_.clear();
  }

 private:
  Word& touch(Address word);

  const Linker& linker_;
  const Image& lower_;
  const Image& upper_;
  AddressMap<Word> words_;
  std::vector<Address> touched_;
};

}  // namespace lockcheck::c
