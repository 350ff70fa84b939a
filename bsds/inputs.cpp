#include "bsds/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "guo_hall.hpp"

namespace damascene::bsds {

Array<std::uint8_t, 2> unknown_to_all(const GroundTruth& truth) {
  if (std::ranges::any_of(truth, [](const Annotation& one) { return one.unknown.empty(); }))
    return {};
  Array<std::uint8_t, 2> all(truth.front().unknown.shape());
  std::ranges::fill(elements_of(all), 1);
  for (const Annotation& one : truth)
    std::ranges::transform(elements_of(all), elements_of(one.unknown), all.data(), std::bit_and());
  return all;
}

Labels numbered_regions(View<const double, 2> map) {
  Labels labels(map.shape());
  std::unordered_map<double, std::int32_t> numbers;
  const double* values = map.data();
  for (Index i = 0; i < map.size(); ++i) {
    labels.data()[i] = std::isnan(values[i]) ? unlabelled
                       : i > 0 && values[i] == values[i - 1]
                           ? labels.data()[i - 1]
                           : numbers.try_emplace(values[i], numbers.size()).first->second;
  }
  return labels;
}

void add_segmentation(const detail::Origin& origin, Array<double, 2> map, Prediction& prediction) {
  if (map.empty()) origin.fail("a label map is no matrix of real numbers");
  for (double& value : elements_of(map)) {
    if (std::isnan(value)) value = 0;
    if (value != std::floor(value))
      origin.fail(fmt::format("a label map holds {}, which is no whole number", value));
  }
  prediction.segmentations.push_back(numbered_regions(map));
}

Lines outlines_of(View<const double, 2> labels) {
  const auto [height, width] = labels.shape();
  Lines lines(labels.shape());
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      const Index below = std::min(y + 1, height - 1), right = std::min(x + 1, width - 1);
      lines(y, x) = labels(y, x) != labels(below, x) || labels(y, x) != labels(y, right) ||
                    labels(y, x) != labels(below, right);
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

}  // namespace damascene::bsds
