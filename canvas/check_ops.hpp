#pragma once
#include "core/launch_plan.hpp"

namespace damascene::detail {

/// Gives 0 for a gray pixel, 1 for a coloured one, and 2 plus its index for an invalid one.
struct RatePixel {
  static constexpr KernelName name{"upload", "check_image"};
  static constexpr Index first_invalid = 2;
  View<const float, 3> image;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index /*plane*/, Index y, Index x) const {
    const Index step = image.shape(2) == 1 ? 0 : 1;
    const float red = image(y, x, 0), green = image(y, x, step), blue = image(y, x, 2 * step);
    const auto valid = [](float value) { return value >= 0 && value <= 1; };
    if (valid(red) && valid(green) && valid(blue)) return red != green || red != blue ? 1 : 0;
    return first_invalid + y * image.shape(1) + x;
  }
};

}  // namespace damascene::detail
