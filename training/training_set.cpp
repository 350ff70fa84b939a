#include <fmt/format.h>

#include "training/training_images.hpp"

namespace damascene {

detail::LabelledPhoto detail::TrainingImage::read(const TruthReading& reading,
                                                  const InputRules& rules) const {
  LabelledPhoto labelled{read_photo(rules)};
  labelled.truth = read_truth(truth, reading, labelled.photo.mask);
  const Shape<3> found = labelled.photo.pixels.shape();
  const Shape<2> size = labelled.truth.front().boundaries.shape();
  if (found[0] != size[0] || found[1] != size[1]) {
    origin.fail(fmt::format("the image is {}x{}, but {} is {}x{}", found[1], found[0],
                            truth.front().origin.name, size[1], size[0]));
  }
  return labelled;
}

void detail::choose_reading(TrainingImages& set, std::optional<TruthKind> kind,
                            const IgnoredLabels& ignore) {
  std::vector<ImageTruth> images;
  for (const TrainingImage& image : set.images) {
    // Only the mask is needed, so any range that takes all values serves.
    const auto mask = [&image] {
      return image.read_photo({.stretches = true, .range = ValueRange{0, 1}}).mask;
    };
    images.push_back({image.truth, mask});
  }
  set.reading = find_truth_reading(images, kind, ignore, 1);
  // A detector learns to find a line's middle, so that is also what it is judged by.
  set.reading.thins_all_lines = true;
  std::ranges::copy(set.reading.warnings, std::back_inserter(set.warnings));
}

Index TrainingSet::size() const {
  return std::ssize(images_->images);
}

const std::vector<std::filesystem::path>& TrainingSet::files() const {
  return images_->files;
}

TruthKind TrainingSet::truth() const {
  return images_->reading.kind.value_or(TruthKind::boundaries);
}

const std::string& TrainingSet::truth_read_as() const {
  return images_->reading.description;
}

}  // namespace damascene
