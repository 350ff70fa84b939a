// A `Split` says where a data set keeps its images and their ground truth.
#pragma once
#include <filesystem>
#include <string>

namespace damascene::cli {

struct Split {
  std::string name;
  std::filesystem::path images;
  std::filesystem::path ground_truth;
};

/// Finds a split from any `root` between the unpacked archive and the split's files. An empty
/// `split` means the one that `root` names, or else `usual`, or else all of a set without splits.
Split find_split(const std::filesystem::path& root, std::string split, const std::string& usual);

}  // namespace damascene::cli
