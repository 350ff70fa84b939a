#pragma once
#include "core/launch_plan.hpp"
#include "core/sampling.hpp"
#include "spectral/global_cue.hpp"

namespace damascene::detail {

struct ClearUnless {
  static constexpr KernelName name{"spb", "clear_unless"};
  const std::uint64_t* condition;
  View<float, 3> planes;

  DAMASCENE_PORTABLE void operator()(Index plane, Index y, Index x) const {
    if (*condition == 0) planes(plane, y, x) = 0;
  }
};

struct AnyContour {
  static constexpr KernelName name{"contours", "any_contour"};
  View<const float, 2> thinned_mpb;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index /*plane*/, Index y, Index x) const {
    return thinned_mpb(y, x) > 0 ? 1 : 0;
  }
};

/// Max-pools the contours. A contour separates its pixel from the next one,
/// so a cell pools those around its far side.
struct PoolContours {
  static constexpr KernelName name{"affinities", "pool_contours"};
  View<const float, 2> thinned_mpb;
  Index factor;
  View<float, 2> pooled;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const auto start = [&](Index cell, int axis) {
      return cell == 0 ? 0 : min(cell * factor + factor / 2, thinned_mpb.shape(axis));
    };
    float strongest = 0;
    for (Index row = start(y, 0); row < start(y + 1, 0); ++row) {
      for (Index column = start(x, 1); column < start(x + 1, 1); ++column)
        strongest = max(strongest, thinned_mpb(row, column));
    }
    pooled(y, x) = strongest;
  }
};

/// An enlarged ridge of sPb is broad, and would pull the watershed off its contour. `ContourGate`
/// gives a factor that narrows it to the contours that were pooled, and leaves a part of it to
/// close their gaps. The constants were tuned on BSDS train.
struct ContourGate {
  static constexpr float kept_everywhere = 0.25F;
  static constexpr float faint_contour = 0.05F;
  View<const float, 2> thinned_mpb;
  View<const float, 2> pooled;  ///< This view is empty at full scale.

  DAMASCENE_PORTABLE float at(const Sampling& sampling, Index y, Index x) const {
    if (pooled.empty()) return 1;
    // At full scale, sPb peaks half a pixel past a contour.
    const auto nearness = [](Index steps_past) {
      return steps_past == 0 || steps_past == 1 ? 1.0F : 0.5F;
    };
    float near = 0;
    for (Index row = max(y - 2, 0); row <= min(y + 1, thinned_mpb.shape(0) - 1); ++row) {
      for (Index column = max(x - 2, 0); column <= min(x + 1, thinned_mpb.shape(1) - 1); ++column)
        near = max(near, nearness(y - row) * nearness(x - column) * thinned_mpb(row, column));
    }
    const Index cell_y = Sampling::place_of(y, sampling.rows, pooled.shape(0)).before;
    const Index cell_x = Sampling::place_of(x, sampling.columns, pooled.shape(1)).before;
    float strongest = faint_contour;
    for (Index row = max(cell_y - 1, 0); row <= min(cell_y + 1, pooled.shape(0) - 1); ++row) {
      for (Index column = max(cell_x - 1, 0); column <= min(cell_x + 1, pooled.shape(1) - 1);
           ++column)
        strongest = max(strongest, pooled(row, column));
    }
    return kept_everywhere + (1 - kept_everywhere) * min(near / strongest, 1.0F);
  }
};

struct BlendSpb {
  static constexpr KernelName name{"spb", "blend_spb"};
  View<const float, 3> spb;
  Sampling sampling;
  Fade rows;
  Fade columns;
  ContourGate focus;
  float weight;
  View<float, 3> sum;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const float fraction = weight * rows.at(y) * columns.at(x) * focus.at(sampling, y, x);
    DAMASCENE_UNROLL
    for (int o = 0; o < orientations; ++o) sum(o, y, x) += fraction * sampling.read(spb[o], y, x);
  }
};

}  // namespace damascene::detail
