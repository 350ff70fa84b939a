#pragma once
#include <cstdint>

#include <damascene/localcues.hpp>

#include "chi_squared.hpp"

namespace damascene::detail {

/// The kernels have their own instances for `colour_bins` and for this smoothing of a and b.
inline constexpr int short_smoothing_radius = 4;

struct GradientProblem {
  View<const std::uint8_t, 2> labels;
  View<float, 4> gradients;
  Rect region;
  HistogramSmoothing smoothing;
  int radius_count;
  int radii[max_radii];
  /// One over each wedge's number of pixels; 0 for a wedge without any.
  float wedge_scales[max_radii][wedges];

  DAMASCENE_PORTABLE int halo() const { return radii[radius_count - 1]; }

  /// `y` and `x` count from the region's corner.
  DAMASCENE_PORTABLE int label(Index y, Index x) const {
    const int value =
        labels(mirror(region.y + y, labels.shape(0)), mirror(region.x + x, labels.shape(1)));
    return smaller(value, smoothing.bins - 1);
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
