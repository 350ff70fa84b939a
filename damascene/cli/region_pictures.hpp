// Pictures of a label map whose labels are small positive numbers.
#pragma once
#include <array>
#include <string>
#include <vector>

#include <damascene/array.hpp>

namespace damascene::cli {

using LabelView = View<const std::int32_t, 2>;
using Colour = std::array<float, 3>;

struct Region {
  Index pixels = 0;
  Colour mean{};
};

/// By label.
std::vector<Region> measure_regions(View<const float, 3> image, LabelView labels);

/// Such as #ff8000.
std::string hex_of(const Colour& colour);

/// Each region in its mean colour, with dark outlines.
Array<float, 3> draw_mean_colours(LabelView labels, const std::vector<Region>& regions);

/// The label that holds most of the image's rim.
std::int32_t background_of(LabelView labels);

/// RGBA, and transparent where the label is one of `removed`.
Array<float, 3> draw_cutout(View<const float, 3> image, LabelView labels,
                            const std::vector<std::int32_t>& removed);

}  // namespace damascene::cli
