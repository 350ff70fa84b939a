#include "splits.hpp"

#include <fmt/format.h>

#include "console.hpp"
#include "io/files.hpp"
#include "io/pairing.hpp"

namespace damascene::cli {

namespace fs = std::filesystem;

Split find_split(const fs::path& root, std::string split, const std::string& usual) {
  std::error_code error;
  fs::path start = fs::absolute(root, error).lexically_normal();
  if (!start.has_filename()) start = start.parent_path();
  if (!fs::is_directory(start, error)) detail::throw_file_error(root, "there is no such folder");
  const auto is_part = [](const fs::path& folder) {
    return folder.filename() == "images" || folder.filename() == "groundTruth";
  };
  if (is_part(start.parent_path())) {
    if (!split.empty() && split != start.filename()) {
      throw UsageError(fmt::format("{} is the split {}, but --split says {}", root.string(),
                                   start.filename().string(), split));
    }
    split = start.filename();
    start = start.parent_path();
  }
  if (is_part(start)) start = start.parent_path();
  const bool may_be_whole = split.empty();
  if (split.empty()) split = usual;

  for (const char* way : {"", "data", "BSDS500/data", "BSR/BSDS500/data"}) {
    Split found{split, start / way / "images" / split, start / way / "groundTruth" / split};
    if (fs::is_directory(found.images, error) && fs::is_directory(found.ground_truth, error))
      return found;
  }
  const auto has_files = [](const fs::path& folder) {
    return fs::is_directory(folder) &&
           std::ranges::any_of(fs::directory_iterator(folder), [](const auto& entry) {
             return entry.is_regular_file() && !entry.path().filename().string().starts_with('.');
           });
  };
  if (may_be_whole && has_files(start / "images") && fs::is_directory(start / "groundTruth", error))
    return {"", start / "images", start / "groundTruth"};
  if (may_be_whole && detail::has_images_beside_truth(root)) return {"", root, root};
  detail::throw_file_error(root, fmt::format("found no images/{0} and groundTruth/{0} here, nor in "
                                             "data, BSDS500/data or BSR/BSDS500/data below",
                                             split));
}

}  // namespace damascene::cli
