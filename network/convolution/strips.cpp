#include "strips.hpp"

#include <algorithm>
#include <limits>

namespace damascene::detail {
namespace {

/// A `Crowding` says how many blocks share a multiprocessor, and among how many its shared memory
/// is divided. What one layer leaves lets the next one start early.
struct Crowding {
  int blocks, shares;
};

std::optional<StripPlan> fitted(const LayerShape& shape, const SlotLine& line, StripLayout layout,
                                const Crowding& crowding, const DeviceLimits& limits) {
  const int outputs = round_up(16 * shape.output_groups, StripLayout::output_step);
  if (outputs % layout.outputs != 0 || !layout.can_load() ||
      crowding.blocks > StripLayout::blocks_in_registers(layout.outputs, layout.products))
    return {};
  const int parts = outputs / layout.outputs;
  const auto tiles = static_cast<int>(divide_up(line.slots(), layout.tile()) * parts);
  // A block that keeps its weights must always get the same part.
  const int blocks = min(tiles, max(limits.multiprocessors * crowding.blocks / parts, 1) * parts);
  if ((crowding.blocks > 1 && tiles <= limits.multiprocessors) ||
      (layout.kept_groups > 0 && tiles == blocks))
    return {};
  const std::size_t room =
      min(limits.shared_per_block, limits.shared_per_multiprocessor / crowding.shares - 1024);
  layout.stages = std::clamp(shape.input_groups / layout.depth * divide_up(tiles, blocks), 2,
                             StripLayout::max_stages);
  while (layout.stages >= 2 && layout.bytes() > room) --layout.stages;
  if (layout.stages < 2) return {};
  return StripPlan{line,
                   layout,
                   parts,
                   tiles,
                   {{"network", "strip_convolution"},
                    {blocks, 1, 1},
                    {StripLayout::warpgroup, 1 + layout.multipliers},
                    layout.bytes(),
                    /*cooperative=*/false,
                    /*awaits_previous=*/true}};
}

/// Estimates the busiest multiprocessor's time. The factors were fitted to whole networks on an
/// H200, from one small image to 64 of them. A layer that is timed alone misleads, because it does
/// not share the GPU with the start of the next.
double cost_of(const LayerShape& shape, const StripPlan& plan, int blocks,
               const DeviceLimits& limits) {
  const StripLayout& layout = plan.layout;
  const int groups = shape.input_groups / layout.depth;
  const double multiprocessors = limits.multiprocessors;
  // A narrow product takes longer to read from shared memory than to multiply.
  const double multiplying = layout.taps() * layout.products * layout.multipliers *
                             std::max(layout.outputs / 2.0, layout.outputs / 4.0 + 16) *
                             (layout.multipliers == 1 ? 0.79 : 1);
  const double loading =
      layout.stage() * (layout.stride == 1 ? 0.61 : 0.45) + 0.02 * layout.group_weights();
  const double waiting = 2200.0 / layout.stages / blocks;
  const double group = std::max({multiplying, loading, waiting}) + 1.2 * (multiplying + loading);
  const double finishing = layout.tile() * layout.outputs / 8.0 *
                               (0.73 + 0.35 * shape.residual_reads) / (blocks > 1 ? 4.7 : 1) +
                           1800.0 / blocks;
  const double shared =
      blocks * static_cast<double>(layout.bytes()) / static_cast<double>(limits.shared_per_block);
  // Blocks that start early may land beside each other, and leave other multiprocessors idle.
  const bool may_stack = blocks == 1 && shared < 0.498 &&
                         StripLayout::blocks_in_registers(layout.outputs, layout.products) > 1;
  const double filled = static_cast<double>(plan.launch.grid[0]) / multiprocessors;
  const double turns =
      divide_up(plan.tiles, limits.multiprocessors) + (may_stack ? 0.16 * filled * filled : 0);
  const double from_cache =
      0.074 * plan.tiles / multiprocessors * groups *
      (layout.stage() + (layout.kept_groups > 0 ? 0 : layout.group_weights()));
  return turns * (groups * group + finishing) + 1300 * shared + from_cache;
}

}  // namespace

std::optional<StripPlan> plan_strips(const LayerShape& shape, const DeviceLimits& limits) {
  // The kernel counts slots and pieces in 31 bits.
  const Index padded_pixels = shape.images * (shape.size[0] + 1) * (shape.size[1] + 1);
  const Index octets =
      Index{2} * max(shape.stride * shape.stride * shape.input_groups, shape.output_groups);
  if (limits.architecture != 90 || shape.output_groups == 1 || padded_pixels * octets > INT32_MAX ||
      (shape.kernel == 1 && shape.stride == 2))
    return {};
  const int depth = StripLayout::depth_for(shape);
  std::optional<StripPlan> best;
  double least = std::numeric_limits<double>::infinity();
  for (const Index width : {128, 64, 32}) {
    const SlotLine line(shape,
                        shape.kernel == 1 ? 1 : static_cast<int>(divide_up(shape.size[1], width)));
    for (const auto [outputs, products] : strip_tiles) {
      if (shape.residual_reads > 1 && !StripLayout::can_upsample(outputs, products)) continue;
      for (int multipliers = products; multipliers <= 2; ++multipliers) {
        for (const int kept_groups : {0, shape.input_groups / depth}) {
          for (const Crowding crowding : {Crowding{1, 1}, {1, 2}, {2, 2}}) {
            const StripLayout layout{shape.kernel,
                                     shape.stride,
                                     outputs,
                                     products,
                                     multipliers,
                                     static_cast<int>(line.pitch.value),
                                     0,
                                     kept_groups,
                                     depth};
            const std::optional<StripPlan> plan = fitted(shape, line, layout, crowding, limits);
            if (!plan) continue;
            if (const double cost = cost_of(shape, *plan, crowding.blocks, limits); cost < least) {
              best = plan;
              least = cost;
            }
          }
        }
      }
    }
  }
  return best;
}

}  // namespace damascene::detail
