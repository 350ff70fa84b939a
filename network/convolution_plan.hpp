#pragma once
#include "core/launch_plan.hpp"
#include "network/network.hpp"

namespace damascene::detail {

/// A `ConvolutionTile` is a block's square of pixels. Each of its rows is one tensor-core tile.
struct ConvolutionTile {
  static constexpr int side = 16;
  static constexpr int pitch = side + 2;
  static constexpr int pixels_with_border = pitch * pitch;
  static constexpr int rows_per_warp = 4;
  static constexpr int warps_per_group = side / rows_per_warp;
};

/// Shared memory holds a tile of a convolution's input in float16, as [group][pixel][channel].
struct ConvolutionLayout {
  static constexpr int pixel_bytes = 2 * channel_group;
  static constexpr int group_bytes = ConvolutionTile::pixels_with_border * pixel_bytes;
  int groups;

  constexpr int at(int group, int pixel, int quad) const {
    return group * group_bytes + pixel * pixel_bytes + 8 * quad;
  }
  constexpr std::size_t bytes() const { return at(groups, 0, 0); }
};

/// Shared memory holds one channel group of a layer's input and one of its output's gradient,
/// as [pixel][channel] in float16.
struct LayerGradientLayout {
  /// The padding keeps eight pixels in different banks.
  static constexpr int pixel_bytes = 2 * channel_group + 16;
  static constexpr int input_at = 0;
  static constexpr int gradient_at = ConvolutionTile::pixels_with_border * pixel_bytes;
  static constexpr std::size_t bytes =
      gradient_at + ConvolutionTile::side * ConvolutionTile::side * pixel_bytes;
  /// Each row of taps has one warp, and the biases have another.
  static constexpr int warps = 4;
};

// In both plans, `shape` is the shape of the layer's input.
LaunchPlan plan_convolution(const Shape<4>& shape, Index outputs, const DeviceLimits& limits);
LaunchPlan plan_layer_gradient(const Shape<4>& shape, Index outputs, const DeviceLimits& limits);

}  // namespace damascene::detail
