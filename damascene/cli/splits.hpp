// Where a data set keeps its images and their ground truth.
#pragma once
#include <filesystem>
#include <string>

namespace damascene::cli {

struct Split {
  std::string name;
  std::filesystem::path images;
  std::filesystem::path ground_truth;
};

/// `root` is any folder on the way from the unpacked archive down to a split's files. `split` is
/// empty for the one that `root` names, or else `usual`; a set without splits then serves whole.
Split find_split(const std::filesystem::path& root, std::string split, const std::string& usual);

}  // namespace damascene::cli
