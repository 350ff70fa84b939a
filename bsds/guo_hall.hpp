#pragma once
#include <bit>
#include <cstdint>
#include <vector>

#include <damascene/view.hpp>

namespace damascene::bsds {

/// A binary map with 64 pixels to a word, inside a rim of zero words.
class BitMap {
 public:
  explicit BitMap(const Shape<2>& size)
      : width_(size[1]), pitch_((size[1] + 63) / 64 + 1), words_((size[0] + 2) * pitch_ + 2) {}

  /// Pixels are row-order indices.
  void set(Index pixel) {
    const Index x = pixel % width_;
    words_[first_word() + pixel / width_ * pitch_ + x / 64] |= std::uint64_t{1} << x % 64;
  }

  /// The pixels that are set here and not in `other`, in row order.
  std::vector<Index> without(const BitMap& other) const;

  /// Guo and Hall's thinning, as the protocol has it.
  void thin();

 private:
  Index first_word() const { return pitch_ + 1; }
  /// Returns whether it deleted anything.
  bool thinning_pass(bool second, std::vector<std::uint64_t>& spare);

  Index width_;
  Index pitch_;
  std::vector<std::uint64_t> words_;
};

}  // namespace damascene::bsds
