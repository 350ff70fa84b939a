// The oriented watershed: the lines between the basins of gPb, weighted along their own direction.
#pragma once
#include "core/host_context.hpp"

namespace damascene::detail {

/// A plane with a rim of one pixel, as the pixels within it.
template <class T>
View<T, 2> inside_rim(const View<T, 2>& plane) {
  return plane.crop({1, 1, plane.shape(0) - 2, plane.shape(1) - 2});
}

/// 1 on the lines of Meyer's flooding, 8-connected. In host memory, with a rim of 0.
Array<std::uint8_t, 2> watershed_lines(Context& context, View<const float, 3> oriented);

/// Splits the lines into nearly straight arcs, and gives each pixel a bit for the orientation of
/// each arc through it. In host memory, with a rim.
Array<std::uint8_t, 2> orient_arcs(Context& context, View<const std::uint8_t, 2> lines);

/// Each line pixel's strength, and 0 elsewhere. In host memory, without a rim.
Array<float, 2> oriented_watershed(Context& context, View<const float, 3> oriented);

}  // namespace damascene::detail
