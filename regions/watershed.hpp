// The oriented watershed weights the lines between the basins of gPb along their own direction.
#pragma once
#include "core/host_context.hpp"

namespace damascene::detail {

/// Returns the interior of a plane that has a rim of one pixel.
template <class T>
View<T, 2> inside_rim(const View<T, 2>& plane) {
  return plane.crop({1, 1, plane.shape(0) - 2, plane.shape(1) - 2});
}

/// Returns 1 on the watershed lines of Meyer's 8-connected flooding.
/// The result lies in host memory, and has a rim of 0.
Array<std::uint8_t, 2> watershed_lines(Context& context, View<const float, 3> oriented);

/// Splits the lines into nearly straight arcs, and gives each pixel a bit for the orientation of
/// each arc through it. The result lies in host memory, and has a rim.
Array<std::uint8_t, 2> orient_arcs(Context& context, View<const std::uint8_t, 2> lines);

/// Returns each line pixel's strength, and 0 elsewhere, in host memory and without a rim.
Array<float, 2> oriented_watershed(Context& context, View<const float, 3> oriented);

}  // namespace damascene::detail
