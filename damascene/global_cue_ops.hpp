#pragma once
#include "core/launch_plan.hpp"
#include "damascene/sampling.hpp"

namespace damascene::detail {

struct AnyContour {
  static constexpr KernelName name{"contours", "any_contour"};
  View<const float, 2> thinned_mpb;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index /*plane*/, Index y, Index x) const {
    return thinned_mpb(y, x) > 0 ? 1 : 0;
  }
};

/// A contour parts its pixel from the next one, so a cell takes those around its far side.
struct PoolContours {
  static constexpr KernelName name{"affinities", "pool_contours"};
  View<const float, 2> thinned_mpb;
  Index factor;
  View<float, 2> pooled;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const auto start = [&](Index cell, int axis) {
      return cell == 0 ? 0 : smaller(cell * factor + factor / 2, thinned_mpb.shape(axis));
    };
    float strongest = 0;
    for (Index row = start(y, 0); row < start(y + 1, 0); ++row) {
      for (Index column = start(x, 1); column < start(x + 1, 1); ++column)
        strongest = larger(strongest, thinned_mpb(row, column));
    }
    pooled(y, x) = strongest;
  }
};

/// A window's share along one axis. It rises where the window before it falls, so shares sum to 1.
struct Fade {
  float rises_from = -INFINITY;
  float falls_from = INFINITY;
  float length = 1;

  DAMASCENE_PORTABLE float at(Index pixel) const {
    const auto place = static_cast<float>(pixel) + 0.5F;
    return clamp_to_unit((place - rises_from) / length) -
           clamp_to_unit((place - falls_from) / length);
  }
};

struct BlendSpb {
  static constexpr KernelName name{"spb", "blend_spb"};
  View<const float, 3> spb;
  Sampling sampling;
  Fade rows;
  Fade columns;
  float weight;
  View<float, 3> sum;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const float share = weight * rows.at(y) * columns.at(x);
    DAMASCENE_UNROLL
    for (int o = 0; o < orientations; ++o) sum(o, y, x) += share * sampling.read(spb[o], y, x);
  }
};

}  // namespace damascene::detail
