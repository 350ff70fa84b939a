#pragma once
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

/// The maximum of plane 0 says whether the image is gray, coloured or invalid. Those of planes 1
/// and 2 are the sort keys of its greatest value and of its negated least.
struct RatePixel {
  static constexpr KernelName name{"upload", "check_image"};
  static constexpr Index planes = 3;
  static constexpr std::uint64_t gray = 0, coloured = 1, invalid = 2;
  View<const float, 3> image;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index plane, Index y, Index x) const {
    float low = image(y, x, 0), high = low;
    bool is_valid = true;
    for (Index band = 0; band < image.shape(2); ++band) {
      const float value = image(y, x, band);
      is_valid &= value >= 0 && value <= 1;
      low = min(low, value);
      high = max(high, value);
    }
    if (plane > 0) return sort_key(plane == 1 ? high : -low);
    return !is_valid ? invalid : low < high ? coloured : gray;
  }
};

}  // namespace damascene::detail
