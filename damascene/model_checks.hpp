#pragma once
#include <damascene/model.hpp>

namespace damascene::detail {

/// @throws InvalidArgument that names the field.
void check_model(const Model& model);

}  // namespace damascene::detail
