// These functions read and write the network's part of a model file of version 3 or 4: its tensors,
// and its fields in the description that the file's metadata holds.
#pragma once
#include "detector/pixel_network.hpp"
#include "safetensors.hpp"

namespace damascene::detail {

inline constexpr int pixel_network_version = 3;
inline constexpr int transformer_version = 4;

/// A `LayerEntry` is what a description says of a layer. The node lacks its operator and weights.
struct LayerEntry {
  Node node;
  ops::Convolution op{};
  int input_channels = 0;
};
LayerEntry read_layer_entry(const Json& json, const std::vector<Node>& earlier);

SharedGraph read_transformer(const Json& description, const SafetensorsReader& file);

/// @throws std::exception that names the field or tensor, if one is missing or invalid.
PixelNetwork read_pixel_network(const Json& description, const SafetensorsReader& file);

void write_pixel_network(const PixelNetwork& network, nlohmann::ordered_json& description,
                         SafetensorsWriter& file);

}  // namespace damascene::detail
