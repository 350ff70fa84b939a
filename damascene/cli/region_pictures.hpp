// Pictures of a label map whose labels are small positive numbers.
#pragma once
#include <vector>

#include <damascene/array.hpp>

namespace damascene::cli {

using LabelView = View<const std::int32_t, 2>;

/// Each region in its mean colour, with dark outlines.
Array<float, 3> draw_mean_colours(View<const float, 3> image, LabelView labels);

/// The label that holds most of the image's rim.
std::int32_t background_of(LabelView labels);

/// RGBA, and transparent where the label is one of `removed`.
Array<float, 3> draw_cutout(View<const float, 3> image, LabelView labels,
                            const std::vector<std::int32_t>& removed);

}  // namespace damascene::cli
