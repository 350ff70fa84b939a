// These functors put strengths on the cracks between pixels, and number the regions that they
// enclose.
#pragma once
#include "components.hpp"
#include "core/loops.hpp"

namespace damascene::detail {

inline constexpr std::int32_t no_leaf = no_component;

/// `CrackViews` has the strength of each pixel's upper and left side. An extra row and column hold
/// the image's bottom and right sides.
struct CrackViews {
  View<float, 2> above;
  View<float, 2> left;

  DAMASCENE_PORTABLE bool encloses(Index y, Index x) const {
    return min(min(above(y, x), above(y + 1, x)), min(left(y, x), left(y, x + 1))) > 0;
  }

  /// Opens the pixel at the corner where the boundaries that lead away are weakest.
  DAMASCENE_PORTABLE void open(Index y, Index x) const {
    float least = INFINITY;
    float* opened = nullptr;
    float* kept = nullptr;
    for (int corner = 0; corner < 4; ++corner) {
      const int dy = corner == 1 || corner == 2 ? 1 : -1, dx = corner < 2 ? -1 : 1;
      if (!within(y + dy, above.shape(0) - 1) || !within(x + dx, above.shape(1) - 1)) continue;
      const Index corner_y = y + (dy + 1) / 2;
      const Index corner_x = x + (dx + 1) / 2;
      const float upright = left(y + dy, corner_x);
      const float level = above(corner_y, x + dx);
      if (max(upright, level) >= least) continue;
      least = max(upright, level);
      opened = upright >= level ? &above(corner_y, x) : &left(y, corner_x);
      kept = upright >= level ? &left(y, corner_x) : &above(corner_y, x);
    }
    if (opened == nullptr) return;
    *opened = 0;
    *kept = least;
  }
};

struct FindCracks {
  static constexpr KernelName name{"regions", "find_cracks"};
  View<const float, 2> strengths;
  CrackViews cracks;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const auto at = [&](Index row, Index column) {
      return strengths(min(row, strengths.shape(0) - 1), min(column, strengths.shape(1) - 1));
    };
    cracks.above(y, x) = min(at(y, x), at(y, x + 1));
    cracks.left(y, x) = min(at(y, x), at(y + 1, x));
  }
};

struct MarkEnclosed {
  static constexpr KernelName name{"regions", "mark_enclosed"};
  CrackViews cracks;
  View<std::uint8_t, 2> waiting;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    waiting(y, x) = cracks.encloses(y, x) ? 1 : 0;
  }
};

/// Opening one pixel may open its neighbours, and Berkeley's code goes column by column. So a pixel
/// waits until the four neighbours that come before it have had their turn.
struct OpenEnclosed {
  static constexpr KernelName name{"regions", "open_enclosed"};
  CrackViews cracks;
  View<const std::uint8_t, 2> waiting;
  View<std::uint8_t, 2> still_waiting;
  std::int32_t wave;
  std::int32_t* last_held;  ///< This is the last wave in which a pixel had to wait.

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const auto waits = [&](Index row, Index column) {
      return within(row, waiting.shape(0)) && column >= 0 && waiting(row, column) != 0;
    };
    const bool is_due = waiting(y, x) != 0;
    const bool is_held = is_due && (waits(y - 1, x - 1) || waits(y, x - 1) || waits(y + 1, x - 1) ||
                                    waits(y - 1, x));
    still_waiting(y, x) = is_held ? 1 : 0;
    if (is_held) atomic::store(*last_held, wave);
    if (is_due && !is_held && cracks.encloses(y, x)) cracks.open(y, x);
  }
};

struct OpenInWaves {
  static constexpr KernelName name{"regions", "open_in_waves"};
  CrackViews cracks;
  View<std::uint8_t, 2> waiting, spare;
  std::int32_t* last_held;

  DAMASCENE_EITHER_SIDE
  template <class Runner>
  DAMASCENE_PORTABLE void operator()(const Runner& runner) const {
    const Shape<3> extent{1, waiting.shape(0), waiting.shape(1)};
    std::int32_t wave = 0;
    do {
      runner.for_each(extent, OpenEnclosed{cracks, waiting, spare, ++wave, last_held});
      runner.for_each(extent, OpenEnclosed{cracks, spare, waiting, ++wave, last_held});
      // A later wave can only raise the value if this one has, so all read the same answer.
    } while (runner.read(last_held) >= wave);
  }
};

/// `Leaves` links the pixels across cracks of strength 0.
struct Leaves {
  static constexpr bool has_diagonals = false;
  CrackViews cracks;
  View<const std::uint8_t, 2> mask;

  DAMASCENE_PORTABLE bool has(Index y, Index x) const {
    return mask.data() == nullptr || mask(y, x) != 0;
  }
  DAMASCENE_PORTABLE bool joins(Index y, Index x, int dy, int /*dx*/) const {
    return !((dy != 0 ? cracks.above(y, x) : cracks.left(y, x)) > 0);
  }
};

/// Counts the roots in a stretch of pixels. Given the counts of all earlier stretches, it also
/// replaces each root with `encoded` of its number.
struct NumberRoots {
  static constexpr KernelName name{"regions", "number_roots"};
  static constexpr Index stretch = 32;
  View<std::int32_t, 1> roots;
  std::int32_t* counts;
  bool numbers;

  static constexpr std::int32_t encoded(std::int32_t number) { return -2 - number; }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index part) const {
    std::int32_t count = numbers ? counts[part] : 0;
    std::int32_t* all = roots.data();
    for (Index pixel = part * stretch; pixel < min((part + 1) * stretch, roots.size()); ++pixel) {
      if (all[pixel] != pixel) continue;
      if (numbers) all[pixel] = encoded(count);
      ++count;
    }
    counts[part] = count;
  }
};

struct LabelLeaves {
  static constexpr KernelName name{"regions", "label_leaves"};
  View<const std::int32_t, 2> roots;
  View<std::int32_t, 2> leaves;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const std::int32_t own = roots(y, x);
    // The encoding is its own inverse, and keeps -1.
    leaves(y, x) = NumberRoots::encoded(own < 0 ? own : roots.data()[own]);
  }
};

}  // namespace damascene::detail
