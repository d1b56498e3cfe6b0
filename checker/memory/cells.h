// One value for each location, packed end to end, and worked on where it lies.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "memory/renaming.h"
#include "program/layout.h"
#include "support/cache_lines.h"

namespace lockcheck {

class Cells {
 public:
  // Copying through the allocator would go a byte at a time.
  struct Image : OwnLines<std::byte> {
    Image() = default;
    Image(const Image&) = default;
    Image& operator=(const Image& other) {
      resize(other.size());
      if (this != &other && !empty()) std::memcpy(data(), other.data(), size());
      return *this;
    }
  };

  explicit Cells(const Layout& layout) {
    for (const Location& location : layout.locations) {
      places_.push_back({static_cast<std::uint32_t>(size_), location.width});
      size_ += location.width;
    }
    initial_.resize(size_ + sizeof(Value));  // so that a whole Value can be read anywhere
    for (LocationId id = 0; id < places_.size(); ++id)
      set(initial_, id, layout.locations[id].initial);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const Image& initial() const { return initial_; }
  [[nodiscard]] std::size_t offset(LocationId location) const { return places_[location].offset; }
  [[nodiscard]] std::span<const std::byte> bytes(const Image& image) const {
    return {image.data(), size_};
  }

  [[nodiscard]] Value get(const Image& image, LocationId location) const {
    const auto [offset, width] = places_[location];
    Value value = 0;
    std::memcpy(&value, &image[offset], sizeof value);
    return value & (~Value{0} >> (64 - 8 * width));
  }

  void set(Image& image, LocationId location, Value value) const {
    const auto [offset, width] = places_[location];
    std::byte* at = &image[offset];
    if (width == 1) {
      std::memcpy(at, &value, 1);
    } else if (width == 4) {
      std::memcpy(at, &value, 4);
    } else if (width == 2) {
      std::memcpy(at, &value, 2);
    } else {
      std::memcpy(at, &value, sizeof(Value));
    }
  }

  void rename(const Image& from, const Renaming& renaming, Image& to) const {
    to = from;
    for (const LocationId each : renaming.affected()) {
      set(to, renaming.location(each), renaming.value(each, get(from, each)));
    }
  }

 private:
  struct Place {
    std::uint32_t offset;
    std::uint32_t width;
  };

  std::vector<Place> places_;
  std::size_t size_ = 0;
  Image initial_;
};

}  // namespace lockcheck
