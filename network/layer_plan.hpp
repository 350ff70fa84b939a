// Chooses how a GPU's blocks divide a layer of a graph. Every choice gives the same bits.
#pragma once
#include "core/launch_plan.hpp"

namespace damascene::detail {

/// A `LayerShape` holds all that a layer's launch depends on.
struct LayerShape {
  int kernel, stride;
  int input_groups, output_groups;  ///< A group has 16 channels.
  Shape<2> size;                    ///< The result has this size.
};

/// A block makes some rows of 16 pixels for some groups of outputs. It goes through the groups of
/// inputs, which pass through a ring of stages in shared memory. A stage holds two planes of the
/// input's tile, each with 8 channels, and then the weights. Sizes count pieces of 16 bytes.
struct LayerLayout {
  static constexpr int columns = 16;
  static constexpr int max_warps = 8;
  static constexpr int max_stages = 8;

  int kernel, stride;
  int rows_per_warp, groups_per_warp;
  int row_warps, group_warps;
  int stages;

  constexpr int rows() const { return rows_per_warp * row_warps; }
  constexpr int groups() const { return groups_per_warp * group_warps; }
  constexpr int tile_rows() const { return (rows() - 1) * stride + kernel; }
  static constexpr int tile_columns(int kernel, int stride) {
    return (columns - 1) * stride + kernel;
  }
  /// With a stride, the even columns come first, so that a warp reads neighbouring pieces.
  static constexpr int slot_of(int column, int stride) {
    return stride == 1 ? column : column % 2 * (columns + 1) + column / 2;
  }
  static constexpr int pitch(int kernel, int stride) {
    return stride == 1 ? tile_columns(kernel, 1) : 2 * (columns + 1);
  }
  constexpr int plane() const { return tile_rows() * pitch(kernel, stride); }
  constexpr int weights_at() const { return 2 * plane(); }
  constexpr int stage() const { return weights_at() + groups() * kernel * kernel * warp_size; }
  /// A layer with few inputs never goes round the ring.
  constexpr std::size_t bytes(int input_groups) const {
    return std::size_t{16} * stage() * min(stages, input_groups);
  }
};

struct LayerPlan {
  LayerLayout layout;
  LaunchPlan launch;
};

/// Returns the launch that should be fastest. @throws DeviceLimit if none fits.
LayerPlan plan_layer(const LayerShape& shape, const DeviceLimits& limits);

}  // namespace damascene::detail
