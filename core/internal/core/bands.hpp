#pragma once
#include <damascene/view.hpp>

namespace damascene::detail {

/// An image's first three bands are its colours. If it has fewer, the first is its gray.
constexpr Index colour_bands(Index bands) {
  return bands < 3 ? 1 : 3;
}

/// Returns a map as an image of one band.
template <class T>
View<T, 3> as_image(View<T, 2> map) {
  return {
      map.data(), {map.shape(0), map.shape(1), 1}, {map.stride(0), map.stride(1), 1}, map.memory()};
}

inline View<const float, 3> colours_of(View<const float, 3> image) {
  return image.slice(2, 0, colour_bands(image.shape(2)));
}

}  // namespace damascene::detail
