#include "gradients_plan.hpp"

namespace damascene::detail {

GradientPlan plan_gradients(const Shape<2>& size, int bins, int halo, bool smoothed,
                            const DeviceLimits& limits) {
  GradientPlan plan{{smoothed, halo, GradientLayout::plain_warps, bins}, {}, bins};
  GradientLayout& layout = plan.layout;
  const auto fits = [&] {
    return layout.bins <= GradientLayout::max_bins && layout.bytes() <= limits.shared_per_block;
  };
  if (smoothed) {
    layout.bins = GradientLayout::window_for(bins);
    for (layout.warps = GradientLayout::patches; layout.warps > 1 && !fits();) layout.warps /= 2;
  } else {
    for (int launches = 2; !fits() && launches <= bins; ++launches) {
      plan.bins_per_launch = divide_up(bins, launches);
      // One more bin takes the labels that belong to other launches.
      layout.bins = plan.bins_per_launch + 1;
    }
  }
  const Index tiles = divide_up(size[1], GradientLayout::tile_width) *
                      divide_up(size[0], GradientLayout::tile_height);
  plan.launch = {{"gradients", smoothed ? "smoothed_gradients" : "plain_gradients"},
                 {tiles, 1, 1},
                 {warp_size, layout.warps},
                 layout.bytes()};
  require_fit(plan.launch, limits);
  return plan;
}

}  // namespace damascene::detail
