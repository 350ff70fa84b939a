#include "lloyd_plan.hpp"

namespace damascene::detail {

LaunchPlan LloydStepPlan::make(Index points, const DeviceLimits& limits) {
  const Index blocks = divide_up(points, threads / warp_size * points_per_warp);
  return {{"kmeans", "lloyd_step"},
          {smaller(blocks, Index{blocks_per_multiprocessor} * limits.multiprocessors), 1, 1},
          {threads, 1}};
}

std::optional<ResidentPlan> plan_resident_round(Index points, Index dimensions, Index clusters,
                                                const DeviceLimits& limits) {
  // Every block reads all sums in each iteration, so a small problem takes few blocks.
  constexpr Index least_groups = 8;
  const Index all_groups = divide_up(points, points_per_warp);
  const Index blocks = smaller(divide_up(all_groups, least_groups), limits.multiprocessors);
  const Index groups = divide_up(all_groups, blocks);
  const auto room = static_cast<Index>(limits.shared_per_block);
  if (!limits.cooperative_launches || (groups + clusters) * dimensions > room) return {};
  const ResidentLayout layout{static_cast<int>(dimensions), static_cast<int>(clusters),
                              static_cast<int>(groups)};
  if (layout.bytes() > limits.shared_per_block) return {};
  return ResidentPlan{layout,
                      {.name = {"kmeans", "resident_round"},
                       .grid = {blocks, 1, 1},
                       .block = {ResidentLayout::threads, 1},
                       .shared_bytes = layout.bytes(),
                       .cooperative = true}};
}

}  // namespace damascene::detail
