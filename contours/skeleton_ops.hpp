// Thinning works on rows of bits, 32 pixels to a word with the leftmost in bit 0.
#pragma once
#include <damascene/context.hpp>

#include "core/atomics.hpp"
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

inline constexpr Index pixels_per_word = 32;

/// A `Thinning` is the state of a batch's passes, which count from 1.
struct Thinning {
  /// The pass p reads one of these [image][y][word] and writes the other. They end up equal.
  View<std::uint32_t, 3> even, odd;
  /// This has the last pass that changed anything near each row, and after the rows, in the image.
  View<std::int32_t, 2> changes;

  DAMASCENE_PORTABLE std::int32_t& last_change(Index image) const {
    return changes(image, even.shape(1));
  }
  /// Says whether the pass before has given this one anything to do in a row.
  DAMASCENE_PORTABLE bool is_due(int pass, Index image, Index y) const {
    return atomic::load(changes(image, y)) >= pass - 1;
  }
};

struct PackPixels {
  static constexpr KernelName name{"thinning", "pack_pixels"};
  View<const float, 3> maps;
  Thinning thinning;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index word) const {
    const Index first = word * pixels_per_word;
    const auto count = static_cast<int>(min(maps.shape(2) - first, pixels_per_word));
    std::uint32_t packed = 0;
    DAMASCENE_UNROLL
    for (int bit = 0; bit < pixels_per_word; ++bit)
      packed |= (bit < count && maps(image, y, first + bit) != 0 ? 1U : 0U) << bit;
    thinning.even(image, y, word) = packed;
    if (word == 0) thinning.changes(image, y) = 0;
    if (word == 0 && y == 0) thinning.last_change(image) = 0;
  }
};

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

/// Applies two hit-or-miss patterns in four rotations each. Each of these steps looks one pixel
/// further, so a word is decided by the window that extends `steps` pixels around it.
struct ThinOnce {
  static constexpr KernelName name{"thinning", "thin_once"};
  static constexpr int steps = 8;
  static constexpr int window_rows = 2 * steps + 1;
  static constexpr int margin = pixels_per_word / 2;
  Thinning thinning;
  int pass;

  template <int Step>
  static DAMASCENE_PORTABLE void delete_matches(std::uint64_t (&window)[window_rows]) {
    constexpr Pattern pattern = pattern_of_step(Step);
    std::uint64_t above = window[Step];
    DAMASCENE_UNROLL
    for (int row = Step + 1; row < window_rows - 1 - Step; ++row) {
      const std::uint64_t rows[3] = {above, window[row], window[row + 1]};
      std::uint64_t matches = window[row];
      DAMASCENE_UNROLL
      for (int cell = 0; cell < 9; ++cell) {
        const std::uint64_t bits = rows[cell / 3];
        const std::uint64_t neighbours = cell % 3 == 0 ? bits << 1 : bits >> (cell % 3 - 1);
        if ((pattern.set >> cell & 1) != 0) matches &= neighbours;
        if ((pattern.clear >> cell & 1) != 0) matches &= ~neighbours;
      }
      above = window[row];
      window[row] &= ~matches;
    }
    if constexpr (Step + 1 < steps) delete_matches<Step + 1>(window);
  }

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index word) const {
    if (!thinning.is_due(pass, image, y)) return;
    const View<const std::uint32_t, 2> before =
        (pass % 2 == 1 ? thinning.even : thinning.odd)[image];
    const View<std::uint32_t, 2> after = (pass % 2 == 1 ? thinning.odd : thinning.even)[image];
    // Thinning only deletes, and most of a large image's words are empty.
    if (before(y, word) == 0) {
      after(y, word) = 0;
      return;
    }
    const auto read = [&](Index row, Index column) -> std::uint64_t {
      return within(row, before.shape(0)) && within(column, before.shape(1)) ? before(row, column)
                                                                             : 0U;
    };
    std::uint64_t window[window_rows];
    DAMASCENE_UNROLL
    for (int i = 0; i < window_rows; ++i) {
      const Index row = y + i - steps;
      window[i] = read(row, word - 1) >> margin | read(row, word) << margin |
                  read(row, word + 1) << (pixels_per_word + margin);
    }
    delete_matches<0>(window);
    const auto kept = static_cast<std::uint32_t>(window[steps] >> margin);
    after(y, word) = kept;
    if (kept == before(y, word)) return;
    for (Index row = max(y - steps, 0); row <= min(y + steps, before.shape(0) - 1); ++row)
      atomic::store(thinning.changes(image, row), pass);
    atomic::store(thinning.last_change(image), pass);
  }
};

struct KeepPixels {
  static constexpr KernelName name{"thinning", "keep_pixels"};
  View<const float, 3> maps;
  View<const std::uint32_t, 3> bits;
  View<float, 3> thin;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index x) const {
    const bool is_kept = (bits(image, y, x / pixels_per_word) >> (x % pixels_per_word) & 1) != 0;
    thin(image, y, x) = is_kept ? maps(image, y, x) : 0.0F;
  }
};

// These run the passes from `first_pass` on, until one changes nothing. A GPU does so without the
// host, but gives each image only one multiprocessor.
namespace cpu {
void finish_thinning(Context& context, const Thinning& thinning, int first_pass);
}
namespace cuda {
void finish_thinning(Context& context, const Thinning& thinning, int first_pass);
}

}  // namespace damascene::detail
