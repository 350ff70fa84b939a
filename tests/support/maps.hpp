// These helpers make tiny maps, and the bytes of image files.
#pragma once
#include <cmath>
#include <map>
#include <string>

#include "tests/support/support.hpp"

namespace damascene::test {

/// Returns a map with vertical lines. `columns` gives each line's column and strength.
inline Array<float, 2> lines(const std::map<Index, float>& columns,
                             const Shape<2>& size = {20, 30}) {
  Array<float, 2> map(size);
  for (Index y = 0; y < size[0]; ++y) {
    for (const auto& [x, strength] : columns) map(y, x) = strength;
  }
  return map;
}

inline std::string ppm_of(View<const float, 3> image) {
  std::string bytes =
      "P6\n" + std::to_string(image.shape(1)) + " " + std::to_string(image.shape(0)) + "\n255\n";
  for (const double value : values_of(image)) bytes += static_cast<char>(std::lround(value * 255));
  return bytes;
}

inline std::string pgm_of(View<const float, 2> map, float maximum = 255) {
  std::string bytes =
      "P5 " + std::to_string(map.shape(1)) + " " + std::to_string(map.shape(0)) + " 255\n";
  for (const double value : values_of(map))
    bytes += static_cast<char>(std::lround(value * maximum));
  return bytes;
}

}  // namespace damascene::test
