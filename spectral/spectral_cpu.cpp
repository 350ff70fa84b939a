#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "spectral/spb_ops.hpp"

namespace damascene::detail::cpu {
namespace {

/// Pixels `x` to `x + lanes`, whose windows lie within their rows.
DAMASCENE_PORTABLE void sum_inside(const SumDerivatives& op, Index y, Index x) {
  Index rows[derivative_side];
  for (int i = 0; i < derivative_side; ++i) {
    rows[i] = mirror(y + i - derivative_reach, op.vectors.shape(1)) * op.vectors.stride(1);
  }
  Floats sums[orientations] = {};
  for (Index vector = 0; vector < op.vectors.shape(0); ++vector) {
    if (op.weights[vector] == 0) continue;
    const float* window = &op.vectors(vector, 0, x - derivative_reach);
    Floats derivatives[orientations] = {};
    op.differentiate([&](int row, int column) { return load(window + rows[row] + column); },
                     derivatives);
    for (int o = 0; o < orientations; ++o) {
      sums[o] += op.weights[vector] * (derivatives[o] < 0 ? -derivatives[o] : derivatives[o]);
    }
  }
  for (int o = 0; o < orientations; ++o) {
    for (int lane = 0; lane < lanes; ++lane) op.spb(o, y, x + lane) = sums[o][lane];
  }
}

DAMASCENE_VECTORISED void sum_row(const SumDerivatives& op, Index y) {
  const Index width = op.vectors.shape(2);
  for (Index x = 0; x < width;) {
    if (op.vectors.stride(2) == 1 && x >= derivative_reach &&
        x + lanes + derivative_reach <= width) {
      sum_inside(op, y, x);
      x += lanes;
    } else {
      op(0, y, x++);
    }
  }
}

}  // namespace

void sum_derivatives(Context& context, const SumDerivatives& op) {
  parallel_for(context, op.spb.shape(1), [&](Index y) { sum_row(op, y); });
}

}  // namespace damascene::detail::cpu
