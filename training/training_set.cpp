#include <fmt/format.h>

#include "examples.hpp"
#include "training/training_images.hpp"

namespace damascene {

detail::LabelledPhoto detail::TrainingImage::read(TruthKind kind, const InputRules& rules) const {
  LabelledPhoto labelled{read_photo(rules)};
  labelled.truth = read_truth(truth, kind, unknown_pixels(labelled.photo));
  const Shape<3> found = labelled.photo.pixels.shape();
  const Shape<2> size = labelled.truth.front().boundaries.shape();
  if (found[0] != size[0] || found[1] != size[1]) {
    origin.fail(fmt::format("the image is {}x{}, but {} is {}x{}", found[1], found[0],
                            truth.front().origin.name, size[1], size[0]));
  }
  return labelled;
}

TruthKind detail::find_truth_kind(const TrainingImages& set) {
  TruthCensus census;
  const auto is_picture = [](const TruthReader& reader) { return reader.picture != nullptr; };
  for (const TrainingImage& image : set.images) {
    if (std::ranges::none_of(image.truth, is_picture)) continue;
    // Errors are ignored here, because reading the examples reports all of them at once. Only the
    // mask is needed, so any range that takes all values serves.
    Problems().record([&] {
      const Array<std::uint8_t, 2> unknown =
          unknown_pixels(image.read_photo({.stretches = true, .range = ValueRange{0, 1}}));
      for (const TruthReader& reader : image.truth) {
        if (is_picture(reader)) census.add(reader.picture(), unknown);
      }
    });
  }
  return census.kind(set.truth_origin);
}

Index TrainingSet::size() const {
  return std::ssize(images_->images);
}

const std::vector<std::filesystem::path>& TrainingSet::files() const {
  return images_->files;
}

TruthKind TrainingSet::truth() const {
  return images_->truth;
}

}  // namespace damascene
