#include "truth_listing.hpp"

#include <algorithm>
#include <cmath>
#include <locale>
#include <set>

#include "core/origin.hpp"
#include "io/files.hpp"
#include "io/read_map.hpp"
#include "io/vector_labels.hpp"

namespace damascene::detail {
namespace {

namespace fs = std::filesystem;

/// Says whether a stem ends in a word such as "_masks".
bool is_named_as_truth(const fs::path& file) {
  static const std::set<std::string> words{
      "annotation", "annotations", "boundaries", "edges", "gt",           "label", "labels",
      "lbl",        "mask",        "masks",      "seg",   "segmentation", "truth"};
  std::string stem = file.stem();
  for (char& letter : stem) letter = std::tolower(letter, std::locale::classic());
  const auto word = std::find_if(stem.rbegin(), stem.rend(), is_separator).base();
  return word != stem.begin() && words.contains({word, stem.end()});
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

}  // namespace

std::vector<fs::path> truth_files_in(const fs::path& folder) {
  const std::vector<fs::path> all = rasters_in(folder);
  const std::vector<fs::path> named = those_of(all, is_named_as_truth),
                              others = those_of(all, std::not_fn(is_named_as_truth));
  if (!named.empty() && !others.empty() && is_photograph(others.front())) return named;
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
  const std::vector<fs::path> all = rasters_in(folder), images = list_images(folder);
  if (std::vector<fs::path> named = those_of(all, is_named_as_truth); !named.empty())
    return named.size() < all.size() ? named : std::vector<fs::path>();
  std::set<fs::path> stems, of_jpegs;
  for (const fs::path& image : images) (is_jpeg(image) ? of_jpegs : stems).insert(image.stem());
  const std::vector<fs::path> files = those_of(all, [&](const fs::path& file) {
    const bool is_image = std::ranges::binary_search(images, file);
    return !is_jpeg(file) &&
           (of_jpegs.contains(file.stem()) || (!is_image && stems.contains(file.stem())));
  });
  return files.empty() ? list_files(folder, vector_extensions) : files;
}

}  // namespace damascene::detail
