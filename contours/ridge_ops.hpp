// These operations make maps from a network's logits, in which boundaries are smooth ridges.
#pragma once
#include "contours/fields.hpp"
#include "contours/steps.hpp"
#include "core/launch_plan.hpp"
#include "core/rect.hpp"

namespace damascene::detail {

struct Ridges {
  /// Lower logits are raised to this value, or else the drop to a flat area would
  /// outweigh the ridges beside it.
  static constexpr float ground = -8;
  View<const float, 2> logits;
  Calibration calibration;

  DAMASCENE_PORTABLE float probability(Index y, Index x) const {
    return calibration.probability(logits(y, x));
  }
  DAMASCENE_PORTABLE float height(Index y, Index x) const {
    return max(logits(min(max(y, 0), logits.shape(0) - 1), min(max(x, 0), logits.shape(1) - 1)),
               ground);
  }

  /// A `Direction` is a unit vector at twice the ridge's angle.
  /// That angle is 0 for a vertical ridge, and grows as the orientations do.
  struct Direction {
    float cos, sin;
    float laplacian;  ///< This is negative on a ridge, and positive in a valley.

    /// Returns the unit vector (dy, dx) across the ridge.
    DAMASCENE_PORTABLE std::array<float, 2> across() const {
      return {copysignf(sqrtf(clamp_to_unit((1 - cos) / 2)), -sin),
              sqrtf(clamp_to_unit((1 + cos) / 2))};
    }
  };
  DAMASCENE_PORTABLE Direction direction(Index y, Index x) const {
    constexpr float mean[] = {1, 4, 6, 4, 1};
    constexpr float slope[] = {-1, -2, 0, 2, 1};
    constexpr float bend[] = {1, 0, -2, 0, 1};
    Direction sum{};
    DAMASCENE_UNROLL
    for (int i = 0; i < 25; ++i) {
      const int row = i / 5, column = i % 5;
      const float value = height(y + row - 2, x + column - 2);
      sum.cos += (bend[row] * mean[column] - mean[row] * bend[column]) * value;
      sum.laplacian += (bend[row] * mean[column] + mean[row] * bend[column]) * value;
      sum.sin += 2 * slope[row] * slope[column] * value;
    }
    const float length = sqrtf(sum.cos * sum.cos + sum.sin * sum.sin);
    return length > 0 ? Direction{sum.cos / length, sum.sin / length, sum.laplacian}
                      : Direction{1, 0, sum.laplacian};
  }
};

struct Probabilities {
  static constexpr KernelName name{"contours", "probabilities"};
  Ridges ridges;
  View<float, 2> map;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    map(y, x) = ridges.probability(y, x);
  }
};

/// Keeps the pixels whose logits are no lower than those one pixel away across the ridge.
struct KeepRidges {
  static constexpr KernelName name{"contours", "keep_ridges"};
  static constexpr float rounding_margin = 1e-3F;
  /// This tolerance keeps broad, faint ridges whole. It was tuned on BSDS train.
  static constexpr float slack = 0.02F;
  Ridges ridges;
  float scale;
  RidgeRule kept;
  View<float, 2> map;

  /// Returns the interpolated logit one pixel away, along the unit vector (dy, dx).
  DAMASCENE_PORTABLE float beside(Index y, Index x, float dy, float dx) const {
    const auto in_row = [&](Index row) {
      return (1 - fabsf(dx)) * ridges.height(row, x) +
             fabsf(dx) * ridges.height(row, dx > 0 ? x + 1 : x - 1);
    };
    return (1 - fabsf(dy)) * in_row(y) + fabsf(dy) * in_row(dy > 0 ? y + 1 : y - 1);
  }

  /// The border of a flat area has ridges of its own, which are no boundaries.
  DAMASCENE_PORTABLE bool is_near_flat(Index y, Index x) const {
    const Rect near = with_halo({y, x, 1, 1}, 2, map.shape());
    for (Index row = near.y; row < near.y + near.height; ++row) {
      for (Index column = near.x; column < near.x + near.width; ++column) {
        if (ridges.logits(row, column) <= RidgeField::flat_logit / 2) return true;
      }
    }
    return false;
  }

