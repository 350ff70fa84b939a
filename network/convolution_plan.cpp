#include "convolution_plan.hpp"

namespace damascene::detail {
namespace {

Index tiles_along(Index length) {
  return divide_up(length, ConvolutionTile::side);
}

}  // namespace

LaunchPlan plan_convolution(const Shape<4>& shape, Index outputs, const DeviceLimits& limits) {
  const auto [images, height, width, inputs] = shape;
  const LaunchPlan plan{{"network", "convolve"},
                        {tiles_along(width), tiles_along(height), images},
                        {warp_size, ConvolutionTile::warps_per_group * outputs / channel_group},
                        ConvolutionLayout{static_cast<int>(inputs / channel_group)}.bytes()};
  require_fit(plan, limits);
  return plan;
}

LaunchPlan plan_layer_gradient(const Shape<4>& shape, Index outputs, const DeviceLimits& limits) {
  // The block count is the same on every GPU, because it decides how the sums are rounded.
  constexpr Index blocks = 1024;
  constexpr Index min_tiles_per_block = 2;
  const auto [images, height, width, inputs] = shape;
  const Index input_groups = inputs / channel_group;
  const Index output_groups = outputs / channel_group;
  const Index tiles = images * tiles_along(height) * tiles_along(width);
  const Index tiles_per_block =
      max(divide_up(tiles * input_groups * output_groups, blocks), min_tiles_per_block);
  const LaunchPlan plan{{"training", "add_layer_gradient"},
                        {output_groups, input_groups, divide_up(tiles, tiles_per_block)},
                        {warp_size, LayerGradientLayout::warps},
                        LayerGradientLayout::bytes};
  require_fit(plan, limits);
  return plan;
}

}  // namespace damascene::detail
