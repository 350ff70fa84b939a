#include "truth_listing.hpp"

#include <algorithm>
#include <cmath>
#include <regex>
#include <set>

#include "io/files.hpp"
#include "io/read_map.hpp"
#include "io/vector_labels.hpp"
#include "text/origin.hpp"

namespace damascene::detail {
namespace {

namespace fs = std::filesystem;

bool is_named_as_truth(const fs::path& file) {
  return without_truth_word(file.stem()).has_value();
}

/// Cellpose keeps its own state in a _seg.npy beside the masks that it exports.
std::vector<fs::path> named_as_truth(std::vector<fs::path> files) {
  std::erase_if(files, std::not_fn(is_named_as_truth));
  const auto is_state = [](const fs::path& file) { return file.native().ends_with("_seg.npy"); };
  if (!std::ranges::all_of(files, is_state)) std::erase_if(files, is_state);
  return files;
}

bool is_jpeg(const fs::path& file) {
  const std::string extension = lower_case_extension(file);
  return extension.starts_with(".jpe") || extension == ".jpg" || extension == ".jfif";
}

/// In lines and labels, most pixels equal the one before them.
bool is_photograph(const fs::path& file) {
  Array<double, 2> labels;
  Problems().record([&] { labels = read_labels(file); });
  Index changes = 0;
  for (Index pixel = 1; pixel < labels.size(); ++pixel)
    changes += std::islessgreater(labels.data()[pixel], labels.data()[pixel - 1]) ? 1 : 0;
  return 3 * changes >= labels.size();
}

std::vector<fs::path> rasters_in(const fs::path& folder) {
  return list_images(folder, {".gif", ".mat", ".npy"});
}

template <class Test>
std::vector<fs::path> those_of(std::vector<fs::path> files, const Test& test) {
  std::erase_if(files, std::not_fn(test));
  return files;
}

/// `all` lists the folder's rasters.
std::vector<fs::path> truth_among(const std::vector<fs::path>& all, const fs::path& folder) {
  if (std::vector<fs::path> named = named_as_truth(all); !named.empty())
    return std::ranges::all_of(all, is_named_as_truth) ? std::vector<fs::path>() : named;
  const std::vector<fs::path> images = list_images(folder);
  std::set<fs::path> stems, of_jpegs;
  for (const fs::path& image : images) (is_jpeg(image) ? of_jpegs : stems).insert(image.stem());
  const std::vector<fs::path> files = those_of(all, [&](const fs::path& file) {
    const bool is_image = std::ranges::binary_search(images, file);
    return !is_jpeg(file) &&
           (of_jpegs.contains(file.stem()) || (!is_image && stems.contains(file.stem())));
  });
  return files.empty() ? list_files(folder, vector_extensions) : files;
}

}  // namespace

std::optional<std::string> without_truth_word(const std::string& stem) {
  static const std::regex word(
      "[-_.](annotations?|boundaries|edges|gt|labels?|lbl|masks?|seg|segmentation|truth)([-_.][0-9]"
      "+)?$",
      std::regex::icase);
  std::smatch found;
  if (!std::regex_search(stem, found, word)) return std::nullopt;
  return found.prefix().str() + found.str(2);
}

std::vector<fs::path> truth_files_in(const fs::path& folder) {
  const std::vector<fs::path> all = rasters_in(folder);
  std::vector<fs::path> beside = truth_among(all, folder);
  const std::vector<fs::path> others = those_of(all, [&](const fs::path& file) {
    return !is_jpeg(file) && !is_named_as_truth(file) && !std::ranges::binary_search(beside, file);
  });
  if (!beside.empty() && (others.empty() ? is_named_as_truth(beside[0]) : is_photograph(others[0])))
    return beside;
  // A JPEG is a photograph beside its ground truth. One that has none is kept, and later refused.
  std::vector<fs::path> files = those_of(all, std::not_fn(is_jpeg));
  // Pictures are often drawn from vectors, so those serve only where there are none.
  if (files.empty()) files = list_files(folder, vector_extensions);
  std::set<std::string> stems;
  for (const fs::path& file : files) {
    const std::string stem = file.stem();
    for (std::size_t end = 1; end <= stem.size(); ++end) {
      if (end == stem.size() || is_separator(stem[end])) stems.insert(stem.substr(0, end));
    }
  }
  for (const fs::path& jpeg : those_of(all, is_jpeg)) {
    if (!stems.contains(jpeg.stem())) files.push_back(jpeg);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> truth_beside_images(const fs::path& folder) {
  return truth_among(rasters_in(folder), folder);
}

}  // namespace damascene::detail
