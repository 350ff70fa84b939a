#pragma once
#include "core/atomics.hpp"
#include "core/launch_plan.hpp"
#include "nodata.hpp"

namespace damascene::detail {

/// Each of these flags says that some pixel is of its kind.
struct PixelKinds {
  std::int32_t left_out, transparent, translucent, visible;
};

template <class T>
struct ClassifyPixels {
  static constexpr KernelName name{"upload", "classify_pixels"};
  LeftOut<T> is_left_out;
  double opaque;
  View<std::uint8_t, 2> mask;
  View<std::uint8_t, 2> transparent;  ///< This is empty unless the alpha is transparency.
  PixelKinds* kinds;

  /// Reading first keeps the threads from fighting over the flag's cache line.
  static DAMASCENE_PORTABLE void raise(std::int32_t& flag) {
    if (atomic::load(flag) == 0) raise_flag(flag);
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const bool is_out = is_left_out(y, x);
    mask(y, x) = is_out ? 0 : 1;
    const double alpha = transparent.data() == nullptr || is_out
                             ? opaque
                             : static_cast<double>(is_left_out.samples(y, x, is_left_out.bands));
    const bool is_transparent = transparent.data() != nullptr && !is_out && !(alpha > 0);
    if (transparent.data() != nullptr) transparent(y, x) = is_transparent ? 1 : 0;
    raise(is_out ? kinds->left_out : is_transparent ? kinds->transparent : kinds->visible);
    if (!(alpha >= opaque)) raise(kinds->translucent);
  }
};

/// Gives what a viewer would show, and 0 where a pixel is left out. A bad value stays bad, so that
/// it is reported.
template <class T>
struct RenderPixels {
  static constexpr KernelName name{"upload", "render_pixels"};
  View<const T, 3> samples;
  MaskView mask;
  ValueRange shared_range;
  const ValueRange* ranges;  ///< Unless this is null, each band has its own.
  bool clamps;
  View<const float, 1> curve;
  bool has_transparency;
  double opaque;
  float ground;
  View<float, 3> pixels;

  DAMASCENE_PORTABLE float encoded(float value) const {
    const float place = value * static_cast<float>(curve.size() - 1);
    const Index step = min(static_cast<Index>(place), curve.size() - 2);
    return clamp_to_unit(curve(step) +
                         (place - static_cast<float>(step)) * (curve(step + 1) - curve(step)));
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const Index bands = pixels.shape(2);
    const bool is_out = mask.data() != nullptr && mask(y, x) == 0;
    const float opacity =
        has_transparency
            ? clamp_to_unit(static_cast<float>(static_cast<double>(samples(y, x, bands)) / opaque))
            : 1;
    for (Index band = 0; band < bands; ++band) {
      const ValueRange range = ranges != nullptr ? ranges[band] : shared_range;
      auto value = static_cast<float>((static_cast<double>(samples(y, x, band)) - range.low) /
                                      (range.high - range.low));
      value = clamps && value == value ? clamp_to_unit(value) : snap_to_unit(value);
      if (value >= 0 && value <= 1) {
        if (curve.data() != nullptr) value = encoded(value);
        if (opacity < 1) value = clamp_to_unit(fmaf(opacity, value - ground, ground));
      }
      pixels(y, x, band) = is_out ? 0 : opacity == 0 ? ground : value;
    }
  }
};

}  // namespace damascene::detail
