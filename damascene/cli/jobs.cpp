#include "damascene/cli/jobs.hpp"

#include <fmt/format.h>

#include "bsds/data_set.hpp"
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

Companions find_companions(const std::vector<fs::path>& inputs, const fs::path& given,
                           std::string_view option) {
  if (given.empty()) return {};
  std::error_code reported_when_read;
  if (!fs::is_directory(given, reported_when_read)) {
    if (inputs.size() == 1) return {{inputs.front(), given}};
    throw UsageError(fmt::format("{} needs a folder for several images, and {} is none", option,
                                 given.string()));
  }
  std::multimap<fs::path, fs::path> by_stem;
  for (const fs::path& file : bsds::predictions_in(given)) by_stem.emplace(file.stem(), file);
  Companions companions;
  std::vector<std::string> problems;
  for (const fs::path& input : inputs) {
    if (const std::size_t count = by_stem.count(input.stem()); count != 1) {
      problems.push_back(fmt::format("{}: {} is named like {}", given.string(),
                                     count == 0 ? "no file" : "more than one file",
                                     input.string()));
    } else {
      companions[input] = by_stem.find(input.stem())->second;
    }
  }
  bsds::throw_problems(problems);
  return companions;
}

void refuse_collisions(const std::vector<fs::path>& inputs,
                       const std::vector<const Companions*>& companions,
                       const OutputsOf& outputs_of) {
  std::map<fs::path, fs::path> read;
  for (const fs::path& input : inputs) read.emplace(identity_of(input), input);
  for (const Companions* files : companions) {
    for (const auto& [input, file] : *files) read.emplace(identity_of(file), file);
  }
  std::map<fs::path, fs::path> written;
  for (const fs::path& input : inputs) {
    for (const fs::path& path : outputs_of(input)) {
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
