// Which files a run reads and writes, settled before any work.
#pragma once
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace damascene::cli {

/// A folder's images, by name. @throws FileError if it has none.
std::vector<std::filesystem::path> images_in(const std::filesystem::path& folder);

/// Files as given, and each folder's images.
std::vector<std::filesystem::path> expand_inputs(const std::vector<std::string>& inputs);

/// For each input, a further file that goes with it.
using Companions = std::map<std::filesystem::path, std::filesystem::path>;

/// `given` is empty for none, the only input's file, or a folder of files named like the inputs.
/// @throws FileError that names every input that has none there, or several.
Companions find_companions(const std::vector<std::filesystem::path>& inputs,
                           const std::filesystem::path& given, std::string_view option);

using OutputsOf = std::function<std::vector<std::filesystem::path>(const std::filesystem::path&)>;

/// @throws UsageError if two inputs would share an output, or an output would replace a file that
/// is read.
void refuse_collisions(const std::vector<std::filesystem::path>& inputs,
                       const std::vector<const Companions*>& companions,
                       const OutputsOf& outputs_of);

}  // namespace damascene::cli
