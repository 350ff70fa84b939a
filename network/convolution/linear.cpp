#include "linear.hpp"

namespace damascene::detail {

std::optional<LinearPlan> plan_linear(const LayerShape& shape, const DeviceLimits& limits) {
  const Index pixels = shape.size[0] * shape.size[1],
              runs = divide_up(pixels, LinearLayout::pixels);
  // The kernel counts an image's pieces in 31 bits, and a grid's later axes end at 65,535.
  if (limits.architecture != 90 || StripLayout::depth_for(shape) == 1 || shape.stride != 1 ||
      shape.residual_reads > 1 || max(runs, shape.images) > 65'535 ||
      2 * pixels * max(shape.input_groups, shape.output_groups) > INT32_MAX)
    return {};
  std::optional<LinearPlan> best;
  Index least = 0;
  for (const int outputs : LinearLayout::widths) {
    if (16 * shape.output_groups % outputs != 0 ||
        (shape.residual_reads > 0 && outputs != LinearLayout::widths[0]))
      continue;
    LinearLayout layout{outputs,
                        min(shape.input_groups / StripLayout::deep, LinearLayout::max_stages)};
    while (layout.bytes() > limits.shared_per_block) --layout.stages;
    const Index parts = 16 * shape.output_groups / outputs;
    // The time follows what the busiest multiprocessor loads.
    const Index cost =
        divide_up(parts * runs * shape.images, limits.multiprocessors) * layout.stage();
    if (best && cost >= least) continue;
    least = cost;
    best = {layout,
            {.name = {"network", "linear"},
             .grid = {parts, runs, shape.images},
             .block = {warp_size, LinearLayout::multiplying_warps + 1},
             .shared_bytes = layout.bytes(),
             .awaits_previous = true}};
  }
  return best;
}

}  // namespace damascene::detail
