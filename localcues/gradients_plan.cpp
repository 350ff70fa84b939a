#include "gradients_plan.hpp"

namespace damascene::detail {
namespace {

/// Returns the layout whose tile height keeps the most warps on a multiprocessor.
GradientLayout smoothed_layout(int words, int halo, const DeviceLimits& limits) {
  constexpr std::size_t driver_bytes_per_block = 1024;
  constexpr std::size_t warps_that_registers_allow = 16;
  GradientLayout best{true, halo, 1, words};
  std::size_t max_warps = 0;
  for (int rows = 1; rows <= GradientLayout::max_smoothed_rows; ++rows) {
    const GradientLayout layout{true, halo, rows, words};
    if (layout.bytes() > limits.shared_per_block) break;
    const std::size_t blocks =
        min(limits.shared_per_multiprocessor / (layout.bytes() + driver_bytes_per_block),
            warps_that_registers_allow / rows);
    if (blocks * rows > max_warps) {
      max_warps = blocks * rows;
      best = layout;
    }
  }
  return best;
}

}  // namespace

GradientPlan plan_gradients(const Shape<2>& size, int bins, int halo, bool smoothed,
                            const DeviceLimits& limits) {
  const int words = divide_up(bins, bins_per_word);
  GradientPlan plan{{false, halo, 4, words}, {}, bins};
  if (smoothed) {
    plan.layout = smoothed_layout(words, halo, limits);
  } else {
    for (int launches = 2; plan.layout.bytes() > limits.shared_per_block && launches <= words;
         ++launches) {
      plan.bins_per_launch = divide_up(words, launches) * bins_per_word;
      // One more word takes the labels that belong to other launches.
      plan.layout.words = divide_up(words, launches) + 1;
    }
  }
  plan.launch = {{"gradients", smoothed ? "smoothed_gradients" : "plain_gradients"},
                 {divide_up(size[1], warp_size) * divide_up(size[0], plan.layout.rows), 1, 1},
                 {warp_size, smoothed ? plan.layout.rows : GradientLayout::plain_warps},
                 plan.layout.bytes()};
  require_fit(plan.launch, limits);
  return plan;
}

}  // namespace damascene::detail
