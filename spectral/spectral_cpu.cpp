#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "spb_ops.hpp"

namespace damascene::detail::cpu {
namespace {

/// Writes sPb for the `Lanes` pixels from `x` on, whose windows must lie within their rows.
template <int Lanes>
void sum_inside(const SumDerivatives& op, Index y, Index x) {
  Index rows[derivative_side];
  for (int i = 0; i < derivative_side; ++i) {
    rows[i] = mirror(y + i - derivative_radius, op.vectors.shape(1)) * op.vectors.stride(1);
  }
  Floats<Lanes> sums[orientations] = {};
  for (Index vector = 0; vector < op.vectors.shape(0); ++vector) {
    if (op.weights[vector] == 0) continue;
    const float* window = &op.vectors(vector, 0, x - derivative_radius);
    Floats<Lanes> derivatives[orientations] = {};
    op.differentiate(
        [&](int row, int column) { return load<Floats<Lanes>>(window + rows[row] + column); },
        derivatives);
    for (int o = 0; o < orientations; ++o) {
      sums[o] += op.weights[vector] * (derivatives[o] < 0 ? -derivatives[o] : derivatives[o]);
    }
  }
  for (int o = 0; o < orientations; ++o) {
    float values[Lanes];
    store(values, sums[o]);
    write_run<Lanes>(values, Lanes, &op.spb(o, y, x), op.spb.stride(2));
  }
}

template <int Lanes>
void sum_row(const SumDerivatives& op, Index y) {
  const Index width = op.vectors.shape(2);
  const Index last_vector = width - derivative_radius - Lanes;
  const bool fits_vectors = op.vectors.stride(2) == 1 && last_vector >= derivative_radius;
  for (Index x = 0; x < width;) {
    if (fits_vectors && x >= derivative_radius && x < width - derivative_radius) {
      // Overlapping the previous vector costs less than finishing with single pixels.
      x = min(x, last_vector);
      sum_inside<Lanes>(op, y, x);
      x += Lanes;
    } else {
      op(0, y, x++);
    }
  }
}

}  // namespace

void sum_derivatives(Context& context, const SumDerivatives& op) {
  parallel_for(context, op.spb.shape(1), [&](Index y) {
    vectorised([&]<class Unit>(Unit) { sum_row<Unit::lanes>(op, y); });
  });
}

}  // namespace damascene::detail::cpu
