// A U-Net of 3x3 convolutions with ReLUs, from 16 channels to one logit for each pixel.
#pragma once
#include <cstdint>
#include <vector>

#include "core/portable.hpp"

namespace damascene::detail {

/// Channels come in groups of this many, which is one tensor-core tile.
inline constexpr int channel_group = 16;
inline constexpr int input_channels = channel_group;
inline constexpr int max_width = 4 * channel_group;
inline constexpr int max_levels = 6;
inline constexpr int kernel_taps = 9;

/// A convolution's parameters: weights [tap][input][output], and then a bias for each output.
struct Layer {
  int inputs = 0;
  int outputs = 0;
  Index first = 0;  ///< Among the network's parameters.

  constexpr Index weight_count() const { return Index{kernel_taps} * inputs * outputs; }
  constexpr Index size() const { return weight_count() + outputs; }
};

/// Each step takes the result of the one before it.
struct Step {
  enum class Kind {
    convolve,
    pool,         ///< It halves the sides, and starts a skip connection from its input.
    upsample_add  ///< It doubles the sides, and adds the latest skip connection.
  };
  Kind kind;
  Layer layer{};
};

struct Architecture {
  /// The channels at each level, from full size down. A level has half the sides of the one above.
  std::vector<int> widths;

  /// @throws InvalidArgument that names the cause.
  void check() const;
  std::vector<Step> steps() const;
  std::vector<Layer> layers() const;
  Index parameter_count() const { return layers().back().first + layers().back().size(); }
  /// A part of an image is pooled as the whole is, if its corner lies at multiples of this.
  Index stride() const { return Index{1} << (widths.size() - 1); }
  /// Returns the radius of the receptive field: no pixel further away affects a logit.
  Index receptive_radius() const;
};

struct Network {
  Architecture architecture;
  std::vector<float> parameters;
};

/// Keeps the signal's size from layer to layer, but starts with logits near 0.
Network random_network(const Architecture& architecture, std::uint64_t seed);

/// A layer's parameters as whole multiples of a power of two: short as text, and exact in float16.
struct RoundedLayer {
  static constexpr int largest_weight = 160;
  int exponent = 0;
  std::vector<int> multiples;
};
RoundedLayer rounded_layer(const Network& network, const Layer& layer);
void set_layer(Network& network, const Layer& layer, const RoundedLayer& rounded);

}  // namespace damascene::detail