  DAMASCENE_PORTABLE bool is_ridge(Index y, Index x) const {
    const Ridges::Direction direction = ridges.direction(y, x);
    if (kept == RidgeRule::concave && direction.laplacian >= 0) return false;
    const auto [dy, dx] = direction.across();
    // A slope that rises to the image's border has no ridge.
    const int axis = direction.cos > 0 ? 1 : 0;
    if (const Index at = axis == 1 ? x : y; at == 0 || at == map.shape(axis) - 1) return false;
    const float own = ridges.height(y, x);
    const float before = beside(y, x, -dy, -dx), after = beside(y, x, dy, dx);
    return own + slack >= max(before, after) && own > min(before, after) + rounding_margin &&
           !is_near_flat(y, x);
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const float probability = ridges.probability(y, x);
    map(y, x) = probability > 0 && is_ridge(y, x) ? min(scale * probability, 1.0F) : 0.0F;
  }
};

/// Writes the probability for the orientation nearest to the ridge's own, and less for the others,
/// so that a weak boundary gains nothing from a strong one that it meets.
struct OrientRidges {
  static constexpr KernelName name{"contours", "orient_ridges"};
  /// This share was tuned on BSDS train.
  static constexpr float loss_at_right_angles = 0.9F;
  Ridges ridges;
  View<float, 3> oriented;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    constexpr float half_root = 0.70710678F;
    constexpr float cosines[orientations] = {1,  half_root,  0, -half_root,
                                             -1, -half_root, 0, half_root};
    const float probability = ridges.probability(y, x);
    const Ridges::Direction own = probability > 0 ? ridges.direction(y, x) : Ridges::Direction{};
    float alike[orientations];
    float most = 0;
    DAMASCENE_UNROLL
    for (int o = 0; o < orientations; ++o) {
      alike[o] = own.cos * cosines[o] + own.sin * cosines[(o + 6) % orientations];
      most = max(most, alike[o]);
    }
    DAMASCENE_UNROLL
    for (int o = 0; o < orientations; ++o)
      oriented(o, y, x) = probability * (1 - loss_at_right_angles / 2 * (most - alike[o]));
  }
};

/// Lowers the logits where a drawing or an overexposed sky has one colour all around. A network
/// would continue contours there.
template <class Sample>
struct ClearFlat {
  static constexpr KernelName name{"contours", "clear_flat"};
  static constexpr Index radius = flat_radius;
  View<const Sample, 3> colours;
  View<float, 2> logits;
  Index top = 0, left = 0;  ///< The logits begin at this pixel of the colours.

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index logit_y, Index logit_x) const {
    const Index y = top + logit_y, x = left + logit_x;
    for (Index row = max(y - radius + 1, 0); row <= min(y + radius, colours.shape(1) - 1); ++row) {
      for (Index column = max(x - radius + 1, 0); column <= min(x + radius, colours.shape(2) - 1);
           ++column) {
        for (Index colour = 0; colour < colours.shape(0); ++colour) {
          if (colours(colour, row, column) != colours(colour, y, x)) return;
        }
      }
    }
    logits(logit_y, logit_x) = RidgeField::flat_logit;
  }
};

struct ClearFlatInBatch {
  static constexpr KernelName name{"contours", "clear_flat_in_batch"};
  View<const float, 4> colours;
  View<float, 3> logits;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index x) const {
    ClearFlat<float>{colours[image], logits[image]}(0, y, x);
  }
};

/// Writes those of a batch's two maps that have data.
struct ReadBatchMaps {
  static constexpr KernelName name{"contours", "read_batch_maps"};
  View<const float, 3> logits;
  Calibration calibration;
  View<float, 3> soft, contours;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index x) const {
    const Ridges ridges{logits[image], calibration};
    if (soft.data() != nullptr) Probabilities{ridges, soft[image]}(0, y, x);
    if (contours.data() != nullptr)
      KeepRidges{ridges, 1, RidgeRule::concave, contours[image]}(0, y, x);
  }
};

}  // namespace damascene::detail
