// These functors make full-size maps from a reduced image and its snapped ridges.
#pragma once
#include "contours/refined_field.hpp"
#include "core/atomics.hpp"
#include "ridge_ops.hpp"

namespace damascene::detail {

/// Joins the points of neighbouring ridge pixels by straight lines.
struct DrawRidges {
  static constexpr KernelName name{"contours", "draw_ridges"};
  View<const RidgePoint, 2> points;
  View<std::uint32_t, 2> bits;  ///< Positive floats are ordered as their bits are.

  DAMASCENE_PORTABLE bool has(Index y, Index x) const {
    return within(y, points.shape(0)) && within(x, points.shape(1)) && points(y, x).strength > 0;
  }
  DAMASCENE_PORTABLE float pixel_of(const RidgePoint& point, int axis) const {
    const float at =
        axis == 0 ? point.y + point.shift * point.across_y : point.x + point.shift * point.across_x;
    return at * static_cast<float>(bits.shape(axis)) / static_cast<float>(points.shape(axis)) - 1;
  }

  DAMASCENE_PORTABLE void draw(const RidgePoint& from, const RidgePoint& to) const {
    const float y = rintf(pixel_of(from, 0)), x = rintf(pixel_of(from, 1));
    const float dy = rintf(pixel_of(to, 0)) - y, dx = rintf(pixel_of(to, 1)) - x;
    const auto steps = static_cast<int>(max(max(fabsf(dy), fabsf(dx)), 1.0F));
    for (int step = 0; step <= steps; ++step) {
      const float fraction = static_cast<float>(step) / static_cast<float>(steps);
      const Index row = llrintf(y + fraction * dy), column = llrintf(x + fraction * dx);
      const float strength = from.strength + fraction * (to.strength - from.strength);
      if (within(row, bits.shape(0)) && within(column, bits.shape(1)))
        atomic::raise(bits(row, column), sort_key(strength) & 0x7fffffffU);
    }
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    if (!has(y, x)) return;
    if (has(y, x + 1)) draw(points(y, x), points(y, x + 1));
    if (has(y + 1, x)) draw(points(y, x), points(y + 1, x));
    for (Index side = -1; side <= 1; side += 2) {
      if (has(y + 1, x + side) && !has(y + 1, x) && !has(y, x + side))
        draw(points(y, x), points(y + 1, x + side));
    }
  }
};

/// Gives each cell its logit, and the way from there to the place whose logit moves there.
struct FindWarp {
  static constexpr KernelName name{"contours", "find_warp"};
  static constexpr Index planes = 3;
  Ridges ridges;
  View<const RidgePoint, 2> points;
  View<float, 3> warp;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    float sum_y = 0, sum_x = 0, weights = 0.01F;
    const Rect near = with_halo({y, x, 1, 1}, 3, points.shape());
    for (Index row = near.y; row < near.y + near.height; ++row) {
      for (Index column = near.x; column < near.x + near.width; ++column) {
        const RidgePoint point = points(row, column);
        if (point.strength == 0) continue;
        const float shift_y = point.shift * point.across_y, shift_x = point.shift * point.across_x;
        const float dy = point.y + shift_y - static_cast<float>(y + 1),
                    dx = point.x + shift_x - static_cast<float>(x + 1);
        const float weight = point.strength * expf(-(dy * dy + dx * dx));
        sum_y -= weight * shift_y;
        sum_x -= weight * shift_x;
        weights += weight;
      }
    }
    warp(0, y, x) = sum_y / weights;
    warp(1, y, x) = sum_x / weights;
    // Sharpening makes up for the spline's blur, so that ridges keep their height.
    warp(2, y, x) =
        1.5F * ridges.height(y, x) - (ridges.height(y - 1, x) + ridges.height(y + 1, x) +
                                      ridges.height(y, x - 1) + ridges.height(y, x + 1)) /
                                         8;
  }
};

/// Writes the soft map or, given the reduced `oriented` planes, each orientation's share of it.
struct WarpRidges {
  static constexpr KernelName name{"contours", "warp_ridges"};
  View<const float, 3> warp;
  Calibration calibration;
  Sampling to_cells;
  View<const float, 3> oriented;
  View<float, 3> result;

  /// A quadratic B-spline has smooth ridges, which peak where a parabola through the logits does.
  DAMASCENE_PORTABLE float logit_at(float y, float x) const {
    const float middle_y = floorf(y + 0.5F), middle_x = floorf(x + 0.5F);
    const auto weight = [](float offset, int tap) {
      const float towards = 0.5F + static_cast<float>(tap) * offset;
      return tap == 0 ? 0.75F - offset * offset : towards * towards / 2;
    };
    const auto index = [&](float middle, int tap, int axis) {
      return min(max(static_cast<Index>(middle) + tap, 0), warp.shape(axis) - 1);
    };
    float sum = 0;
    DAMASCENE_UNROLL
    for (int i = 0; i < 9; ++i) {
      const int down = i / 3 - 1, right = i % 3 - 1;
      sum += weight(y - middle_y, down) * weight(x - middle_x, right) *
             warp(2, index(middle_y, down, 1), index(middle_x, right, 2));
    }
    return sum;
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const Sampling::Axis rows = to_cells.rows, columns = to_cells.columns;
    const float from_y =
        static_cast<float>(y) * rows.step + rows.start + to_cells.read(warp[0], y, x);
    const float from_x =
        static_cast<float>(x) * columns.step + columns.start + to_cells.read(warp[1], y, x);
    const float probability = calibration.probability(logit_at(from_y, from_x));
    if (oriented.data() == nullptr) {
      result(0, y, x) = probability;
      return;
    }
    float fractions[orientations] = {}, most = 1e-9F;
    for (int o = 0; o < orientations && probability > 0; ++o) {
      fractions[o] = Sampling{{0, from_y}, {0, from_x}}.read(oriented[o], 0, 0) + 1e-9F;
      most = max(most, fractions[o]);
    }
    for (int o = 0; o < orientations; ++o) result(o, y, x) = probability * (fractions[o] / most);
  }
};

}  // namespace damascene::detail
