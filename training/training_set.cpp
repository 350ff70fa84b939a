#include <fmt/format.h>

#include "examples.hpp"
#include "truth.hpp"

namespace damascene {

detail::LabelledPhoto detail::TrainingImage::read(TruthKind kind) const {
  LabelledPhoto labelled{read_photo()};
  labelled.truth = read_truth(truth, kind, unknown_pixels(labelled.photo));
  const Shape<3> found = labelled.photo.pixels.shape();
  const Shape<2> size = labelled.truth.front().boundaries.shape();
  if (found[0] != size[0] || found[1] != size[1]) {
    origin.fail(fmt::format("the image is {}x{}, but {} is {}x{}", found[1], found[0],
                            truth.front().origin.name, size[1], size[0]));
  }
  return labelled;
}

Index TrainingSet::size() const {
  return std::ssize(images_->images);
}

TruthKind TrainingSet::truth() const {
  return images_->truth;
}

}  // namespace damascene
