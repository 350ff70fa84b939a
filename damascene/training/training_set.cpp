#include "damascene/training/training_set.hpp"

#include <fmt/format.h>

#include "damascene/training/examples.hpp"
#include "io/files.hpp"

namespace damascene::training {

detail::Photo TrainingSet::read_photo(const bsds::ImageFiles& image) const {
  const auto mask = masks.find(image.input);
  return detail::read_photo(image.input, photo, mask == masks.end() ? "" : mask->second);
}

TruthKind TrainingSet::find_truth_kind() const {
  return training::find_truth_kind(
      files, [&](const bsds::ImageFiles& image) { return unknown_pixels(read_photo(image)); });
}

LabelledPhoto TrainingSet::read(const bsds::ImageFiles& image) const {
  LabelledPhoto labelled{read_photo(image)};
  labelled.truth = read_truth(image.ground_truth, truth, unknown_pixels(labelled.photo));
  const Shape<3> found = labelled.photo.pixels.shape();
  const Shape<2> size = labelled.truth.front().boundaries.shape();
  if (found[0] != size[0] || found[1] != size[1]) {
    detail::throw_file_error(image.input,
                             fmt::format("the image is {}x{}, but {} is {}x{}", found[1], found[0],
                                         image.ground_truth.front().string(), size[1], size[0]));
  }
  return labelled;
}

}  // namespace damascene::training
