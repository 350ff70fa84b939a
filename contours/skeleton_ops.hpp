// Thinning works on rows of bits, 32 pixels to a word with the leftmost in bit 0.
#pragma once
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

inline constexpr Index pixels_per_word = 32;

struct PackPixels {
  static constexpr KernelName name{"thinning", "pack_pixels"};
  View<const float, 2> map;
  View<std::uint32_t, 2> bits;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index word) const {
    const Index first = word * pixels_per_word;
    const auto count = static_cast<int>(smaller(map.shape(1) - first, pixels_per_word));
    std::uint32_t packed = 0;
    for (int bit = 0; bit < count; ++bit) packed |= (map(y, first + bit) != 0 ? 1U : 0U) << bit;
    bits(y, word) = packed;
  }
};

/// Which of the 3x3 neighbours, as bits in row order, must be set and which must be clear.
struct Pattern {
  unsigned set;
  unsigned clear;
};

struct DeleteMatches {
  static constexpr KernelName name{"thinning", "delete_matches"};
  View<const std::uint32_t, 2> before;
  View<std::uint32_t, 2> after;
  Pattern pattern;
  std::int32_t* changed;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index word) const {
    const auto read = [&](Index row, Index column) {
      return within(row, before.shape(0)) && within(column, before.shape(1)) ? before(row, column)
                                                                             : 0U;
    };
    std::uint32_t matches = before(y, word);
    for (int row = 0; row < 3; ++row) {
      const std::uint32_t middle = read(y + row - 1, word);
      const std::uint32_t neighbours[3] = {middle << 1 | read(y + row - 1, word - 1) >> 31, middle,
                                           middle >> 1 | read(y + row - 1, word + 1) << 31};
      for (int column = 0; column < 3; ++column) {
        if ((pattern.set >> (3 * row + column) & 1) != 0) matches &= neighbours[column];
        if ((pattern.clear >> (3 * row + column) & 1) != 0) matches &= ~neighbours[column];
      }
    }
    after(y, word) = before(y, word) & ~matches;
    if (matches != 0) raise_flag(*changed);
  }
};

struct KeepPixels {
  static constexpr KernelName name{"thinning", "keep_pixels"};
  View<const float, 2> map;
  View<const std::uint32_t, 2> bits;
  View<float, 2> thin;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    thin(y, x) =
        (bits(y, x / pixels_per_word) >> (x % pixels_per_word) & 1) != 0 ? map(y, x) : 0.0F;
  }
};

}  // namespace damascene::detail
