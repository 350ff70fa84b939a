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
  layout.stages =
      std::clamp(shape.input_groups * divide_up(tiles, blocks), 2, StripLayout::max_stages);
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

/// Estimates the busiest multiprocessor's time. The factors were fitted to an H100's layers, from
/// one small image to 64 of them and 4K, and choose plans within 3 % of the best.
double cost_of(const LayerShape& shape, const StripPlan& plan, int blocks,
               const DeviceLimits& limits) {
  const StripLayout& layout = plan.layout;
  // A narrow product takes longer to read from shared memory than to multiply.
  const double multiplying = layout.taps() * layout.products * layout.multipliers *
                             std::max(layout.outputs / 2.0, layout.outputs / 4.0 + 16) *
                             (layout.multipliers == 1 ? 0.6 : 1);
  const double loading = layout.stage() * (layout.stride == 1 ? 0.74 : 1.1) +
                         layout.group_weights() * (layout.kept_groups > 0 ? 0.04 : 0.1);
  const double waiting = 2200.0 / layout.stages / blocks;
  const double finishing = layout.tile() * layout.outputs / 8.0 *
                               (2.6 + 1.76 * shape.residual_reads) / (blocks > 1 ? 1.17 : 1) +
                           2900.0 / blocks;
  const double crowding = 2500.0 * blocks * static_cast<double>(layout.bytes()) /
                          static_cast<double>(limits.shared_per_block);
  const double group = std::max({multiplying, loading, waiting}) + 1.23 * (multiplying + loading);
  return crowding +
         divide_up(plan.tiles, limits.multiprocessors) * (shape.input_groups * group + finishing);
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
  std::optional<StripPlan> best;
  double least = std::numeric_limits<double>::infinity();
  for (const Index width : {128, 64, 32}) {
    const SlotLine line(shape,
                        shape.kernel == 1 ? 1 : static_cast<int>(divide_up(shape.size[1], width)));
    for (const auto [outputs, products] : strip_tiles) {
      if (shape.residual_reads > 1 && !StripLayout::can_upsample(outputs, products)) continue;
      for (int multipliers = products; multipliers <= 2; ++multipliers) {
        for (const int kept_groups : {0, shape.input_groups}) {
          for (const Crowding crowding : {Crowding{1, 1}, {1, 2}, {2, 2}}) {
            const StripLayout layout{shape.kernel,
                                     shape.stride,
                                     outputs,
                                     products,
                                     multipliers,
                                     static_cast<int>(line.pitch.value),
                                     0,
                                     kept_groups};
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
