#pragma once
#include "core/for_each.hpp"
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

/// An image's `Rating` is three maxima: its kind, and the sort keys of its greatest value and of
/// its negated least.
struct Rating {
  static constexpr Index keys = 3;
  static constexpr std::uint64_t gray = 0, coloured = 1, invalid = 2;
  /// An image that spans at most this much of the way from black to white gets faint contours.
  static constexpr float narrow = 0.25F;
  const std::uint64_t* maxima;

  DAMASCENE_PORTABLE std::uint64_t kind() const { return maxima[0]; }
  DAMASCENE_PORTABLE float high() const { return from_sort_key(maxima[1]); }
  DAMASCENE_PORTABLE float low() const { return -from_sort_key(maxima[2]); }
  DAMASCENE_PORTABLE bool is_narrow() const { return low() < high() && high() - low() <= narrow; }
};

/// Rates pixels, and writes them to `floats` if that has data.
template <class Sample>
struct RatePixel {
  static constexpr KernelName name{"upload", "check_image"};
  View<const Sample, 4> images;
  View<float, 4> floats;

  DAMASCENE_PORTABLE Keys<Rating::keys> operator()(Index image, Index y, Index x) const {
    const Sample* samples = &images(image, y, x, 0);
    float* copies = floats.data() != nullptr ? &floats(image, y, x, 0) : nullptr;
    float low = INFINITY, high = -INFINITY;
    bool is_valid = true;
    for (int band = 0; band < images.shape(3); ++band) {
      const float value = unit_value(samples[band * images.stride(3)]);
      if (copies != nullptr) copies[band] = value;
      is_valid &= value >= 0 && value <= 1;
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
    const std::uint64_t kind = low < high ? Rating::coloured : Rating::gray;
    return {is_valid ? kind : Rating::invalid, sort_key(high), sort_key(-low)};
  }
};

/// Adds what is wrong with each image to the findings, and fills an invalid one's maps with NaN.
struct DeferRating {
  static constexpr KernelName name{"download", "defer_rating"};
  static constexpr Index threads = 256;
  /// The findings are the rating of all invalid images, and the key of the narrowest negated span.
  static constexpr Index finding_count = Rating::keys + 1;
  const std::uint64_t* maxima;
  bool minds_narrowness;
  std::array<View<float, 3>, 3> maps;
  std::uint64_t* findings;

  DAMASCENE_PORTABLE void operator()(Index image, Index /*y*/, Index thread) const {
    const Rating rating{maxima + image * Rating::keys};
    if (rating.kind() != Rating::invalid) {
      if (thread == 0 && minds_narrowness && rating.is_narrow())
        atomic_max(findings[Rating::keys], sort_key(rating.low() - rating.high()));
      return;
    }
    if (thread < Rating::keys) atomic_max(findings[thread], rating.maxima[thread]);
    for (const View<float, 3>& map : maps) {
      for (Index y = 0; map.data() != nullptr && y < map.shape(1); ++y) {
        for (Index x = thread; x < map.shape(2); x += threads) map(image, y, x) = NAN;
      }
    }
  }
};

}  // namespace damascene::detail
