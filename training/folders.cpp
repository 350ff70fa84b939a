// This file makes a training set from folders of files.
#include <fmt/format.h>

#include "io/files.hpp"
#include "io/pairing.hpp"
#include "io/photo.hpp"
#include "training/training_images.hpp"

namespace damascene {
namespace detail {
namespace {

namespace fs = std::filesystem;

RasterOptions photo_options(const TrainingFolders& folders) {
  RasterOptions options{.bands = folders.bands,
                        .all_bands = folders.all_bands,
                        .page = folders.page,
                        .max_pixels = folders.max_pixels.value_or(default_max_pixels)};
  if (folders.range) {
    options.range = {(*folders.range)[0], (*folders.range)[1], folders.range_in_percent};
    check_range(*options.range);
  }
  return options;
}

/// Returns the pages to train on, which are all of them if the ground truth is a stack too.
std::vector<std::optional<Index>> pages_of(const ImageFiles& files, std::optional<Index> chosen) {
  if (chosen || !has_tiff_extension(files.ground_truth.front())) return {chosen};
  Index pages = 1, truth_pages = 1;
  // A file that cannot be opened is reported with all others, when it is read.
  Problems().record([&] {
    pages = damascene::count_pages(files.input);
    truth_pages = damascene::count_pages(files.ground_truth.front());
  });
  if (truth_pages == 1 || truth_pages != pages) return {chosen};
  std::vector<std::optional<Index>> all;
  for (Index page = 1; page <= pages; ++page) all.emplace_back(page);
  return all;
}

TrainingImage image_of(std::string name, const ImageFiles& files, const RasterOptions& options,
                       bool shares_truth) {
  const auto read = [options, file = files.input](const InputRules& rules) {
    Photo photo = read_photo(FileSource(file), options, rules);
    if (!photo.note.empty()) photo.warnings.push_back(photo.note);
    return TrainingPhoto{std::move(photo.pixels), photo.visible(), photo.warnings, photo.bands};
  };
  if (options.page) name += fmt::format("/{}", *options.page);
  TrainingImage image{name, Origin::of_file(files.input), read};
  for (const fs::path& file : files.ground_truth)
    image.truth.push_back(truth_in_file(file, files.input, options.page, shares_truth));
  return image;
}

}  // namespace

TrainingImages images_in_folders(const TrainingFolders& folders) {
  RasterOptions options = photo_options(folders);
  std::error_code ignored;
  DataSet files = pair_files(is_regular_file(folders.images, ignored) ? std::vector{folders.images}
                                                                      : images_in(folders.images),
                             folders.ground_truth);
  std::vector<NamedFile> inputs;
  for (const auto& [name, image] : files.images)
    inputs.push_back({image.input, image_name(image.input)});
  const std::vector<fs::path> masks = find_companions(inputs, folders.masks, pictures_in);

  TrainingImages set{.truth_origin = Origin::of_file(folders.ground_truth),
                     .range = options.range,
                     .warnings = std::move(files.warnings)};
  auto mask = masks.begin();
  for (const auto& [name, image] : files.images) {
    options.mask = *mask++;
    set.files.push_back(image.input);
    set.files.insert(set.files.end(), image.ground_truth.begin(), image.ground_truth.end());
    if (!options.mask.empty()) set.files.push_back(options.mask);
    for (const std::optional<Index> page : pages_of(image, folders.page)) {
      options.page = page;
      set.images.push_back(image_of(name, image, options, files.shares_one_file));
    }
  }
  return set;
}

}  // namespace detail

TrainingSet TrainingSet::from_folders(const TrainingFolders& folders,
                                      std::optional<TruthKind> truth, const IgnoredLabels& ignore) {
  auto set = std::make_shared<detail::TrainingImages>(detail::images_in_folders(folders));
  detail::choose_reading(*set, truth, ignore);
  return TrainingSet(std::move(set));
}

}  // namespace damascene
