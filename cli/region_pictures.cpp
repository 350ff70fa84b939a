#include "region_pictures.hpp"

#include <map>

#include <damascene/outlines.hpp>

#include "text/escaping.hpp"

namespace damascene::cli {

Array<float, 3> draw_mean_colours(View<const float, 3> image, LabelView labels) {
  std::vector<detail::Colour> colours;
  for (const RegionStatistics& region : measure_regions(labels, image)) {
    colours.resize(region.label + 1);
    colours.back() = detail::colour_of(region.mean);
  }
  const auto [height, width] = labels.shape();
  Array<float, 3> picture({height, width, 3});
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      const std::int32_t label = labels(y, x);
      const auto is_other = [&](std::int32_t next) { return next != label && next != 0; };
      if (label != 0 && !is_other(labels(std::min(y + 1, height - 1), x)) &&
          !is_other(labels(y, std::min(x + 1, width - 1)))) {
        std::ranges::copy(colours[label], &picture(y, x, 0));
      }
    }
  }
  return picture;
}

std::int32_t background_of(LabelView labels) {
  const Index height = labels.shape(0);
  const Index width = labels.shape(1);
  const auto is_outside = [&](Index y, Index x) {
    return y < 0 || y == height || x < 0 || x == width || labels(y, x) == 0;
  };
  std::map<std::int32_t, Index> lengths{{0, 0}};
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      for (const auto& [row, column] : {std::pair(y - 1, x), {y + 1, x}, {y, x - 1}, {y, x + 1}}) {
        if (labels(y, x) != 0 && is_outside(row, column)) ++lengths[labels(y, x)];
      }
    }
  }
  return std::ranges::max_element(lengths, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

Array<float, 3> draw_cutout(View<const float, 3> image, LabelView labels,
                            const std::vector<std::int32_t>& removed) {
  Array<float, 3> picture({labels.shape(0), labels.shape(1), 4});
  for (Index y = 0; y < labels.shape(0); ++y) {
    for (Index x = 0; x < labels.shape(1); ++x) {
      // Removed pixels stay black, so that the file does not reveal them under its alpha.
      if (labels(y, x) == 0 || std::ranges::find(removed, labels(y, x)) != removed.end()) continue;
      for (Index channel = 0; channel < 3; ++channel)
        picture(y, x, channel) = image(y, x, channel % image.shape(2));
      picture(y, x, 3) = 1;
    }
  }
  return picture;
}

}  // namespace damascene::cli
