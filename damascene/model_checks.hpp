#pragma once
#include <iosfwd>

#include <nlohmann/json_fwd.hpp>

#include <damascene/detector.hpp>

namespace damascene::detail {

/// @throws InvalidArgument that names the field.
void check_model(const Model& model);

void check_options(const DetectorOptions& options);

/// @throws FileError that begins with `origin`.
Model model_from_json(std::istream& json, const std::string& origin);

/// The file of a model with networks. `training` says where it comes from, and is never read.
nlohmann::ordered_json learned_model_json(const Model& model,
                                          const nlohmann::ordered_json& training);

}  // namespace damascene::detail
