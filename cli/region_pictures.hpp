// These functions draw label maps whose labels are small positive numbers, or 0 where masked.
#pragma once
#include <vector>

#include <damascene/array.hpp>

namespace damascene::cli {

using LabelView = View<const std::int32_t, 2>;

/// Draws each region in its mean colour, with dark outlines.
Array<float, 3> draw_mean_colours(View<const float, 3> image, LabelView labels);

/// Returns the label that covers most of the border of the image's valid pixels.
std::int32_t background_of(LabelView labels);

/// Returns the image as RGBA, transparent where the label is 0 or one of `removed`.
Array<float, 3> draw_cutout(View<const float, 3> image, LabelView labels,
                            const std::vector<std::int32_t>& removed);

}  // namespace damascene::cli
