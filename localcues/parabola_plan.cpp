#include "parabola_plan.hpp"

#include <fmt/format.h>

#include <damascene/error.hpp>

namespace damascene::detail {

LaunchPlan plan_summed_fit(const Shape<2>& region, const ParabolaLayout& layout,
                           const DeviceLimits& limits) {
  constexpr int side = ParabolaLayout::side;
  const LaunchPlan plan{{"parabola", "fit_parabola"},
                        {divide_up(region[1], side), divide_up(region[0], side), orientations},
                        {side, ParabolaLayout::warps},
                        layout.bytes()};
  require_fit(plan, limits);
  return plan;
}

LaunchPlan plan_parabola(const Shape<2>& plane, const Shape<2>& region, int radius,
                         const DeviceLimits& limits) {
  const LaunchPlan plan = plan_summed_fit(region, {radius}, limits);
  if (max(plane[0], plane[1]) > limits.layered_texture_side) {
    throw DeviceLimit(fmt::format(
        "{} needs a texture of {}x{}, and the GPU allows sides up to {}. Fit the planes in parts.",
        describe(plan, limits), plane[0], plane[1], limits.layered_texture_side));
  }
  return plan;
}

}  // namespace damascene::detail
