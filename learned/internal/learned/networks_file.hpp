// The fields that a model file of version 2 has for its networks.
#pragma once
#include <nlohmann/json_fwd.hpp>

#include "learned/networks.hpp"

namespace damascene::detail {

/// @throws std::exception that names the field.
Networks read_networks(const nlohmann::json& file);

/// The parameters are rounded, unless they are already.
void write_networks(const Networks& networks, nlohmann::ordered_json& file);

}  // namespace damascene::detail
