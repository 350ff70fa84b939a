// The networks learned from images of about 500 pixels. A camera's photograph has many more pixels
// than detail, and shows its objects best when it is reduced. Any other image would lose by that.
#pragma once
#include <functional>

#include "input/stored_image.hpp"

namespace damascene::detail {

/// Says whether an image has as many pixels as a camera's photograph.
bool may_be_reduced(const Shape<2>& size);
/// Returns the longer side of such an image when it is reduced.
Index reduced_side(const Shape<2>& size);

/// A `Patch` has some pixels of a prepared image, in host memory.
struct Patch {
  Array<float, 3> colours;      ///< They are gray or RGB.
  Array<std::uint8_t, 2> mask;  ///< The mask is empty if no pixel is left out.
};
/// Copies bytes or floats, and their mask.
Patch patch_of(Context& context, const StoredImage& prepared);

using ReadPatch = std::function<Patch(const Grid&)>;
/// Returns the thin map of a patch at its own size.
using FindContours = std::function<Array<float, 2>(const Patch&)>;

/// Judges by some rows, a thumbnail and four tiles, so the image need not be in memory.
bool gains_from_reducing(Context& context, const Shape<2>& size, const ReadPatch& read,
                         const FindContours& detect);

}  // namespace damascene::detail
