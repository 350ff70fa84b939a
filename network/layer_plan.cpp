#include "layer_plan.hpp"

#include <algorithm>
#include <vector>

namespace damascene::detail {
namespace {

LayerPlan plan_with(const LayerShape& shape, const LayerLayout& layout) {
  const Index tiles =
      divide_up(shape.size[0], layout.rows()) * divide_up(shape.size[1], LayerLayout::columns);
  return {layout,
          {{"network", "layer"},
           {tiles * (shape.output_groups / layout.groups()), 1, 1},
           {warp_size, layout.row_warps * layout.group_warps},
           layout.bytes(shape.input_groups),
           false,
           true}};
}

/// Estimates the clock cycles from what the busiest multiprocessor must multiply, read and load.
/// The factors were fitted to the times of whole networks on an H100, at sizes up to 1080p. A layer
/// that is timed alone misleads, because it does not share the GPU with the start of the next.
double cycles_of(const LayerShape& shape, const LayerPlan& plan, const DeviceLimits& limits) {
  const LayerLayout& layout = plan.layout;
  const double blocks = divide_up(plan.launch.grid[0], limits.multiprocessors);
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

/// Returns all ways to launch the layer that fit the GPU.
std::vector<LayerPlan> layer_plans(const LayerShape& shape, const DeviceLimits& limits) {
  std::vector<LayerPlan> plans;
  for (const int rows : {1, 2, 4}) {
    for (const int groups : {1, 2}) {
      for (const int row_warps : {1, 2, 4, 8}) {
        for (int group_warps = 1; row_warps * group_warps <= LayerLayout::max_warps;
             ++group_warps) {
          if (shape.output_groups % (groups * group_warps) != 0) continue;
          for (const int stages : {2, 3, 4, 8}) {
            const LayerLayout layout{shape.kernel, shape.stride, rows,  groups,
                                     row_warps,    group_warps,  stages};
            if (layout.bytes(shape.input_groups) <= limits.shared_per_block)
              plans.push_back(plan_with(shape, layout));
            if (stages > shape.input_groups) break;
          }
        }
      }
    }
  }
  return plans;
}

}  // namespace

LayerPlan plan_layer(const LayerShape& shape, const DeviceLimits& limits) {
  const std::vector<LayerPlan> plans = layer_plans(shape, limits);
  const LayerPlan plan = plans.empty()
                             ? plan_with(shape, {shape.kernel, shape.stride, 1, 1, 1, 1, 2})
                             : std::ranges::min(plans, {}, [&](const LayerPlan& one) {
                                 return cycles_of(shape, one, limits);
                               });
  require_fit(plan.launch, limits);
  return plan;
}

}  // namespace damascene::detail
