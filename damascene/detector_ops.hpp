#pragma once
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

/// A true division, so that bytes give the very floats that reading a file gives.
struct BytesToFloats {
  static constexpr KernelName name{"upload", "bytes_to_floats"};
  const std::uint8_t* bytes;
  float* floats;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index sample) const {
    floats[sample] = static_cast<float>(bytes[sample]) / 255.0F;
  }
};

struct ClampMap {
  static constexpr KernelName name{"contours", "clamp_map"};
  View<const float, 2> raw;
  View<float, 2> clamped;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    clamped(y, x) = clamp_to_unit(raw(y, x));
  }
};

struct AnyContour {
  static constexpr KernelName name{"contours", "any_contour"};
  View<const float, 2> thinned_mpb;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index /*plane*/, Index y, Index x) const {
    return thinned_mpb(y, x) > 0 ? 1 : 0;
  }
};

}  // namespace damascene::detail
