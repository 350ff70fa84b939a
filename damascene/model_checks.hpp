#pragma once
#include <iosfwd>

#include <damascene/detector.hpp>

namespace damascene::detail {

/// @throws InvalidArgument that names the field.
void check_model(const Model& model);

void check_options(const DetectorOptions& options);

/// @throws FileError that begins with `origin`.
Model model_from_json(std::istream& json, const std::string& origin);

}  // namespace damascene::detail
