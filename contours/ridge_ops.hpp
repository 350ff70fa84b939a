// These operations make maps from a network's logits, in which boundaries are smooth ridges.
#pragma once
#include "contours/fields.hpp"
#include "contours/steps.hpp"
#include "core/launch_plan.hpp"
#include "core/rect.hpp"

namespace damascene::detail {

/// Low logits are raised, or else the drop to a flat area would outweigh the ridges beside it.
DAMASCENE_PORTABLE float height_of(float logit) {
  constexpr float ground = -8;
  return max(logit, ground);
}

/// A `RidgeDirection` is a unit vector at twice the ridge's angle.
/// That angle is 0 for a vertical ridge, and grows as the orientations do.
struct RidgeDirection {
  float cos, sin;
  float laplacian;  ///< This is negative on a ridge, and positive in a valley.

  /// Returns the unit vector (dy, dx) across the ridge.
  DAMASCENE_PORTABLE std::array<float, 2> across() const {
    return {copysignf(sqrtf(clamp_to_unit((1 - cos) / 2)), -sin),
            sqrtf(clamp_to_unit((1 + cos) / 2))};
  }
};

// Below, `logit(dy, dx)` reads up to `ridge_reach` pixels around one, and repeats the border.
inline constexpr int ridge_reach = 2;

template <class Around>
DAMASCENE_PORTABLE RidgeDirection direction_of(const Around& logit) {
  constexpr float mean[] = {1, 4, 6, 4, 1};
  constexpr float slope[] = {-1, -2, 0, 2, 1};
  constexpr float bend[] = {1, 0, -2, 0, 1};
  RidgeDirection sum{};
  DAMASCENE_UNROLL
  for (int i = 0; i < 25; ++i) {
    const int row = i / 5, column = i % 5;
    const float value = height_of(logit(row - ridge_reach, column - ridge_reach));
    sum.cos += (bend[row] * mean[column] - mean[row] * bend[column]) * value;
    sum.laplacian += (bend[row] * mean[column] + mean[row] * bend[column]) * value;
    sum.sin += 2 * slope[row] * slope[column] * value;
  }
  const float length = sqrtf(sum.cos * sum.cos + sum.sin * sum.sin);
  return length > 0 ? RidgeDirection{sum.cos / length, sum.sin / length, sum.laplacian}
                    : RidgeDirection{1, 0, sum.laplacian};
}

/// Returns the interpolated height one pixel away, along the unit vector (dy, dx).
template <class Around>
DAMASCENE_PORTABLE float beside(const Around& logit, float dy, float dx) {
  const auto in_row = [&](int row) {
    return (1 - fabsf(dx)) * height_of(logit(row, 0)) +
           fabsf(dx) * height_of(logit(row, dx > 0 ? 1 : -1));
  };
  return (1 - fabsf(dy)) * in_row(0) + fabsf(dy) * in_row(dy > 0 ? 1 : -1);
}

struct Ridges {
  View<const float, 2> logits;
  Calibration calibration;

  DAMASCENE_PORTABLE float probability(Index y, Index x) const {
    return calibration.probability(logits(y, x));
  }
  DAMASCENE_PORTABLE auto around(Index y, Index x) const {
    return [this, y, x](int dy, int dx) {
      return logits(min(max(y + dy, 0), logits.shape(0) - 1),
                    min(max(x + dx, 0), logits.shape(1) - 1));
    };
  }
  DAMASCENE_PORTABLE float height(Index y, Index x) const { return height_of(around(y, x)(0, 0)); }
  DAMASCENE_PORTABLE RidgeDirection direction(Index y, Index x) const {
    return direction_of(around(y, x));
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
  static constexpr float rounding_margin = 1e-3F;
  /// This tolerance keeps broad, faint ridges whole. It was tuned on BSDS train.
  static constexpr float slack = 0.02F;
  View<const float, 3> logits;
  Calibration calibration;
  float scale;
  RidgeRule kept;
  View<float, 3> maps;

  /// The border of a flat area has ridges of its own, which are no boundaries.
  template <class Around>
  static DAMASCENE_PORTABLE bool is_near_flat(const Around& logit) {
    float lowest = 0;
    DAMASCENE_UNROLL
    for (int i = 0; i < 25; ++i)
      lowest = min(lowest, logit(i / 5 - ridge_reach, i % 5 - ridge_reach));
    return lowest <= RidgeField::flat_logit / 2;
  }

  /// Where a flank stops being concave, the Hessian's direction turns by a right angle. What then
  /// passes for a ridge climbs far more steeply than it is curved.
  template <class Around>
  static DAMASCENE_PORTABLE bool is_on_flank(const Around& logit, float dy, float dx,
                                             float curvature) {
    constexpr float slope = 0.25F, slope_per_curvature = 8, steepest = 2;
    return fabsf(beside(logit, dx, -dy) - beside(logit, -dx, dy)) / 2 >
           min(slope + slope_per_curvature * max(curvature, 0.0F), steepest);
  }

  template <class Around>
  DAMASCENE_PORTABLE bool is_ridge(const Around& logit, Index y, Index x) const {
    const RidgeDirection direction = direction_of(logit);
    if (kept != RidgeRule::any && direction.laplacian >= 0) return false;
    const auto [dy, dx] = direction.across();
    // A slope that rises to the image's border has no ridge.
    if (direction.cos > 0 ? x == 0 || x == maps.shape(2) - 1 : y == 0 || y == maps.shape(1) - 1)
      return false;
    const float own = height_of(logit(0, 0));
    const float before = beside(logit, -dy, -dx), after = beside(logit, dy, dx);
    return own + slack >= max(before, after) && own > min(before, after) + rounding_margin &&
           (kept != RidgeRule::crest || !is_on_flank(logit, dy, dx, 2 * own - before - after)) &&
           !is_near_flat(logit);
  }

  template <class Around>
  DAMASCENE_PORTABLE void keep(const Around& logit, Index image, Index y, Index x) const {
    const float probability = calibration.probability(logit(0, 0));
    maps(image, y, x) =
        probability > 0 && is_ridge(logit, y, x) ? min(scale * probability, 1.0F) : 0.0F;
  }

  DAMASCENE_INLINED void operator()(Index image, Index y, Index x) const {
    keep(Ridges{logits[image]}.around(y, x), image, y, x);
  }
};

namespace cpu {
void keep_ridges(Context& context, const KeepRidges& op);
}
namespace cuda {
void keep_ridges(Context& context, const KeepRidges& op);
}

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
    const RidgeDirection own = probability > 0 ? ridges.direction(y, x) : RidgeDirection{};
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
  View<const Sample, 3> colours;
  View<float, 2> logits;
  Index top = 0, left = 0;  ///< The logits begin at this pixel of the colours.

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    if (is_flat(colours, top + y, left + x)) logits(y, x) = RidgeField::flat_logit;
  }
};

}  // namespace damascene::detail
