#pragma once
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

/// Gives the weakest pixel the largest sort key, and flags values outside [0, 1].
struct NegatedEdgeKey {
  static constexpr KernelName name{"contours", "weakness"};
  View<const float, 2> edges;
  std::int32_t* out_of_range;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index /*plane*/, Index y, Index x) const {
    if (!(edges(y, x) >= 0 && edges(y, x) <= 1)) raise_flag(*out_of_range);
    return sort_key(-edges(y, x));
  }
};

/// Subtracts `floor`, and applies one pass of a separable Gaussian blur.
struct Blur {
  static constexpr KernelName name{"contours", "blur"};
  static constexpr int max_radius = 12;
  View<const float, 2> source;
  View<float, 2> blurred;
  bool is_vertical;
  float floor;
  int radius;
  float taps[max_radius + 1];

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const auto at = [&](int step) {
      return is_vertical ? source(mirror(y + step, source.shape(0)), x) - floor
                         : source(y, mirror(x + step, source.shape(1))) - floor;
    };
    float sum = taps[0] * at(0);
    for (int step = 1; step <= radius; ++step) sum += taps[step] * (at(-step) + at(step));
    blurred(y, x) = sum;
  }
};

/// The broad blur gives a contour its direction, and a saturated one a ridge in its middle.
struct OrientEdges {
  static constexpr KernelName name{"contours", "orient_edges"};
  static constexpr float broad_fraction = 0.1F;
  static constexpr float rounding_margin = 1e-6F;
  View<const float, 2> fine;
  View<const float, 2> broad;
  View<float, 3> oriented;
  View<float, 2> ridges;
  /// These weights are indexed by the number of steps between two orientations.
  float agreement[orientations] = {1, 1, 0.85F, 0.6F, 0.4F, 0.6F, 0.85F, 1};

  DAMASCENE_PORTABLE static float at(const View<const float, 2>& map, Index y, Index x) {
    return map(mirror(y, map.shape(0)), mirror(x, map.shape(1)));
  }
  DAMASCENE_PORTABLE float ridge(Index y, Index x) const {
    return at(fine, y, x) * (1 - broad_fraction + broad_fraction * at(broad, y, x));
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    constexpr float step_angle = 0.39269908F;
    const auto near = [&](int dy, int dx) { return at(broad, y + dy, x + dx); };
    const float xx = near(0, -1) - 2 * near(0, 0) + near(0, 1);
    const float yy = near(-1, 0) - 2 * near(0, 0) + near(1, 0);
    const float xy = (near(1, 1) + near(-1, -1) - near(1, -1) - near(-1, 1)) / 4;
    // Along a contour the second derivative is largest.
    const float angle = atan2f(2 * xy, yy - xx) / 2;
    const auto own = static_cast<int>(rintf(angle / step_angle));
    const float strength = ridge(y, x);
    for (int orientation = 0; orientation < orientations; ++orientation)
      oriented(orientation, y, x) = strength * agreement[(orientation - own) & (orientations - 1)];

    // The maximum is sought along a row or a column, which leaves an 8-connected ridge.
    const Index dy = own > 2 || own < -2 ? 1 : 0;
    const Index dx = 1 - dy;
    const float before = ridge(y - dy, x - dx);
    const float after = ridge(y + dy, x + dx);
    const bool is_ridge =
        strength >= max(before, after) && strength > min(before, after) + rounding_margin;
    ridges(y, x) = is_ridge ? strength : 0.0F;
  }
};

}  // namespace damascene::detail
