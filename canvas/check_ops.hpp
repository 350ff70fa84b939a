#pragma once
#include "core/launch_plan.hpp"

namespace damascene::detail {

/// Gives 0 for a gray pixel, 1 for a coloured one, and 2 plus its index for an invalid one.
struct RatePixel {
  static constexpr KernelName name{"upload", "check_image"};
  static constexpr Index first_invalid = 2;
  View<const float, 3> image;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index /*plane*/, Index y, Index x) const {
    bool is_coloured = false;
    for (Index band = 0; band < image.shape(2); ++band) {
      const float value = image(y, x, band);
      if (!(value >= 0 && value <= 1)) return first_invalid + y * image.shape(1) + x;
      is_coloured |= value != image(y, x, 0);
    }
    return is_coloured ? 1 : 0;
  }
};

}  // namespace damascene::detail
