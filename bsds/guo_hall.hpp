#pragma once
#include <bit>
#include <cstdint>
#include <vector>

#include <damascene/view.hpp>

namespace damascene::bsds {

/// A `BitMap` packs a binary map with 64 pixels to a word, and pads it with zero words.
class BitMap {
 public:
  explicit BitMap(const Shape<2>& size)
      : width_(size[1]), pitch_((size[1] + 63) / 64 + 1), words_((size[0] + 2) * pitch_ + 2) {}

  /// Sets the pixel with this row-major index.
  void set(Index pixel) {
    const Index x = pixel % width_;
    words_[first_word() + pixel / width_ * pitch_ + x / 64] |= std::uint64_t{1} << x % 64;
  }

  /// Returns the pixels that are set here and not in `other`, in row-major order.
  std::vector<Index> without(const BitMap& other) const;

  /// Thins the map by Guo and Hall's algorithm, as the BSDS protocol does.
  void thin();

 private:
  Index first_word() const { return pitch_ + 1; }
  /// Returns the pixels of a word that the first or the second pass deletes.
  std::uint64_t deletable_in(Index index, bool second) const;

  Index width_;
  Index pitch_;
  std::vector<std::uint64_t> words_;
};

}  // namespace damascene::bsds
