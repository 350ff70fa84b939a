// The features are the networks' input. They are stored as bytes, so that a large image's fit.
#pragma once
#include "learned/networks.hpp"
#include "network/pass.hpp"

namespace damascene::detail {

/// `Feature` numbers the planes of an image's features.
struct Feature {
  static constexpr int colours = 3;  ///< Red, green and blue come first.
  static constexpr int first_cue = colours;
  static constexpr int cues = 12;  ///< The cues are in the order that `local_cues` gives.
  static constexpr int spb = first_cue + cues;
  static constexpr int count = spb + 1;
};

DAMASCENE_PORTABLE std::uint8_t unit_as_byte(float value) {
  return static_cast<std::uint8_t>(rintf(255 * clamp_to_unit(value)));
}

DAMASCENE_PORTABLE float strongest_at(const View<const float, 3>& oriented, Index y, Index x) {
  float strongest = 0;
  DAMASCENE_UNROLL
  for (int o = 0; o < orientations; ++o) strongest = max(strongest, oriented(o, y, x));
  return strongest;
}

struct ColourFeatures {
  static constexpr KernelName name{"features", "colour_features"};
  View<const float, 3> image;
  View<std::uint8_t, 3> planes;

  DAMASCENE_PORTABLE void operator()(Index colour, Index y, Index x) const {
    planes(colour, y, x) = unit_as_byte(image(y, x, image.shape(2) == 1 ? 0 : colour));
  }
};

/// Keeps only the strongest orientation, so that a rotated image has the same features.
struct CueFeatures {
  static constexpr KernelName name{"features", "cue_features"};
  static constexpr float largest_gradient = 8;
  View<const float, 4> gradients;
  View<std::uint8_t, 3> planes;

  DAMASCENE_PORTABLE void operator()(Index radius, Index y, Index x) const {
    planes(radius, y, x) =
        unit_as_byte(sqrtf(strongest_at(gradients[radius], y, x) / largest_gradient));
  }
};

/// Stores sPb's logarithm, since sPb has no bound where contours all but cut the graph.
struct SpbFeature {
  static constexpr KernelName name{"features", "spb_feature"};
  View<const float, 3> spb;
  View<std::uint8_t, 2> plane;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    plane(y, x) = unit_as_byte(log1pf(strongest_at(spb, y, x)) / 6);
  }
};

/// A `Crop` is a rectangle of one of several images, in one of its eight flips and rotations.
struct Crop {
  struct Pixel {
    Index y, x;
  };
  Index image = 0;
  Pixel first{};  ///< This pixel of the image lies at the crop's top left.
  int step_y = 1;
  int step_x = 1;
  bool is_transposed = false;

  DAMASCENE_PORTABLE Pixel pixel(Index y, Index x) const {
    return {first.y + step_y * (is_transposed ? x : y), first.x + step_x * (is_transposed ? y : x)};
  }
  /// Returns the pixel to read in a boundary map, whose values lie at bottom right corners.
  DAMASCENE_PORTABLE Pixel corner(Index y, Index x) const {
    const Pixel at = pixel(y, x);
    return {max(at.y + min(step_y, 0), 0), max(at.x + min(step_x, 0), 0)};
  }
};

struct Crops {
  static constexpr int count = 8;
  Crop each[count];
};

/// Centres the features, into a network's first tensor.
struct NetworkInput {
  static constexpr KernelName name{"network", "network_input"};
  View<const std::uint8_t, 4> features;
  /// The local network has no sPb, so that channel is 1 and shows it the image's border.
  bool has_spb;
  Crops crops;
  Tensor input;

  DAMASCENE_PORTABLE void operator()(Index index, Index y, Index x) const {
    const Crop& crop = crops.each[index];
    const Crop::Pixel at = crop.pixel(y, x);
    const auto feature = [&](int plane) {
      return static_cast<float>(features(crop.image, plane, at.y, at.x)) * (1.0F / 64);
    };
    const float red = feature(0), green = feature(1), blue = feature(2);
    float values[input_channels] = {0.5F * (red + green + blue) - 3, 3 * (red - green),
                                    red + green - 2 * blue};
    DAMASCENE_UNROLL
    for (int cue = Feature::first_cue; cue < Feature::spb; ++cue) values[cue] = feature(cue) - 1;
    values[Feature::spb] = has_spb ? 2 * feature(Feature::spb) - 1 : 1;
    DAMASCENE_UNROLL
    for (int octet = 0; octet < input_channels / 8; ++octet)
      input.store(index, y, x, octet, Octet::of([&](int i) { return values[8 * octet + i]; }));
  }
};

/// Moves `logits` by `fraction` of the way towards those of another pass, for a running mean.
struct BlendLogits {
  static constexpr KernelName name{"network", "blend_logits"};
  Logits pass;
  Crop crop;  ///< It gives the place of each of `logits` in the pass.
  float fraction;
  View<float, 2> logits;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const Crop::Pixel at = crop.pixel(y, x);
    const float other = pass(0, at.y, at.x);
    logits(y, x) = fraction == 1 ? other : fmaf(fraction, other - logits(y, x), logits(y, x));
  }
};

}  // namespace damascene::detail
