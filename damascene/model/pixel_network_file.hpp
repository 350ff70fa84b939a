// These functions read and write the network's part of a model file of version 3: its tensors, and
// its fields in the description that the file's metadata holds.
#pragma once
#include "detector/pixel_network.hpp"
#include "safetensors.hpp"

namespace damascene::detail {

/// @throws std::exception that names the field or tensor, if one is missing or invalid.
PixelNetwork read_pixel_network(const Json& description, const SafetensorsReader& file);

void write_pixel_network(const PixelNetwork& network, nlohmann::ordered_json& description,
                         SafetensorsWriter& file);

}  // namespace damascene::detail
