// These plans say how a GPU's blocks divide a convolution, and the gradient of its weights.
#pragma once
#include "core/launch_plan.hpp"

namespace damascene::detail {

/// A `LayerShape` holds all that a layer's launch depends on.
struct LayerShape {
  int kernel, stride;
  int input_groups, output_groups;  ///< A group has 16 channels.
  Shape<2> size;                    ///< The result has this size.
  Index images = 1;
  int residual_reads = 0;  ///< A pixel reads this many of the residual's: 0, 1, or 4 to upsample.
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

/// Returns the launch that should be fastest. All give the same bits.
/// @throws DeviceLimit if none fits.
LayerPlan plan_layer(const LayerShape& shape, const DeviceLimits& limits);

/// Shared memory holds 16 channels of a square of the input, with a border of one pixel, and 16 of
/// the output's gradient. They lie as [pixel][channel] in float16.
struct GradientTile {
  static constexpr int side = 16;
  static constexpr int pitch = side + 2;
  /// The padding keeps eight pixels in different banks.
  static constexpr int pixel_bytes = 32 + 16;
  static constexpr int input_at = 0;
  static constexpr int gradient_at = pitch * pitch * pixel_bytes;
  static constexpr std::size_t bytes = gradient_at + side * side * pixel_bytes;
  /// Each row of taps has one warp, and the biases have another.
  static constexpr int warps = 4;
};

LaunchPlan plan_filter_gradient(const Shape<3>& input, Index input_groups, Index output_groups);

}  // namespace damascene::detail
