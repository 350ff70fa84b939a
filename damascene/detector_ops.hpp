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

/// gPb from another detector's edges. Tuned on BSDS train.
struct JoinEdgesAndSpb {
  static constexpr KernelName name{"contours", "join_edges_and_spb"};
  static constexpr float edge_weight = 0.3F;
  /// The eigenvectors also vary within regions, which would divide even those of a clean map.
  static constexpr float spb_floor = 4;
  /// Saturated edges all but cut the graph, and then sPb has no bound.
  static constexpr float spb_ceiling = 0.3F;
  static constexpr float spb_half_way = 8;
  View<const float, 3> spb;
  View<float, 3> oriented;

  DAMASCENE_PORTABLE void operator()(Index orientation, Index y, Index x) const {
    const float excess = larger(spb(orientation, y, x) - spb_floor, 0.0F);
    oriented(orientation, y, x) =
        edge_weight * oriented(orientation, y, x) + spb_ceiling * excess / (excess + spb_half_way);
  }
};

/// The watershed reads a value as its pixel's top left corner, and a UCM holds the bottom right
/// one.
struct ShiftDownAndRight {
  static constexpr KernelName name{"regions", "shift_down_and_right"};
  View<const float, 3> source;
  View<float, 3> shifted;

  DAMASCENE_PORTABLE void operator()(Index orientation, Index y, Index x) const {
    shifted(orientation, y, x) = source(orientation, larger(y - 1, 0), larger(x - 1, 0));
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
