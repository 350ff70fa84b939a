#pragma once
#include <filesystem>
#include <string>

namespace damascene::detail {

/// Finds the file of a built-in model that is too large to be compiled in.
/// @throws FileError that says where it belongs.
std::filesystem::path installed_model(const std::string& file);

}  // namespace damascene::detail
