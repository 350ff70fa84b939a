#pragma once
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

/// Clears contours in areas of one flat colour. The widest discs, by mirroring at the border or
/// ringing in the fit, leave faint ridges far from any edge, which would show in a drawing.
struct DropFlatContours {
  static constexpr KernelName name{"contours", "drop_flat_contours"};
  static constexpr Index radius = 3;
  View<const float, 3> image;
  View<float, 2> thinned_mpb;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    if (thinned_mpb(y, x) == 0) return;
    for (Index row = max(y - radius, 0); row <= min(y + radius, image.shape(0) - 1); ++row) {
      for (Index column = max(x - radius, 0); column <= min(x + radius, image.shape(1) - 1);
           ++column) {
        for (Index channel = 0; channel < image.shape(2); ++channel) {
          if (image(row, column, channel) != image(y, x, channel)) return;
        }
      }
    }
    thinned_mpb(y, x) = 0;
  }
};

struct ClampMap {
  static constexpr KernelName name{"contours", "clamp_map"};
  View<const float, 2> raw;
  View<float, 2> clamped;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    clamped(y, x) = clamp_to_unit(raw(y, x));
  }
};

/// Makes gPb from another detector's edges and their sPb. The constants were tuned on BSDS train.
struct CombineEdgesAndSpb {
  static constexpr KernelName name{"contours", "combine_edges_and_spb"};
  static constexpr float edge_weight = 0.3F;
  /// The eigenvectors also vary within regions, so weaker sPb is ignored or it would split them.
  static constexpr float spb_floor = 4;
  /// sPb's term is capped, because saturated edges all but cut the graph and make sPb unbounded.
  static constexpr float spb_ceiling = 0.3F;
  static constexpr float spb_half_way = 8;
  View<const float, 3> spb;
  View<float, 3> oriented;

  DAMASCENE_PORTABLE void operator()(Index orientation, Index y, Index x) const {
    const float excess = max(spb(orientation, y, x) - spb_floor, 0.0F);
    oriented(orientation, y, x) =
        edge_weight * oriented(orientation, y, x) + spb_ceiling * excess / (excess + spb_half_way);
  }
};

/// Moves each value from its pixel's bottom right corner to the top left corner of the next one.
struct ShiftDownAndRight {
  static constexpr KernelName name{"contours", "shift_down_and_right"};
  View<const float, 3> source;
  View<float, 3> shifted;

  DAMASCENE_PORTABLE void operator()(Index orientation, Index y, Index x) const {
    shifted(orientation, y, x) = source(orientation, max(y - 1, 0), max(x - 1, 0));
  }
};

}  // namespace damascene::detail
