// Tiny maps for the scorer's tests.
#pragma once
#include <cmath>
#include <map>
#include <string>

#include "tests/support/support.hpp"

namespace damascene::test {

/// A map with vertical lines: column to strength.
inline Array<float, 2> lines(const std::map<Index, float>& columns,
                             const Shape<2>& size = {20, 30}) {
  Array<float, 2> map(size);
  for (Index y = 0; y < size[0]; ++y) {
    for (const auto& [x, strength] : columns) map(y, x) = strength;
  }
  return map;
}

inline std::string pgm_of(View<const float, 2> map, float maximum = 255) {
  std::string bytes =
      "P5 " + std::to_string(map.shape(1)) + " " + std::to_string(map.shape(0)) + " 255\n";
  for (const double value : values_of(map))
    bytes += static_cast<char>(std::lround(value * maximum));
  return bytes;
}

}  // namespace damascene::test
