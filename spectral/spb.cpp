#include <damascene/spectral.hpp>

#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/kernel_math.hpp"
#include "core/staging.hpp"
#include "spb_ops.hpp"

namespace damascene {
namespace detail {

std::vector<double> derivative_filter(int orientation) {
  // Berkeley's code samples the filter finely, on a grid of this spacing.
  constexpr double spacing = 3.45 * std::numbers::sqrt2 * 1.01 / 246;
  constexpr int subdivisions = 10;
  const BoundaryFrame frame(orientation);
  return l1_normalised(with_zero_mean(tabulate_square(derivative_radius, [&](int dy, int dx) {
    double sum = 0;
    for (int i = 0; i < subdivisions; ++i) {
      for (int j = 0; j < subdivisions; ++j) {
        const double y = dy + (i + 0.5) / subdivisions - 0.5;
        const double x = dx + (j + 0.5) / subdivisions - 0.5;
        const double along = std::round(frame.along(y, x) / spacing) * spacing;
        const double across = std::round(frame.across(y, x) / spacing) * spacing;
        sum += across * gaussian(along * along + across * across, 1);
      }
    }
    return sum;
  })));
}

namespace {

constexpr const char* spb_stage = "spb";
constexpr double min_eigenvalue = 1e-7;

struct DerivativeTable {
  explicit DerivativeTable(Context& /*context*/) {
    for (int orientation = 0; orientation < orientations; ++orientation) {
      const std::vector<double> filter = derivative_filter(orientation);
      for (int tap = 0; tap < derivative_taps; ++tap)
        op.taps[tap][orientation] = static_cast<float>(filter[tap]);
    }
  }
  SumDerivatives op{};
};

}  // namespace
}  // namespace detail

void rescale_eigenvectors(Context& context, View<float, 3> vectors) {
  using namespace detail;
  Staging staging(context);
  staging.read_and_write(vectors);
  require_view(context, spb_stage, "vectors", vectors);
  const auto extremes = plane_maxima(context, vectors.shape(), VectorExtremes{vectors});
  for_each(context, vectors.shape(), RescaleVectors{extremes.data(), vectors});
}

void spectral_pb(Context& context, View<const float, 3> vectors,
                 const std::vector<double>& eigenvalues, View<float, 3> spb) {
  using namespace detail;
  const Staging staging(context, vectors, spb);
  require_view(context, spb_stage, "vectors", vectors,
               {std::ssize(eigenvalues), vectors.shape(1), vectors.shape(2)});
  require_view(context, spb_stage, "spb", spb, {orientations, vectors.shape(1), vectors.shape(2)});
  std::vector<float> weights;
  weights.reserve(eigenvalues.size());
  for (const double eigenvalue : eigenvalues) {
    weights.push_back(eigenvalue >= min_eigenvalue ? static_cast<float>(1 / std::sqrt(eigenvalue))
                                                   : 0);
  }
  const auto uploaded = upload_vector(context, weights);
  SumDerivatives op = resource<DerivativeTable>(context).op;
  op.vectors = vectors;
  op.weights = uploaded.data();
  op.spb = spb;
  DAMASCENE_DISPATCH(sum_derivatives, context, op);
}

}  // namespace damascene
