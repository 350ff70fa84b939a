// The network is a U-Net of 3x3 convolutions with ReLUs, from 16 channels to one logit per pixel.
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

/// A `Layer` locates a convolution's parameters, which are its weights [tap][input][output] and
/// then a bias for each output.
struct Layer {
  int inputs = 0;
  int outputs = 0;
  Index first = 0;  ///< The layer starts at this index among the network's parameters.

  constexpr Index weight_count() const { return Index{kernel_taps} * inputs * outputs; }
  constexpr Index size() const { return weight_count() + outputs; }
};

/// Each step takes the result of the one before it.
struct Step {
  enum class Kind {
    convolve,
    pool,         ///< Pooling halves the sides, and starts a skip connection from its input.
    upsample_add  ///< Upsampling doubles the sides, and adds the latest skip connection.
  };
  Kind kind;
  Layer layer{};
};

struct Architecture {
  /// The widths count each level's channels, from full size down. Each level halves the sides.
  std::vector<int> widths;

  /// @throws InvalidArgument that names the cause, if the widths are not supported.
  void check() const;
  std::vector<Step> steps() const;
  std::vector<Layer> layers() const;
  Index parameter_count() const { return layers().back().first + layers().back().size(); }
  /// Returns the total stride. A crop that starts at multiples of it is pooled
  /// as the whole image is.
  Index stride() const { return Index{1} << (widths.size() - 1); }
  /// Returns the radius of the receptive field: no pixel further away affects a logit.
  Index receptive_radius() const;
};

struct Network {
  Architecture architecture;
  std::vector<float> parameters;
};

/// Returns random weights that preserve the signal's variance between layers,
/// but give logits near 0.
Network random_network(const Architecture& architecture, std::uint64_t seed);

/// A `QuantisedLayer` quantises a layer's parameters to whole multiples of a power of two,
/// which are short as text and exact in float16.
struct QuantisedLayer {
  static constexpr int largest_weight = 160;
  int exponent = 0;
  std::vector<int> multiples;
};
QuantisedLayer quantised_layer(const Network& network, const Layer& layer);
void set_layer(Network& network, const Layer& layer, const QuantisedLayer& rounded);

}  // namespace damascene::detail
