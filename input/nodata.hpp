#pragma once
#include "core/portable.hpp"
#include "input/stored_image.hpp"

namespace damascene::detail {

/// `LeftOut` tells the pixels that a mask, nodata, NaN or a raster's alpha leaves out.
template <class T>
struct LeftOut {
  explicit LeftOut(const StoredImage& image)
      : samples(std::get<View<const T, 3>>(image.samples)),
        mask(image.mask),
        bands(image.bands()),
        alpha_masks(image.alpha == Alpha::mask),
        nan_is_nodata(image.nan_is_nodata),
        has_nodata(image.nodata.has_value()),
        nodata(image.nodata.value_or(0)),
        // A pure red has no green, so 0 or a byte empties only the pixels that have it in every
        // band. Any other value, such as -9999 or 65535, would spoil a pixel from one band.
        bands_needed(nodata == 0 || sizeof(T) == 1 ? bands : 1),
        // A file's nodata is a text, which may have more or fewer digits than a float.
        tolerance(std::is_same_v<T, float> && std::isfinite(nodata) ? 5e-6 * std::abs(nodata) : 0) {
  }

  DAMASCENE_PORTABLE bool operator()(Index y, Index x) const {
    if (mask.data() != nullptr && mask(y, x) == 0) return true;
    if (alpha_masks && !(samples(y, x, bands) > 0)) return true;
    if (!has_nodata && !(nan_is_nodata && std::is_floating_point_v<T>)) return false;
    Index empty = 0;
    for (Index band = 0; band < bands; ++band) {
      const auto value = static_cast<double>(samples(y, x, band));
      if (nan_is_nodata && value != value) return true;
      empty += has_nodata && (value == nodata || fabs(value - nodata) <= tolerance) ? 1 : 0;
    }
    return empty >= bands_needed;
  }

  View<const T, 3> samples;
  MaskView mask;
  Index bands;
  bool alpha_masks;
  bool nan_is_nodata;
  bool has_nodata;
  double nodata;
  Index bands_needed;
  double tolerance;
};

}  // namespace damascene::detail
