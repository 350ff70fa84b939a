#pragma once
#include "learned/feature_ops.hpp"

namespace damascene::detail {

/// A `Target` encodes a boundary's probability as a byte.
struct Target {
  static constexpr Index plane = Feature::colours;
  static constexpr std::uint8_t unknown = 255;
  static constexpr float certain = 254;

  static DAMASCENE_PORTABLE std::uint8_t byte_of(float probability) {
    return static_cast<std::uint8_t>(rintf(certain * clamp_to_unit(probability)));
  }
};

struct ColourChange {
  float gamma = 1;
  float mixing[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  float offset = 0;
  float contrast = 1;  ///< Bands beyond the colours are not mixed, and get this gain.
};

/// Resamples an example rotated, scaled and recoloured. Beyond its border the example is mirrored.
struct AugmentSample {
  static constexpr KernelName name{"training", "augment"};
  /// An `Axis` maps a sample's pixel to one coordinate in the example. Pixel centres are integers.
  struct Axis {
    float per_row, per_column, start;

    DAMASCENE_PORTABLE float at(float y, float x, Index length) const {
      const auto period = static_cast<float>(2 * length);
      const float from_border = fmodf(fabsf(per_row * y + per_column * x + start + 0.5F), period);
      return min(from_border, period - from_border) - 0.5F;
    }
  };
  View<const std::uint8_t, 3> example;
  Axis rows;
  Axis columns;
  ColourChange colours;
  View<float, 3> image;
  View<std::uint8_t, 2> target;

  DAMASCENE_PORTABLE float stored(Index plane, float y, float x) const {
    return example(plane, mirror(static_cast<Index>(y), example.shape(1)),
                   mirror(static_cast<Index>(x), example.shape(2)));
  }

  /// The interpolation is bicubic, since a blurred sample would differ from the images that
  /// the networks later see.
  static DAMASCENE_PORTABLE float cubic(float distance) {
    const float d = fabsf(distance);
    return d < 1 ? (1.25F * d - 2.25F) * d * d + 1 : ((-0.75F * d + 3.75F) * d - 6) * d + 3;
  }

  /// Returns one plane's value at this place, after the change of gamma.
  DAMASCENE_PORTABLE float value_at(Index plane, float row, float column) const {
    float sum = 0;
    for (int tap = 0; tap < 16; ++tap) {
      const int down = tap / 4 - 1, across = tap % 4 - 1;
      const float tap_y = floorf(row) + static_cast<float>(down);
      const float tap_x = floorf(column) + static_cast<float>(across);
      sum += cubic(row - tap_y) * cubic(column - tap_x) / 255 * stored(plane, tap_y, tap_x);
    }
    return powf(clamp_to_unit(sum), colours.gamma);
  }

  DAMASCENE_PORTABLE void draw_colour(Index y, Index x) const {
    const auto sample_y = static_cast<float>(y), sample_x = static_cast<float>(x);
    const float row = rows.at(sample_y, sample_x, example.shape(1));
    const float column = columns.at(sample_y, sample_x, example.shape(2));
    const Index further = example.shape(0) - Target::plane - 1;
    const Index first_further = image.shape(2) - further;
    const float rgb[] = {value_at(0, row, column), value_at(1, row, column),
                         value_at(2, row, column)};
    for (Index colour = 0; colour < first_further; ++colour) {
      const float* mix = colours.mixing[colour];
      image(y, x, colour) = clamp_to_unit(
          fmaf(mix[0], rgb[0], fmaf(mix[1], rgb[1], fmaf(mix[2], rgb[2], colours.offset))));
    }
    for (Index band = 0; band < further; ++band) {
      image(y, x, first_further + band) = clamp_to_unit(
          fmaf(colours.contrast, value_at(Target::plane + 1 + band, row, column), colours.offset));
    }
  }

  /// A target belongs to its pixel's bottom right corner.
  DAMASCENE_PORTABLE std::uint8_t target_at(Index y, Index x) const {
    const float sample_y = static_cast<float>(y) + 0.5F, sample_x = static_cast<float>(x) + 0.5F;
    const float row = rows.at(sample_y, sample_x, example.shape(1)) - 0.5F;
    const float column = columns.at(sample_y, sample_x, example.shape(2)) - 0.5F;
    float sum = 0;
    for (int tap = 0; tap < 4; ++tap) {
      const float tap_y = floorf(row) + (tap < 2 ? 0.0F : 1.0F);
      const float tap_x = floorf(column) + (tap % 2 == 0 ? 0.0F : 1.0F);
      const float value = stored(Target::plane, tap_y, tap_x);
      if (value == Target::unknown) return Target::unknown;
      sum += (1 - fabsf(row - tap_y)) * (1 - fabsf(column - tap_x)) * value;
    }
    return Target::byte_of(sum / Target::certain);
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    draw_colour(y, x);
    target(y, x) = target_at(y, x);
  }
};

struct CropTargets {
  static constexpr KernelName name{"training", "crop_targets"};
  View<const std::uint8_t, 3> stored;
  Crops crops;
  View<float, 3> targets;

  DAMASCENE_PORTABLE void operator()(Index index, Index y, Index x) const {
    const Crop& crop = crops.each[index];
    const Crop::Pixel corner = crop.corner(y, x);
    const std::uint8_t value = stored(crop.image, corner.y, corner.x);
    targets(index, y, x) =
        value == Target::unknown ? -1 : static_cast<float>(value) / Target::certain;
  }
};

}  // namespace damascene::detail
