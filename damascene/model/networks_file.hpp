// These functions read and write the networks' fields in a model file of version 2.
#pragma once
#include <nlohmann/json_fwd.hpp>

#include "learned/networks.hpp"

namespace damascene::detail {

/// @throws std::exception that names the field, if one is missing or invalid.
CueNetworks read_networks(const nlohmann::json& file, const GpbSettings& settings);

/// Writes the parameters quantised, which changes nothing if they are quantised already.
void write_networks(const CueNetworks& networks, nlohmann::ordered_json& file);

}  // namespace damascene::detail
