#include "core/launch_plan.hpp"

#include <bit>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <damascene/error.hpp>

namespace damascene::detail {

std::string describe(const LaunchPlan& plan, const DeviceLimits& limits) {
  return fmt::format("{}: kernel {} (grid {}, block {}, {} bytes of dynamic shared memory) on {}",
                     plan.name.stage, plan.name.kernel, fmt::join(plan.grid, "x"),
                     fmt::join(plan.block, "x"), plan.shared_bytes, limits.name);
}

void require_fit(const LaunchPlan& plan, const DeviceLimits& limits) {
  const auto require_at_most = [&](Index needed, Index limit, const char* unit) {
    if (needed <= limit) return;
    throw DeviceLimit(fmt::format(
        "{} needs {} {}, and the GPU allows {}. Use a smaller problem or the CPU back end.",
        describe(plan, limits), needed, unit, limit));
  };
  require_at_most(static_cast<Index>(plan.shared_bytes),
                  static_cast<Index>(limits.shared_per_block), "bytes of shared memory per block");
  require_at_most(plan.block[0] * plan.block[1], limits.threads_per_block, "threads per block");
  require_at_most(plan.grid[0], 0x7fffffff, "blocks along x");
  require_at_most(max(plan.grid[1], plan.grid[2]), 0xffff, "blocks along y or z");
}

ElementGrid::ElementGrid(const Shape<3>& extent, int rows_per_thread) {
  // A block is one warp wide if there are rows to stack, so that neighbourhoods share cache lines.
  const auto rows = static_cast<int>(min(extent[1], threads / warp_size));
  const int widest = threads / static_cast<int>(std::bit_floor(static_cast<unsigned>(rows)));
  block_width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(min(extent[2], widest))));
  blocks_across = divide_up(extent[2], block_width);
  blocks_down = divide_up(extent[1], Index{threads / block_width} * rows_per_thread);
  blocks = extent[0] * blocks_down * blocks_across;
}

LaunchPlan ElementGrid::plan(const KernelName& name) const {
  if (blocks > UINT32_MAX)
    throw DeviceLimit(
        fmt::format("{}: kernel {} cannot number {} blocks", name.stage, name.kernel, blocks));
  return {
      name, {min(blocks - first_block, max_blocks), 1, 1}, {block_width, threads / block_width}};
}

}  // namespace damascene::detail
