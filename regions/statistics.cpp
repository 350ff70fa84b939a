#include <cmath>
#include <map>

#include <damascene/outlines.hpp>

#include "core/checks.hpp"
#include "core/portable.hpp"
#include "crack_heights.hpp"

namespace damascene {
namespace {

using namespace detail;

struct RegionSums {
  RegionStatistics region;     ///< The centroid and the means hold sums.
  std::vector<Index> missing;  ///< Each channel has this many NaNs.
};

/// Adds the pixels of row `y` from `first` to before `end`.
void add_run(RegionSums& sums, View<const float, 3> image, Index y, Index first, Index end) {
  auto& [region, missing] = sums;
  const Index length = end - first;
  Rect& box = region.box;
  if (region.pixels == 0) box = {y, first, 1, length};
  const Index right = max(box.x + box.width, end);
  box.x = min(box.x, first);
  box.width = right - box.x;
  box.height = y + 1 - box.y;

  region.pixels += length;
  region.centroid[0] += static_cast<double>(y * length);
  region.centroid[1] += static_cast<double>((first + end - 1) * length) / 2;
  region.mean.resize(image.shape(2));
  missing.resize(image.shape(2));
  for (Index x = first; x < end; ++x) {
    for (Index channel = 0; channel < image.shape(2); ++channel) {
      if (const float value = image(y, x, channel); std::isnan(value)) {
        ++missing[channel];
      } else {
        region.mean[channel] += value;
      }
    }
  }
}

}  // namespace

std::vector<RegionStatistics> measure_regions(View<const std::int32_t, 2> labels,
                                              View<const float, 3> image) {
  constexpr const char* stage = "regions";
  const auto [height, width] = labels.shape();
  require_host_memory(stage, "labels", labels.data(), labels.memory());
  if (image.data() == nullptr) {
    image = {};
  } else {
    require_host_view(stage, "image", image, {height, width, image.shape(2)});
  }

  std::map<std::int32_t, RegionSums> by_label;
  for (Index y = 0; y < height; ++y) {
    for (Index first = 0, end = 0; first < width; first = end) {
      const std::int32_t label = labels(y, first);
      while (end < width && labels(y, end) == label) ++end;
      if (label != 0) add_run(by_label[label], image, y, first, end);
    }
  }
  std::vector<RegionStatistics> regions;
  regions.reserve(by_label.size());
  for (auto& [label, sums] : by_label) {
    auto& [region, missing] = sums;
    region.label = label;
    for (double& sum : region.centroid) sum /= static_cast<double>(region.pixels);
    for (std::size_t channel = 0; channel < missing.size(); ++channel)
      region.mean[channel] /= static_cast<double>(region.pixels - missing[channel]);
    regions.push_back(std::move(region));
  }
  return regions;
}

std::vector<Adjacency> adjacent_regions(View<const std::int32_t, 2> labels,
                                        const Hierarchy& hierarchy) {
  require_host_memory("regions", "labels", labels.data(), labels.memory());
  const CrackHeights height_at(hierarchy, labels.shape());
  std::map<std::array<std::int32_t, 2>, std::pair<Index, double>> sums;
  for (Index y = 0; y < labels.shape(0); ++y) {
    for (Index x = 0; x < labels.shape(1); ++x) {
      for (const bool is_above : {false, true}) {
        const std::int32_t own = labels(y, x);
        const std::int32_t other = is_above ? labels(max(y - 1, 0), x) : labels(y, max(x - 1, 0));
        if (own == other || own == 0 || other == 0) continue;
        auto& [length, sum] = sums[{min(own, other), max(own, other)}];
        ++length;
        sum += height_at(y, x, is_above);
      }
    }
  }
  std::vector<Adjacency> pairs;
  pairs.reserve(sums.size());
  for (const auto& [both, sum] : sums)
    pairs.push_back(
        {both, sum.first, static_cast<float>(sum.second / static_cast<double>(sum.first))});
  return pairs;
}

}  // namespace damascene
