// This header declares the detector's internal contour steps, and the public steps' workspaces.
#pragma once
#include <damascene/array.hpp>

#include "core/portable.hpp"

namespace damascene::detail {

inline constexpr const char* contours_stage = "contours";

/// Clears `thinned_mpb` where the image has one flat colour all around.
void drop_flat_contours(Context& context, View<const float, 3> image, View<float, 2> thinned_mpb);

/// Turns another detector's `oriented` edges into gPb, by adding a bounded fraction of `spb`.
void combine_edges_and_spb(Context& context, View<const float, 3> spb, View<float, 3> oriented);

/// Returns a copy whose values are clamped to [0, 1].
Array<float, 2> clamped(Context& context, View<const float, 2> map);

/// Works like `thin_to_skeleton` on maps [image][y][x] in the context's memory.
void thin_maps(Context& context, View<const float, 3> maps, View<float, 3> thin);

Index suppress_nonmaxima_bytes(const Shape<2>& size);
Index orient_edges_bytes(const Shape<2>& size);
Index thin_to_skeleton_bytes(const Shape<2>& size);

inline constexpr Index flat_radius = 4;

/// Says whether `colours` [channel][y][x] are the same within `flat_radius` of a pixel's corner.
template <class Sample>
DAMASCENE_PORTABLE bool is_flat(const View<const Sample, 3>& colours, Index y, Index x) {
  const Index top = max(y - flat_radius + 1, 0),
              bottom = min(y + flat_radius, colours.shape(1) - 1);
  const Index left = max(x - flat_radius + 1, 0),
              right = min(x + flat_radius, colours.shape(2) - 1);
  // A JPEG's sky is flat in blocks, which the corners tell from a flat area.
  const Sample first = colours(0, top, left);
  const Sample corners[] = {colours(0, top, right), colours(0, bottom, left),
                            colours(0, bottom, right)};
  if (first != corners[0] || first != corners[1] || first != corners[2]) return false;
  for (Index colour = 0; colour < colours.shape(0); ++colour) {
    const Sample own = colours(colour, y, x);
    for (Index row = top; row <= bottom; ++row) {
      const Sample* samples = &colours(colour, row, left);
      const auto last = static_cast<int>(right - left);
      int differing = 0;
      DAMASCENE_UNROLL
      for (int i = 0; i < 2 * flat_radius; ++i)
        differing += samples[min(i, last) * colours.stride(2)] != own ? 1 : 0;
      if (differing != 0) return false;
    }
  }
  return true;
}

/// Marks a network's logits as flat where the `colours` [channel][y][x] are the same within
/// `flat_radius`. A tile's logits begin at the pixel (`top`, `left`) of the colours.
void clear_flat_logits(Context& context, View<const float, 3> colours, View<float, 2> logits,
                       Index top = 0, Index left = 0);
void clear_flat_logits(Context& context, View<const std::uint8_t, 3> colours,
                       View<float, 2> logits);

}  // namespace damascene::detail
