// The watershed's per-pixel operations use planes with a rim of one pixel, to save border tests.
#pragma once
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

/// A pixel's state is a byte that each settled neighbour counts down, so states lie far apart.
/// A state of up to 8 is the number of neighbours that are neither higher nor settled.
namespace flood_state {
inline constexpr std::uint8_t most_waiting = 8;
inline constexpr std::uint8_t collected = 16;
inline constexpr std::uint8_t settled = 32;
inline constexpr std::uint8_t lowest = 128;  ///< A pixel in this state has no lower neighbour.
}  // namespace flood_state

struct FindRelief {
  static constexpr KernelName name{"regions", "find_relief"};
  View<const float, 3> oriented;
  View<float, 2> relief;  ///< This view excludes the rim.
  std::int32_t* not_finite;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    float highest = -INFINITY;
    float zero_if_finite = 0;
    DAMASCENE_UNROLL
    for (int orientation = 0; orientation < orientations; ++orientation) {
      highest = larger(highest, oriented(orientation, y, x));
      zero_if_finite += 0 * oriented(orientation, y, x);
    }
    relief(y, x) = highest + 0.0F;  // Adding 0 turns -0 into 0.
    if (zero_if_finite != 0) raise_flag(*not_finite);
  }
};

/// The relief's rim is NaN, which is neither lower nor equal.
struct CountLowerNeighbours {
  static constexpr KernelName name{"regions", "count_lower_neighbours"};
  View<const float, 2> relief;  ///< This view and `states` both exclude their rims.
  View<std::uint8_t, 2> states;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const float* centre = relief.data() + y * relief.stride(0) + x;
    int lower = 0;
    int not_higher = -1;
    DAMASCENE_UNROLL
    for (int i = 0; i < 9; ++i) {
      const float other = centre[(i / 3 - 1) * relief.stride(0) + i % 3 - 1];
      lower += other < *centre ? 1 : 0;
      not_higher += other <= *centre ? 1 : 0;
    }
    states.data()[y * states.stride(0) + x] =
        lower == 0 ? flood_state::lowest : static_cast<std::uint8_t>(not_higher);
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
      strongest = larger(strongest, counts * oriented(orientation, y, x));
    }
    strengths(y, x) = strongest;
  }
};

}  // namespace damascene::detail
