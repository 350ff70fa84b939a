#include "gradients.hpp"

#include <damascene/localcues.hpp>

#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "core/kernel_math.hpp"
#include "core/staging.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr const char* gradients_stage = "gradients";

HistogramSmoothing make_smoothing(int bins, float sigma) {
  HistogramSmoothing smoothing{.bins = bins, .radius = static_cast<int>(std::ceil(3 * sigma))};
  if (smoothing.radius == 0) return smoothing;
  for (int step = 0; step <= smoothing.radius; ++step) {
    smoothing.taps[step] = static_cast<float>(gaussian(step * step, sigma));
  }
  for (int bin = 0; bin < bins; ++bin) {
    double kept = 0;
    for (int step = -smoothing.radius; step <= smoothing.radius; ++step) {
      if (within(bin + step, bins)) kept += smoothing.taps[std::abs(step)];
    }
    smoothing.kept_mass[bin] = static_cast<float>(kept);
  }
  return smoothing;
}

struct WedgeScales {
  WedgeScales(Context& /*context*/, int radius) {
    const auto offsets = ring_offsets(-1, radius);
    for (int wedge = 0; wedge < wedges; ++wedge) {
      scales[wedge] = reciprocal_or_zero(static_cast<float>(offsets[wedge].size()));
    }
  }
  float scales[wedges];
};

void check_options(const GradientOptions& options) {
  require_range(gradients_stage, "smoothing", options.smoothing, 0, 2.66F);
  require_range(gradients_stage, options.smoothing > 0 ? "bins, with smoothing," : "bins",
                options.bins, 1, options.smoothing > 0 ? max_smoothed_bins : 256);
  require_range(gradients_stage, "the number of radii", static_cast<double>(options.radii.size()),
                1, max_radii);
  int previous = 0;
  for (const int radius : options.radii) {
    require_range(gradients_stage, "a radius", radius, 1, max_radius);
    require(radius > std::exchange(previous, radius), gradients_stage, "the radii must ascend");
  }
}

}  // namespace
}  // namespace detail

void half_disc_gradients(Context& context, View<const std::uint8_t, 2> labels,
                         View<float, 4> gradients, const GradientOptions& options,
                         const std::optional<Rect>& region) {
  using namespace detail;
  const Staging staging(context, labels, gradients);
  check_options(options);
  require_view(context, gradients_stage, "labels", labels);
  GradientProblem problem{
      labels, gradients, checked_region(gradients_stage, region, labels.shape()),
      make_smoothing(options.bins, options.smoothing), static_cast<int>(options.radii.size())};
  require_view(context, gradients_stage, "gradients", gradients,
               {problem.radius_count, orientations, problem.region.height, problem.region.width});
  for (int i = 0; i < problem.radius_count; ++i) {
    problem.radii[i] = options.radii[i];
    std::copy_n(resource<WedgeScales>(context, options.radii[i]).scales, wedges,
                problem.wedge_scales[i]);
  }
  DAMASCENE_DISPATCH(compute_gradients, context, problem);
}

}  // namespace damascene
