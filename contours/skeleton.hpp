// Thinning works on rows of bits, 32 pixels to a word with the leftmost in bit 0. A pass applies
// two hit-or-miss patterns in four rotations each, and passes follow until one changes nothing.
#pragma once
#include <damascene/array.hpp>

#include "core/portable.hpp"

namespace damascene::detail {

inline constexpr Index pixels_per_word = 32;
inline constexpr int thinning_steps = 8;

/// A `Pattern` says which 3x3 neighbours must be set and which clear, as bits in row order.
struct Pattern {
  unsigned set;
  unsigned clear;
};

constexpr Pattern pattern_of(const char* rows) {
  Pattern pattern{};
  for (int cell = 0; cell < 9; ++cell) {
    pattern.set |= (rows[cell] == '1' ? 1U : 0U) << cell;
    pattern.clear |= (rows[cell] == '0' ? 1U : 0U) << cell;
  }
  return pattern;
}

constexpr Pattern turned_clockwise(const Pattern& pattern) {
  Pattern turned{};
  for (int cell = 0; cell < 9; ++cell) {
    const int target = cell % 3 * 3 + 2 - cell / 3;
    turned.set |= (pattern.set >> cell & 1) << target;
    turned.clear |= (pattern.clear >> cell & 1) << target;
  }
  return turned;
}

constexpr Pattern pattern_of_step(int step) {
  if (step >= 2) return turned_clockwise(pattern_of_step(step - 2));
  return pattern_of(step == 0 ? "000.1.111" : ".00110.1.");
}

/// Returns the middle one of three rows, without the pixels that a step deletes.
template <int Step, class Bits>
DAMASCENE_PORTABLE Bits after_step(Bits above, Bits own, Bits below) {
  constexpr Pattern pattern = pattern_of_step(Step);
  const Bits rows[3] = {above, own, below};
  Bits matches = own;
  DAMASCENE_UNROLL
  for (int cell = 0; cell < 9; ++cell) {
    const Bits bits = rows[cell / 3];
    const Bits neighbours = cell % 3 == 0 ? bits << 1 : bits >> (cell % 3 - 1);
    if ((pattern.set >> cell & 1) != 0) matches &= neighbours;
    if ((pattern.clear >> cell & 1) != 0) matches &= ~neighbours;
  }
  return own & ~matches;
}

namespace cpu {
void thin_maps(Context& context, View<const float, 3> maps, View<float, 3> thin);
}
namespace cuda {
void thin_maps(Context& context, View<const float, 3> maps, View<float, 3> thin);
}

}  // namespace damascene::detail
