#include "damascene/cli/jobs.hpp"

#include <map>

#include <fmt/format.h>

#include "damascene/cli/console.hpp"
#include "io/files.hpp"

namespace damascene::cli {

namespace fs = std::filesystem;

namespace {

/// The same for all spellings of a file, links included.
fs::path identity_of(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : resolved;
}

}  // namespace

std::vector<fs::path> images_in(const fs::path& folder) {
  std::vector<fs::path> images = detail::list_files(
      folder,
      {".bmp", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"});
  if (images.empty()) detail::throw_file_error(folder, "the folder holds no images");
  return images;
}

std::vector<fs::path> expand_inputs(const std::vector<std::string>& inputs) {
  std::vector<fs::path> files;
  for (const std::string& input : inputs) {
    std::error_code reported_when_read;
    if (fs::is_directory(input, reported_when_read)) {
      const std::vector<fs::path> images = images_in(input);
      files.insert(files.end(), images.begin(), images.end());
    } else {
      files.emplace_back(input);
    }
  }
  return files;
}

void refuse_collisions(const std::vector<fs::path>& inputs, const std::vector<MapOutput>& outputs) {
  std::map<fs::path, fs::path> read;
  for (const fs::path& input : inputs) read.emplace(identity_of(input), input);
  std::map<fs::path, fs::path> written;
  for (const fs::path& input : inputs) {
    for (const MapOutput& output : outputs) {
      const fs::path path = output.path_for(input);
      const fs::path identity = identity_of(path);
      if (const auto replaced = read.find(identity); replaced != read.end()) {
        throw UsageError(
            fmt::format("the map of {} would replace the input {}; choose another output folder",
                        input.string(), replaced->second.string()));
      }
      if (const auto [other, is_new] = written.emplace(identity, input); !is_new) {
        throw UsageError(
            fmt::format("{} and {} would both be written to {}; rename one, or run them separately",
                        other->second.string(), input.string(), path.string()));
      }
    }
  }
}

}  // namespace damascene::cli
