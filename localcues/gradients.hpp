#pragma once
#include <cstdint>

#include <damascene/localcues.hpp>

#include "chi_squared.hpp"

namespace damascene::detail {

/// The kernels are specialised for `colour_bins` bins and for this smoothing radius of a and b.
inline constexpr int short_smoothing_radius = 4;

struct GradientProblem {
  View<const std::uint8_t, 2> labels;
  View<float, 4> gradients;
  Rect region;
  HistogramSmoothing smoothing;
  int radius_count;
  int radii[max_radii];
  /// Each scale is 1 over the wedge's number of pixels, or 0 for an empty wedge.
  float wedge_scales[max_radii][wedges];

  DAMASCENE_PORTABLE int halo() const { return radii[radius_count - 1]; }

  /// Returns the label at (y, x) from the region's corner, with mirrored borders.
  DAMASCENE_PORTABLE int label(Index y, Index x) const {
    const int value =
        labels(mirror(region.y + y, labels.shape(0)), mirror(region.x + x, labels.shape(1)));
    return min(value, smoothing.bins - 1);
  }
};

namespace cpu {
Index gradients_bytes(const Context& context, const Shape<2>& region, Index halo);
void compute_gradients(Context& context, const GradientProblem& problem);
}  // namespace cpu
namespace cuda {
void compute_gradients(Context& context, const GradientProblem& problem);
}

}  // namespace damascene::detail
