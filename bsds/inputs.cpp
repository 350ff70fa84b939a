#include "bsds/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/portable.hpp"
#include "guo_hall.hpp"

namespace damascene::bsds {

Labels numbered_regions(const detail::Origin& origin, View<const double, 2> map) {
  if (map.empty()) origin.fail("a label map is no matrix of real numbers");
  Labels labels(map.shape());
  std::unordered_map<double, std::int32_t> numbers;
  const double* values = map.data();
  for (Index i = 0; i < map.size(); ++i) {
    if (values[i] != std::floor(values[i]))
      origin.fail(fmt::format("a label map holds {}, which is no whole number", values[i]));
    labels.data()[i] = i > 0 && values[i] == values[i - 1]
                           ? labels.data()[i - 1]
                           : numbers.try_emplace(values[i], numbers.size()).first->second;
  }
  return labels;
}

Prediction prediction_of_labels(const detail::Origin& origin, View<const double, 2> map) {
  Prediction prediction;
  prediction.segmentations.push_back(numbered_regions(origin, map));
  return prediction;
}

void add_regions(const detail::Origin& origin, View<const double, 2> map, Annotation& annotation) {
  annotation.regions = numbered_regions(origin, map);
  const Index first_zero = std::find(map.data(), map.data() + map.size(), 0) - map.data();
  if (first_zero < map.size()) annotation.region_of_zero = annotation.regions.data()[first_zero];
}

Array<double, 2> without_nan(Array<double, 2> picture) {
  std::ranges::replace_if(
      std::span(picture.data(), picture.size()), [](double value) { return std::isnan(value); }, 0);
  return picture;
}

bool labels_differ(double a, double b) {
  return a != b && !(std::isnan(a) && std::isnan(b));
}

Lines outlines_of(View<const double, 2> labels) {
  Lines lines(labels.shape());
  for (Index y = 0; y < labels.shape(0); ++y) {
    for (Index x = 0; x < labels.shape(1); ++x) {
      const Index below = detail::mirror(y + 1, labels.shape(0));
      const Index right = detail::mirror(x + 1, labels.shape(1));
      lines(y, x) = labels_differ(labels(y, x), labels(below, x)) ||
                    labels_differ(labels(y, x), labels(y, right)) ||
                    labels_differ(labels(y, x), labels(below, right));
    }
  }
  return lines;
}

Lines thinned(const Lines& lines) {
  BitMap bits(lines.shape());
  for (Index pixel = 0; pixel < lines.size(); ++pixel) {
    if (lines.data()[pixel] != 0) bits.set(pixel);
  }
  bits.thin();
  Lines result(lines.shape());
  for (const Index pixel : bits.without(BitMap(lines.shape()))) result.data()[pixel] = 1;
  return result;
}

void require_one_size(const detail::Origin& origin, const detail::Origin& first,
                      const GroundTruth& truth) {
  const Shape<2> size = truth.front().boundaries.shape();
  for (const auto& [boundaries, regions, zero] : truth) {
    if (!regions.empty() && regions.shape() != boundaries.shape())
      origin.fail("an annotator's Segmentation and Boundaries differ in size");
    if (boundaries.shape() == size) continue;
    origin.fail(fmt::format("an annotation is {}, but the first of {} is {}",
                            fmt::join(boundaries.shape(), "x"), first.name, fmt::join(size, "x")));
  }
}

}  // namespace damascene::bsds
