// Which files a run reads and writes, settled before any work.
#pragma once
#include <filesystem>
#include <string>
#include <vector>

#include "damascene/cli/map_outputs.hpp"

namespace damascene::cli {

/// A folder's images, by name. @throws FileError if it has none.
std::vector<std::filesystem::path> images_in(const std::filesystem::path& folder);

/// Files as given, and each folder's images.
std::vector<std::filesystem::path> expand_inputs(const std::vector<std::string>& inputs);

/// @throws UsageError if two inputs would share an output, or an output would replace an input.
void refuse_collisions(const std::vector<std::filesystem::path>& inputs,
                       const std::vector<MapOutput>& outputs);

}  // namespace damascene::cli
