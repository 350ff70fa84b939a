#include "examples.hpp"

#include "core/bands.hpp"
#include "core/rect.hpp"
#include "sample_ops.hpp"

namespace damascene::detail {
namespace {

bool knows(const bsds::Annotation& annotation, Index pixel) {
  return annotation.unknown.empty() || annotation.unknown.data()[pixel] == 0;
}

}  // namespace

Array<float, 2> agreement(const bsds::GroundTruth& truth, Index radius,
                          const std::function<float(Index)>& profile) {
  const Shape<2> size = truth.front().boundaries.shape();
  Array<float, 2> mean(size);
  const Array<float, 2> annotators(size);
  for (const bsds::Annotation& annotation : truth) {
    for (Index pixel = 0; pixel < annotators.size(); ++pixel)
      annotators.data()[pixel] += knows(annotation, pixel) ? 1 : 0;
  }
  for (const bsds::Annotation& annotation : truth) {
    const Array<float, 2> own(size);
    for (Index pixel = 0; pixel < own.size(); ++pixel) {
      if (annotation.boundaries.data()[pixel] == 0) continue;
      const Rect centre{pixel / size[1], pixel % size[1], 1, 1};
      const Rect near = with_halo(centre, radius, size);
      for (Index y = near.y; y < near.y + near.height; ++y) {
        for (Index x = near.x; x < near.x + near.width; ++x) {
          const Index squared = (y - centre.y) * (y - centre.y) + (x - centre.x) * (x - centre.x);
          if (squared <= radius * radius) own(y, x) = max(own(y, x), profile(squared));
        }
      }
    }
    for (Index pixel = 0; pixel < own.size(); ++pixel) {
      if (knows(annotation, pixel))
        mean.data()[pixel] += own.data()[pixel] / annotators.data()[pixel];
    }
  }
  for (Index pixel = 0; pixel < mean.size(); ++pixel) {
    if (annotators.data()[pixel] == 0) mean.data()[pixel] = NAN;
  }
  return mean;
}

Example make_example(const TrainingPhoto& photo, const bsds::GroundTruth& truth) {
  // The lines are widened by a Gaussian of one pixel, since annotators draw no better than that.
  const Array<float, 2> target =
      agreement(truth, 3, [](Index squared) { return std::exp(static_cast<float>(-squared) / 2); });
  const Index first_further = colour_bands(photo.pixels.shape(2));
  const Index further = photo.pixels.shape(2) - first_further;
  Example example({Target::plane + 1 + further, target.shape(0), target.shape(1)});
  const ColourFeatures colours{colours_of(photo.pixels), example};
  for (Index y = 0; y < target.shape(0); ++y) {
    for (Index x = 0; x < target.shape(1); ++x) {
      for (Index colour = 0; colour < Feature::colours; ++colour) colours(colour, y, x);
      for (Index band = 0; band < further; ++band)
        example(Target::plane + 1 + band, y, x) =
            unit_as_byte(photo.pixels(y, x, first_further + band));
      example(Target::plane, y, x) =
          std::isnan(target(y, x)) ? Target::unknown : Target::byte_of(target(y, x));
    }
  }
  return example;
}

}  // namespace damascene::detail
