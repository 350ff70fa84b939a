// This header declares the detector's internal contour steps, and the public steps' workspaces.
#pragma once
#include <damascene/array.hpp>

#include "contours/calibration.hpp"

namespace damascene::detail {

inline constexpr const char* contours_stage = "contours";

/// Clears `thinned_mpb` where the image has one flat colour all around.
void drop_flat_contours(Context& context, View<const float, 3> image, View<float, 2> thinned_mpb);

/// Turns another detector's `oriented` edges into gPb, by adding a bounded fraction of `spb`.
void combine_edges_and_spb(Context& context, View<const float, 3> spb, View<float, 3> oriented);

/// Returns a copy whose values are clamped to [0, 1].
Array<float, 2> clamped(Context& context, View<const float, 2> map);

/// Gives what `thin_to_skeleton` gives, for maps [image][y][x] in the context's memory, but never
/// waits. It is only fast for contours, which are nowhere thick. The two may be the same array.
void thin_contours(Context& context, View<const float, 3> maps, View<float, 3> thin);
void thin_contours(Context& context, View<float, 2> map);

Index suppress_nonmaxima_bytes(const Shape<2>& size);
Index orient_edges_bytes(const Shape<2>& size);
Index thin_to_skeleton_bytes(const Shape<2>& size);

inline constexpr Index flat_radius = 4;
/// Marks a network's logits as flat where the `colours` [channel][y][x] are the same within
/// `flat_radius`. A tile's logits begin at the pixel (`top`, `left`) of the colours.
void clear_flat_logits(Context& context, View<const float, 3> colours, View<float, 2> logits,
                       Index top = 0, Index left = 0);
void clear_flat_logits(Context& context, View<const std::uint8_t, 3> colours,
                       View<float, 2> logits);

/// Clears the flat `logits` of `images` [image][y][x][channel], and reads from them what a
/// `RidgeField` with the rule `concave` would. Either map may be empty.
void read_batch_maps(Context& context, View<const float, 4> images, View<float, 3> logits,
                     const Calibration& calibration, View<float, 3> soft, View<float, 3> contours);

}  // namespace damascene::detail
