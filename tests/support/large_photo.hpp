// Whether an image is reduced depends on what it shows, so such tests need a real photograph.
#pragma once
#include <cmath>

#include <damascene/io.hpp>

namespace damascene::test {

inline Array<float, 3> example_photo() {
  return read_image(DAMASCENE_SOURCE_DIR "/examples/coffee.ppm");
}

/// Returns the example, enlarged until its edges are as soft as a camera's.
inline Array<float, 3> large_photo(Index height = 1200, Index width = 1800) {
  const Array<float, 3> small = example_photo();
  Array<float, 3> large({height, width, 3});
  const auto place = [&](Index at, int axis) {
    const Index scaled = at * (small.shape(axis) - 1), side = large.shape(axis);
    return std::pair(scaled / side, static_cast<float>(scaled % side) / static_cast<float>(side));
  };
  for (Index y = 0; y < height; ++y) {
    const auto [row, down] = place(y, 0);
    for (Index x = 0; x < width; ++x) {
      const auto [column, right] = place(x, 1);
      for (Index channel = 0; channel < 3; ++channel) {
        const float* corner = &small(row, column, channel);
        const float* below = corner + small.stride(0);
        large(y, x, channel) = std::lerp(std::lerp(corner[0], corner[3], right),
                                         std::lerp(below[0], below[3], right), down);
      }
    }
  }
  return large;
}

}  // namespace damascene::test
