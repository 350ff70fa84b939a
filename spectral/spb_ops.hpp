#pragma once
#include <vector>

#include <damascene/context.hpp>

#include "core/for_each.hpp"
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

inline constexpr int derivative_radius = 3;
inline constexpr int derivative_side = 2 * derivative_radius + 1;
/// The filters are odd, so the offsets after the centre determine them.
inline constexpr int derivative_taps = derivative_side * derivative_side / 2;

/// Returns one oriented derivative filter as a square, row by row.
std::vector<double> derivative_filter(int orientation);

/// Gives the sort keys of each vector's maximum and of its negated minimum.
struct VectorExtremes {
  static constexpr KernelName name{"spb", "vector_extremes"};
  View<const float, 3> vectors;

  DAMASCENE_PORTABLE Keys<2> operator()(Index plane, Index y, Index x) const {
    return {sort_key(vectors(plane, y, x)), sort_key(-vectors(plane, y, x))};
  }
};

struct RescaleVectors {
  static constexpr KernelName name{"spb", "rescale_vectors"};
  const std::uint64_t* extremes;
  View<float, 3> vectors;

  DAMASCENE_PORTABLE void operator()(Index plane, Index y, Index x) const {
    const float highest = from_sort_key(extremes[2 * plane]);
    const float lowest = -from_sort_key(extremes[2 * plane + 1]);
    const float range = highest - lowest;
    const bool constant = range <= 1e-4F * max(highest, -lowest);
    vectors(plane, y, x) = constant ? 0.0F : (vectors(plane, y, x) - lowest) / range;
  }
};

struct SumDerivatives {
  static constexpr KernelName name{"spb", "sum_derivatives"};
  View<const float, 3> vectors;
  const float* weights;
  View<float, 3> spb;
  float taps[derivative_taps][orientations];

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    Index rows[derivative_side];
    Index columns[derivative_side];
    DAMASCENE_UNROLL
    for (int i = 0; i < derivative_side; ++i) {
      rows[i] = mirror(y + i - derivative_radius, vectors.shape(1)) * vectors.stride(1);
      columns[i] = mirror(x + i - derivative_radius, vectors.shape(2)) * vectors.stride(2);
    }
    float sums[orientations] = {};
    for (Index vector = 0; vector < vectors.shape(0); ++vector) {
      if (weights[vector] == 0) continue;
      const float* plane = &vectors(vector, 0, 0);
      float derivatives[orientations] = {};
      differentiate([&](int row, int column) { return plane[rows[row] + columns[column]]; },
                    derivatives);
      DAMASCENE_UNROLL
      for (int o = 0; o < orientations; ++o) sums[o] += weights[vector] * fabsf(derivatives[o]);
    }
    DAMASCENE_UNROLL
    for (int o = 0; o < orientations; ++o) spb(o, y, x) = sums[o];
  }

  /// `at(row, column)` reads the 7x7 window, as a float or as a SIMD vector of floats.
  template <class Value, class Read>
  DAMASCENE_PORTABLE void differentiate(const Read& at, Value (&derivatives)[orientations]) const {
    constexpr int last = derivative_side - 1;
    DAMASCENE_UNROLL
    for (int tap = 0; tap < derivative_taps; ++tap) {
      const int row = tap / derivative_side;
      const int column = tap % derivative_side;
      const Value difference = at(row, column) - at(last - row, last - column);
      DAMASCENE_UNROLL
      for (int o = 0; o < orientations; ++o) derivatives[o] += taps[tap][o] * difference;
    }
  }
};

namespace cpu {
void sum_derivatives(Context& context, const SumDerivatives& op);
}
namespace cuda {
void sum_derivatives(Context& context, const SumDerivatives& op);
}

}  // namespace damascene::detail
