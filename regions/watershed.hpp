// The oriented watershed weights the lines between the basins of gPb along their own direction.
// All arrays lie in the context's memory.
#pragma once
#include "core/host_context.hpp"
#include "flood.hpp"

namespace damascene::detail {

/// Returns the interior of a plane that has a border of one pixel.
template <class T>
View<T, 2> inside_border(const View<T, 2>& plane) {
  return plane.crop({1, 1, plane.shape(0) - 2, plane.shape(1) - 2});
}

/// Returns a copy in the host's pool, and waits for the device.
template <class T>
Array<std::remove_const_t<T>, 2> on_host(Context& context, View<T, 2> plane) {
  Array<std::remove_const_t<T>, 2> result(host_context(context), plane.shape());
  copy(context, plane, result);
  return result;
}

/// Returns 1 on the watershed lines of Meyer's 8-connected flooding, with a border of 0.
Array<std::uint8_t, 2> watershed_lines(Context& context, View<const float, 3> oriented);
Index watershed_bytes(const Context& context, const Shape<2>& size);

/// Returns each line pixel's strength, and 0 elsewhere, without a border.
Array<float, 2> oriented_watershed(Context& context, View<const float, 3> oriented);

}  // namespace damascene::detail
