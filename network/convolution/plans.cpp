#include "plans.hpp"

#include <algorithm>
#include <limits>

namespace damascene::detail {
namespace {

LayerPlan plan_with(const LayerShape& shape, const LayerLayout& layout) {
  const Index tiles =
      divide_up(shape.size[0], layout.rows()) * divide_up(shape.size[1], LayerLayout::columns);
  return {layout,
          {{"network", "convolution"},
           {tiles * (shape.output_groups / layout.groups()), shape.images, 1},
           {warp_size, layout.row_warps * layout.group_warps},
           layout.bytes(shape.input_groups),
           /*cooperative=*/false,
           /*awaits_previous=*/true}};
}

/// Estimates the clock cycles from what the busiest multiprocessor must multiply, read and load.
/// The factors were fitted to the times of whole networks on an H100, at sizes up to 1080p. A layer
/// that is timed alone misleads, because it does not share the GPU with the start of the next.
double cycles_of(const LayerShape& shape, const LayerPlan& plan, const DeviceLimits& limits) {
  const LayerLayout& layout = plan.layout;
  const double blocks = divide_up(plan.launch.grid[0] * shape.images, limits.multiprocessors);
  const double warps = plan.launch.block[1];
  const int taps = shape.kernel * shape.kernel;
  const double products = 2.0 * taps * layout.rows_per_warp * layout.groups_per_warp;
  const double reads = shape.kernel * ((layout.rows_per_warp - 1) * shape.stride + shape.kernel) +
                       taps * layout.groups_per_warp;
  const double multiplying = 7 * products * std::max(blocks * warps / 4, 1.0);
  const double reading = 4.3 * reads * blocks * warps;
  const double loading = 0.62 * layout.stage() * blocks;
  const double waiting = 5000.0 / (layout.stages - 1);
  const double issuing_loads = 9.2 * layout.stage() / (warp_size * warps);
  // The next layer can only start early in the shared memory that this one leaves.
  const double crowding =
      880 * std::min(1.0, blocks * static_cast<double>(plan.launch.shared_bytes + 1024) /
                              static_cast<double>(limits.shared_per_multiprocessor));
  return crowding + shape.input_groups * (std::max({multiplying, reading, loading, waiting}) +
                                          0.14 * (multiplying + reading + loading) + issuing_loads);
}

}  // namespace

LayerPlan plan_layer(const LayerShape& shape, const DeviceLimits& limits) {
  LayerPlan best = plan_with(shape, {shape.kernel, shape.stride, 1, 1, 1, 1, 2});
  double min_cycles = std::numeric_limits<double>::infinity();
  for (const int rows : {1, 2, 4}) {
    for (const int groups : {1, 2}) {
      for (const int row_warps : {1, 2, 4, 8}) {
        for (int group_warps = 1; row_warps * group_warps <= LayerLayout::max_warps;
             ++group_warps) {
          if (shape.output_groups % (groups * group_warps) != 0) continue;
          for (const int stages : {2, 3, 4, 8}) {
            const LayerPlan plan = plan_with(
                shape, {shape.kernel, shape.stride, rows, groups, row_warps, group_warps, stages});
            const double cycles = cycles_of(shape, plan, limits);
            if (plan.launch.shared_bytes <= limits.shared_per_block && cycles < min_cycles) {
              best = plan;
              min_cycles = cycles;
            }
            if (stages > shape.input_groups) break;
          }
        }
      }
    }
  }
  require_fit(best.launch, limits);
  return best;
}

LaunchPlan plan_filter_gradient(const Shape<3>& input, Index input_groups, Index output_groups) {
  // The block count is the same on every GPU, because it decides how the sums are rounded.
  constexpr Index blocks = 1024;
  constexpr Index min_tiles_per_block = 2;
  const Index tiles =
      input[0] * divide_up(input[1], GradientTile::side) * divide_up(input[2], GradientTile::side);
  const Index tiles_per_block =
      max(divide_up(tiles * input_groups * output_groups, blocks), min_tiles_per_block);
  return {{"training", "filter_gradient"},
          {output_groups, input_groups, divide_up(tiles, tiles_per_block)},
          {warp_size, GradientTile::warps},
          GradientTile::bytes};
}

}  // namespace damascene::detail
