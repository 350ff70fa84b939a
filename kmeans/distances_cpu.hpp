#pragma once
#include "core/simd.hpp"

namespace damascene::detail::cpu {

/// Adds up the squared distances from a few points, from `first` on, to the leading columns of
/// `centres` [dimension][centre]. The last point before `end` stands in for any beyond it.
template <class Lanes, int Points, int Vectors>
DAMASCENE_PORTABLE void add_squared_distances(View<const float, 2> points, Index first, Index end,
                                              const float* centres, Index pitch,
                                              Lanes (&distances)[Points][Vectors]) {
  constexpr int lanes = sizeof(Lanes) / sizeof(float);
  for (Index dimension = 0; dimension < points.shape(1); ++dimension, centres += pitch) {
    DAMASCENE_UNROLL
    for (int i = 0; i < Points; ++i) {
      const float value = points(min(first + i, end - 1), dimension);
      DAMASCENE_UNROLL
      for (int vector = 0; vector < Vectors; ++vector) {
        const auto difference = value - load<Lanes>(centres + vector * lanes);
        distances[i][vector] += difference * difference;
      }
    }
  }
}

}  // namespace damascene::detail::cpu
