#include "lloyd_plan.hpp"

namespace damascene::detail {

LaunchPlan LloydStepPlan::make(Index points, const DeviceLimits& limits) {
  const Index blocks = divide_up(points, threads / warp_size * points_per_warp);
  return {{"kmeans", "lloyd_step"},
          {min(blocks, Index{blocks_per_multiprocessor} * limits.multiprocessors), 1, 1},
          {threads, 1}};
}

std::optional<ResidentPlan> plan_resident_rounds(Index points, Index dimensions, Index clusters,
                                                 Index max_blocks, const DeviceLimits& limits) {
  // Every block reads all sums in each iteration, so a small problem takes few blocks.
  constexpr Index min_slots = 32;
  const Index blocks = min(divide_up(points, min_slots), max_blocks);
  const Index slots = round_up(divide_up(points, blocks), ResidentLayout::tile);
  const auto room = static_cast<Index>(limits.shared_per_block);
  if (!limits.cooperative_launches || (slots + clusters) * dimensions > room) return {};
  const ResidentLayout layout{static_cast<int>(dimensions), static_cast<int>(clusters),
                              static_cast<int>(slots)};
  if (layout.bytes() > limits.shared_per_block) return {};
  return ResidentPlan{layout,
                      {.name = {"kmeans", "resident_rounds"},
                       .grid = {blocks, 1, 1},
                       .block = {ResidentLayout::threads, 1},
                       .shared_bytes = layout.bytes(),
                       .cooperative = true}};
}

}  // namespace damascene::detail
