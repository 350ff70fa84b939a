#pragma once
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

struct WeighCues {
  static constexpr KernelName name{"contours", "weigh_cues"};
  static constexpr int max_cues = 32;
  View<const float, 4> cues;
  View<float, 3> sum;
  /// Only the cues with a non-zero weight are counted and listed.
  int count;
  Index offsets[max_cues];
  float weights[max_cues];

  DAMASCENE_PORTABLE void operator()(Index orientation, Index y, Index x) const {
    const float* first = &cues(0, orientation, y, x);
    float total = 0;
    for (int i = 0; i < count; ++i) total += weights[i] * first[offsets[i]];
    sum(orientation, y, x) = total;
  }
};

struct AddCue {
  static constexpr KernelName name{"contours", "add_cue"};
  View<const float, 3> cue;
  float weight;
  View<float, 3> sum;

  DAMASCENE_PORTABLE void operator()(Index orientation, Index y, Index x) const {
    sum(orientation, y, x) += weight * cue(orientation, y, x);
  }
};

struct MaxOverOrientations {
  static constexpr KernelName name{"contours", "max_over_orientations"};
  View<const float, 3> oriented;
  View<float, 2> maximum;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    float best = oriented(0, y, x);
    for (int orientation = 1; orientation < orientations; ++orientation) {
      best = max(best, oriented(orientation, y, x));
    }
    maximum(y, x) = best;
  }
};

/// mPb is a small constant on flat patches. Its rounding errors must not pass for maxima.
inline constexpr float rounding_margin = 1e-7F;

struct alignas(8) Ridge {
  float strength;
  int orientation;
};

struct FindRidges {
  static constexpr KernelName name{"contours", "find_ridges"};
  View<const float, 3> mpb;
  View<Ridge, 2> ridges;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    Ridge best{mpb(0, y, x), 0};
    for (int orientation = 1; orientation < orientations; ++orientation) {
      const float value = mpb(orientation, y, x);
      if (value > best.strength + rounding_margin) best = {value, orientation};
    }
    ridges(y, x) = {max(best.strength, 0.0F), best.orientation};
  }
};

struct SuppressNonmaxima {
  static constexpr KernelName name{"contours", "suppress_nonmaxima"};
  static constexpr int horizontal = 4;
  static constexpr float tan_of_step = 0.41421356F;

  /// A `Normal` interpolates the point across a boundary from a straight and a diagonal neighbour.
  struct Normal {
    int straight_y, straight_x, diagonal_y, diagonal_x;
    float diagonal_fraction;
  };

  View<const Ridge, 2> ridges;
  View<float, 2> thinned;
  Normal normals[orientations] = {
      {0, 1, 0, 1, 0}, {0, 1, -1, 1, tan_of_step}, {0, 1, -1, 1, 1}, {1, 0, 1, -1, tan_of_step},
      {1, 0, 1, 0, 0}, {1, 0, 1, 1, tan_of_step},  {1, 0, 1, 1, 1},  {0, 1, 1, 1, tan_of_step}};
  /// A neighbour whose orientation differs by n > 0 steps is weighted by |cos((n - 1) pi / 8)|.
  float agreement[orientations] = {1,           1,           0.92387953F, 0.70710678F,
                                   0.38268343F, 0.70710678F, 0.92387953F, 1};

  DAMASCENE_PORTABLE bool survives(const Ridge& ridge, Index y, Index x) const {
    if (y == 0 || y == ridges.shape(0) - 1) return false;
    if ((x == 0 || x == ridges.shape(1) - 1) && ridge.orientation != horizontal) return false;
    const auto rival = [&](Index dy, Index dx) {
      const Ridge other = ridges(y + dy, x + dx);
      return other.strength *
             agreement[(other.orientation - ridge.orientation) & (orientations - 1)];
    };
    const Normal& normal = normals[ridge.orientation];
    for (Index side = -1; side <= 1; side += 2) {
      const float across =
          (1 - normal.diagonal_fraction) *
              rival(side * normal.straight_y, side * normal.straight_x) +
          normal.diagonal_fraction * rival(side * normal.diagonal_y, side * normal.diagonal_x);
      if (ridge.strength <= across + rounding_margin) return false;
    }
    return true;
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const Ridge ridge = ridges(y, x);
    thinned(y, x) = survives(ridge, y, x) ? min(1.2F * ridge.strength, 1.0F) : 0.0F;
  }
};

struct KeepOnContours {
  static constexpr KernelName name{"contours", "keep_on_contours"};
  View<const float, 2> map;
  View<const float, 2> thinned_mpb;
  View<float, 2> kept;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    kept(y, x) = thinned_mpb(y, x) > 0.05F ? map(y, x) : 0.0F;
  }
};

}  // namespace damascene::detail
