// This file makes a training set from folders of files.
#include <cmath>

#include "io/files.hpp"
#include "io/pairing.hpp"
#include "io/photo.hpp"
#include "io/read_map.hpp"
#include "truth.hpp"

namespace damascene {
namespace detail {
namespace {

namespace fs = std::filesystem;

PhotoOptions photo_options(const TrainingFolders& folders) {
  PhotoOptions options{.max_pixels = folders.max_pixels.value_or(default_max_pixels)};
  if (folders.range) {
    const auto [low, high] = *folders.range;
    if (!(low <= high && std::isfinite(high - low)))
      throw InvalidArgument("training: the range must run from a finite value up to another");
    options.range = SampleRange{low, high};
  }
  return options;
}

}  // namespace

TruthReader truth_in_file(const fs::path& file) {
  TruthReader reader{Origin::of_file(file)};
  if (lower_case_extension(file) == ".mat") {
    reader.annotations = [file] { return bsds::read_ground_truth({file}); };
  } else {
    reader.picture = [file] { return read_labels(file); };
  }
  return reader;
}

TrainingImages images_in_folders(const TrainingFolders& folders) {
  const PhotoOptions options = photo_options(folders);
  DataSet files = pair_files(images_in(folders.images), folders.ground_truth);
  std::vector<NamedFile> inputs;
  for (const auto& [name, image] : files.images) inputs.push_back({image.input, name});
  const std::vector<fs::path> masks = find_companions(inputs, folders.masks, pictures_in);

  TrainingImages set{.truth_origin = Origin::of_file(folders.ground_truth),
                     .warnings = std::move(files.warnings)};
  for (const auto& [name, image] : files.images) {
    const auto read = [options, file = image.input, mask = masks[set.images.size()]] {
      Photo photo = read_photo(file, options, mask);
      return TrainingPhoto{std::move(photo.pixels), std::move(photo.mask), photo.warning};
    };
    set.images.push_back({name, Origin::of_file(image.input), read});
    std::ranges::transform(image.ground_truth, std::back_inserter(set.images.back().truth),
                           truth_in_file);
  }
  return set;
}

}  // namespace detail

TrainingSet TrainingSet::from_folders(const TrainingFolders& folders,
                                      std::optional<TruthKind> truth) {
  auto set = std::make_shared<detail::TrainingImages>(detail::images_in_folders(folders));
  set->truth = truth ? *truth : detail::find_truth_kind(*set);
  return TrainingSet(std::move(set));
}

}  // namespace damascene
