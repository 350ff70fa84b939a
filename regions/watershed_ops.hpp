// The watershed's per-pixel operations use planes with a border of one pixel, to save border tests.
#pragma once
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

struct FindRelief {
  static constexpr KernelName name{"regions", "find_relief"};
  View<const float, 3> oriented;
  View<float, 2> relief;  ///< This view excludes the border.
  std::int32_t* not_finite;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    float highest = -INFINITY;
    float zero_if_finite = 0;
    DAMASCENE_UNROLL
    for (int orientation = 0; orientation < orientations; ++orientation) {
      highest = max(highest, oriented(orientation, y, x));
      zero_if_finite += 0 * oriented(orientation, y, x);
    }
    // The flooding runs before the flag is read. Adding 0 turns -0 into 0.
    relief(y, x) = zero_if_finite == 0 ? highest + 0.0F : 0.0F;
    if (zero_if_finite != 0) raise_flag(*not_finite);
  }
};

/// Both views include their borders.
struct MarkLines {
  static constexpr KernelName name{"regions", "mark_lines"};
  View<const std::uint32_t, 2> basins;
  View<std::uint8_t, 2> lines;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const bool is_line = basins.data()[y * basins.stride(0) + x] == 0;
    lines.data()[y * lines.stride(0) + x] =
        is_line && within(y - 1, lines.shape(0) - 2) && within(x - 1, lines.shape(1) - 2) ? 1 : 0;
  }
};

struct WeighLines {
  static constexpr KernelName name{"regions", "weigh_lines"};
  View<const float, 3> oriented;
  View<const std::uint8_t, 2> arc_orientations;  ///< Each orientation has one bit.
  View<float, 2> strengths;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const unsigned bits = arc_orientations(y, x);
    float strongest = 0;
    DAMASCENE_UNROLL
    for (int orientation = 0; orientation < orientations; ++orientation) {
      const auto counts = static_cast<float>(bits >> orientation & 1);
      strongest = max(strongest, counts * oriented(orientation, y, x));
    }
    strengths(y, x) = strongest;
  }
};

}  // namespace damascene::detail
