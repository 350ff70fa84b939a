// Masked pixels are filled with the mirror image of the valid ones, as the space beyond an image's
// border is. The mask's edge then looks alike from both sides, so no cue responds to it.
#pragma once
#include "core/launch_plan.hpp"
#include "core/portable.hpp"
#include "resampler.hpp"

namespace damascene::detail {

/// The maxima of planes 0 to 3 give the bottom, right, top and left of the valid pixels' bounding
/// box, each as a distance from the image's opposite side.
struct MaskExtents {
  static constexpr KernelName name{"mask", "mask_extents"};
  View<const std::uint8_t, 2> mask;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index side, Index y, Index x) const {
    if (mask(y, x) == 0) return 0;
    return side == 0   ? y + 1
           : side == 1 ? x + 1
           : side == 2 ? mask.shape(0) - y
                       : mask.shape(1) - x;
  }
};

struct NearestInColumn {
  static constexpr KernelName name{"mask", "nearest_in_column"};
  View<const std::uint8_t, 2> mask;
  View<std::int8_t, 2> steps;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const auto is_valid = [&](Index row) {
      return within(row, mask.shape(0)) && mask(row, x) != 0;
    };
    int step = 0;
    while (step < NearestValid::too_far && !is_valid(y + step) && !is_valid(y - step)) ++step;
    steps(y, x) = static_cast<std::int8_t>(is_valid(y - step) ? -step : step);
  }
};

struct FindNearestValid {
  static constexpr KernelName name{"mask", "find_nearest_valid"};
  View<const std::int8_t, 2> steps;
  View<NearestValid, 2> offsets;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    NearestValid best{steps(y, x), 0};
    for (int step = 1; step * step < best.squared_length(); ++step) {
      for (int dx = -step; dx <= step; dx += 2 * step) {
        if (!within(x + dx, steps.shape(1))) continue;
        const NearestValid offset{steps(y, x + dx), static_cast<std::int8_t>(dx)};
        if (offset.squared_length() < best.squared_length()) best = offset;
      }
    }
    offsets(y, x) = best;
  }
};

struct Pixel {
  Index y, x;
};

/// Returns the valid pixel that mirrors (y, x) in the mask's edge, or else one nearer to that edge.
DAMASCENE_PORTABLE Pixel mirror_pixel(const View<const NearestValid, 2>& offsets, Index y,
                                      Index x) {
  const NearestValid offset = offsets(y, x);
  const auto less_one = [](int steps) { return steps > 0 ? steps - 1 : min(steps + 1, 0); };
  for (int dy = less_one(offset.dy), dx = less_one(offset.dx);; dy /= 2, dx /= 2) {
    const Pixel pixel{y + offset.dy + dy, x + offset.dx + dx};
    if (within(pixel.y, offsets.shape(0)) && within(pixel.x, offsets.shape(1)) &&
        offsets(pixel.y, pixel.x).squared_length() == 0) {
      return pixel;
    }
  }
}

/// Planes 2c and 2c + 1 give the sort keys of channel c's valid maximum and negated minimum.
struct ValidExtremes {
  static constexpr KernelName name{"mask", "valid_extremes"};
  View<const std::uint8_t, 2> mask;
  View<const float, 3> image;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index plane, Index y, Index x) const {
    const float value = mask(y, x) != 0 ? image(y, x, plane / 2) : 0;
    return mask(y, x) != 0 ? sort_key(plane % 2 == 0 ? value : -value) : 0;
  }
};

/// Fills masked pixels with a mirror image that fades to a constant,
/// because an edge where it ends would take textons away from the picture.
struct FillImage {
  static constexpr KernelName name{"mask", "fill_image"};
  View<const NearestValid, 2> offsets;
  View<float, 3> image;
  const std::uint64_t* extremes;
  /// The constant lies this fraction of the way from the least valid value to the greatest.
  float background_fraction;

  DAMASCENE_PORTABLE float background_of_channel(Index channel) const {
    if (extremes[2 * channel] == 0) return 0;
    const float lowest = -from_sort_key(extremes[2 * channel + 1]);
    return lowest + background_fraction * (from_sort_key(extremes[2 * channel]) - lowest);
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const NearestValid offset = offsets(y, x);
    if (offset.squared_length() == 0) return;
    const float faded = clamp_to_unit(
        (sqrtf(static_cast<float>(offset.squared_length())) - NearestValid::fading_from) /
        (NearestValid::max_distance - NearestValid::fading_from));
    const Pixel source = offset.is_short() ? mirror_pixel(offsets, y, x) : Pixel{};
    for (Index channel = 0; channel < image.shape(2); ++channel) {
      const float ground = background_of_channel(channel);
      const float value = offset.is_short() ? image(source.y, source.x, channel) : ground;
      image(y, x, channel) = clamp_to_unit(value + faded * (ground - value));
    }
  }
};

/// Mirrors the labels themselves, because a mirrored texture has other orientations and
/// would get other textons.
struct FillLabels {
  static constexpr KernelName name{"mask", "fill_labels"};
  View<const NearestValid, 2> offsets;
  View<std::uint8_t, 2> labels;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    if (offsets(y, x).squared_length() == 0 || !offsets(y, x).is_short()) return;
    const Pixel source = mirror_pixel(offsets, y, x);
    labels(y, x) = labels(source.y, source.x);
  }
};

}  // namespace damascene::detail
