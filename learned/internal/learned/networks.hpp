// The learned cue has two U-Nets of 3x3 convolutions with ReLUs, from 16 features to a logit.
#pragma once
#include <damascene/learned.hpp>

#include "contours/calibration.hpp"
#include "network/graph.hpp"

namespace damascene {

struct CueNetworks {
  GpbSettings settings;        ///< The networks were trained on cues and sPb with these.
  detail::SharedGraph local;   ///< The local network sees the colours and the local cues.
  detail::SharedGraph global;  ///< The global network also sees sPb.
  /// The local network's uncalibrated contours are multiplied by this factor for the affinities.
  float affinity_scale = 1;
  detail::Calibration local_calibration;
  detail::Calibration global_calibration;
  /// The mean probability along the border between two regions has a calibration of its own.
  detail::Calibration region_calibration;
  /// This JSON object says how the networks were trained. It is saved with them, and never used.
  std::string training_record = "{}";
};

namespace detail {

inline constexpr int input_channels = 16;

/// A `UNet` is a graph's nodes while their weights are set.
struct UNet {
  /// The `widths` count each level's channels, from full size down. The layers' weights are 0.
  /// @throws InvalidArgument that names the cause, if the widths are not supported.
  explicit UNet(const std::vector<int>& widths);
  explicit UNet(std::vector<Node> made) : nodes(std::move(made)) {}

  std::vector<int> widths() const;
  /// Returns the convolutions, which hold all parameters.
  std::vector<Node*> layers();
  SharedGraph graph() const { return std::make_shared<Graph>(nodes); }

  std::vector<Node> nodes;
};

/// Its weights preserve the signal's variance between layers, but give logits near the prior.
UNet random_unet(const std::vector<int>& widths, std::uint64_t seed);

/// A `QuantisedLayer` has a layer's parameters as whole multiples of a power of two, which are
/// short as text and exact in float16. They are the weights as [tap][input][output], and then the
/// biases.
struct QuantisedLayer {
  static constexpr int largest_weight = 160;
  int exponent = 0;
  std::vector<int> multiples;
};
QuantisedLayer quantised_layer(const Node& layer);
void set_layer(Node& layer, const QuantisedLayer& rounded);

}  // namespace detail
}  // namespace damascene
