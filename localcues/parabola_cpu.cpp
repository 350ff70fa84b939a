#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "localcues/parabola.hpp"

namespace damascene::detail::cpu {
namespace {

constexpr Index band_rows = 64;
constexpr Index vectors = 3;
constexpr Index step = vectors * lanes;

/// `centres` is row `y` of the region, inside zeros where the image ends.
DAMASCENE_VECTORISED void fit_row(const ParabolaProblem& problem, const ParabolaFit& fit,
                                  int orientation, Index y, const float* centres, Index pitch,
                                  View<float, 1> fitted) {
  const Rect& region = problem.region;
  const Shape<2> size = problem.size();
  for (Index first = 0; first < region.width; first += step) {
    Moments<Floats> moments[vectors];
    for (Index i = 0; i < vectors; ++i) moments[i].sum = load(centres + first + i * lanes);
    for (int index = fit.first_tap[orientation]; index < fit.first_tap[orientation + 1]; ++index) {
      const EllipseTap& tap = fit.taps[index];
      const Index offset = tap.dy * pitch + tap.dx;
      DAMASCENE_UNROLL
      for (Index i = 0; i < vectors; ++i) {
        const float* centre = centres + first + i * lanes;
        moments[i].add(tap, load(centre + offset), load(centre - offset));
      }
    }
    float sums[3][step];
    for (Index i = 0; i < vectors; ++i) {
      store(sums[0] + i * lanes, moments[i].sum);
      store(sums[1] + i * lanes, moments[i].first);
      store(sums[2] + i * lanes, moments[i].second);
    }
    for (Index i = 0, x = first; i < step && x < region.width; ++i, ++x) {
      fitted(x) = fit.weights_at(orientation, region.y + y, region.x + x, size)
                      .apply(centres[x], sums[0][i], sums[1][i], sums[2][i]);
    }
  }
}

void fit_band(const ParabolaProblem& problem, const ParabolaFit& fit, Index scale, int orientation,
              Index first_row) {
  const Rect& region = problem.region;
  const View<const float, 2> plane = problem.gradients[scale][orientation];
  const Index rows = smaller(band_rows, region.height - first_row);
  const Index reach_y = fit.reach_y[orientation];
  const Index reach_x = fit.reach_x[orientation];
  const Index pitch = round_up(region.width, step) + 2 * reach_x;
  const Index left = region.x - reach_x;

  std::vector<float> padded((rows + 2 * reach_y) * pitch);
  for (Index row = 0; row < rows + 2 * reach_y; ++row) {
    const Index y = region.y + first_row + row - reach_y;
    if (!within(y, plane.shape(0))) continue;
    for (Index x = larger(left, 0), end = smaller(left + pitch, plane.shape(1)); x < end; ++x) {
      padded[row * pitch + x - left] = plane(y, x);
    }
  }
  for (Index row = 0; row < rows; ++row) {
    fit_row(problem, fit, orientation, first_row + row, &padded[(row + reach_y) * pitch + reach_x],
            pitch, problem.fitted[scale][orientation][first_row + row]);
  }
}

}  // namespace

void compute_fits(Context& context, const ParabolaProblem& problem) {
  for (Index scale = 0; scale < std::ssize(problem.radii); ++scale) {
    const ParabolaFit fit = parabola_fit(context, problem.radii[scale], problem.size());
    parallel_for(context, divide_up(problem.region.height, band_rows) * orientations,
                 [&](Index task) {
                   fit_band(problem, fit, scale, static_cast<int>(task % orientations),
                            task / orientations * band_rows);
                 });
  }
}

}  // namespace damascene::detail::cpu
