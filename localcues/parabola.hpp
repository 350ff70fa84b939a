// The fit's value at the centre is a linear function of three sums over the ellipse: of the cue,
// of p x cue and of p^2 x cue, where p runs across the boundary. The function depends only on how
// the image's border clips the ellipse, so it is tabulated once, and border pixels cost no more.
#pragma once
#include <vector>

#include <damascene/array.hpp>

#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

/// An `EllipseTap` follows the centre in row order. Its opposite, at -p, is in the ellipse too.
struct alignas(16) EllipseTap {
  int dy;
  int dx;
  float p;
  float p_squared;
};

/// A `TapRun` is a few taps below each other, from the first one on. A GPU thread fits a column of
/// pixels, so each value that it loads serves several of them.
struct alignas(8) TapRun {
  static constexpr int max_length = 4;
  std::int16_t dy, dx;
  float p;
};

/// `FitWeights` multiply the three sums. All are 0 where the clipped ellipse
/// determines no parabola.
struct alignas(16) FitWeights {
  float sum;
  float first_moment;
  float second_moment;
  float padding = 0;  ///< The padding is initialised because the GPU loads all 16 bytes.

  DAMASCENE_PORTABLE float apply(float centre, float total, float first, float second) const {
    return sum == 0 ? centre : fmaf(sum, total, fmaf(first_moment, first, second_moment * second));
  }
};

template <class Value>
struct Moments {
  Value sum;
  Value first{};
  Value second{};

  DAMASCENE_PORTABLE void add(const EllipseTap& tap, Value after, Value before) {
    sum += after + before;
    first += tap.p * (after - before);
    second += tap.p_squared * (after + before);
  }
};

/// A `ParabolaFit` holds one radius's ellipses and weights, for images of one size.
struct ParabolaFit {
  int radius;
  const EllipseTap* taps;
  int first_tap[orientations + 1];
  /// The runs hold the same taps or their opposites, by orientation and then by length.
  const TapRun* runs;
  int first_run[orientations * TapRun::max_length + 1];
  float p_per_row[orientations];
  int halo_y[orientations];
  int halo_x[orientations];
  /// The weights are [orientation][y][x] for an image with the same borders, but with at most one
  /// interior row and column.
  View<FitWeights, 3> weights;

  DAMASCENE_PORTABLE const FitWeights& weights_at(int orientation, Index y, Index x,
                                                  const Shape<2>& size) const {
    const auto shrink = [&](Index position, Index length, Index short_length) {
      return position < radius ? position : max(position - (length - short_length), radius);
    };
    return weights(orientation, shrink(y, size[0], weights.shape(1)),
                   shrink(x, size[1], weights.shape(2)));
  }
};

struct SolveFitWeights {
  static constexpr KernelName name{"parabola", "solve_fit_weights"};
  ParabolaFit fit;

  DAMASCENE_PORTABLE void operator()(Index orientation, Index y, Index x) const {
    double m[5] = {1};  // `m` holds the sums of p^0 to p^4.
    for (int index = fit.first_tap[orientation]; index < fit.first_tap[orientation + 1]; ++index) {
      const EllipseTap tap = fit.taps[index];
      for (Index side = -1; side <= 1; side += 2) {
        if (!within(y + side * tap.dy, fit.weights.shape(1)) ||
            !within(x + side * tap.dx, fit.weights.shape(2)))
          continue;
        double power = 1;
        for (double& sum : m) {
          sum += power;
          power *= static_cast<double>(side) * tap.p;
        }
      }
    }
    // Divided by the determinant, a, b and c are the first row of the normal matrix's inverse.
    const double a = m[2] * m[4] - m[3] * m[3];
    const double b = m[2] * m[3] - m[1] * m[4];
    const double c = m[1] * m[3] - m[2] * m[2];
    const double determinant = m[0] * a + m[1] * b + m[2] * c;
    const double scale = determinant > 1e-5 * m[0] * m[0] * m[0] ? 1 / determinant : 0;
    fit.weights(orientation, y, x) = {static_cast<float>(a * scale), static_cast<float>(b * scale),
                                      static_cast<float>(c * scale)};
  }
};

/// Returns the fit for a radius and an image size. Its tables are valid until the next call
/// with this context.
ParabolaFit parabola_fit(Context& context, int radius, const Shape<2>& size);

struct ParabolaProblem {
  View<const float, 4> gradients;
  View<float, 4> fitted;
  const std::vector<int>& radii;
  Rect region;

  Shape<2> size() const { return {gradients.shape(2), gradients.shape(3)}; }
};

/// A `SummedFit` fits weighted sums of gradients that share a radius. The fit is linear, so a sum
/// costs no more than one of its terms.
struct SummedFit {
  static constexpr int max_terms = 4;
  static constexpr int max_sums = 2;
  struct Sum {
    float weights[max_terms];
    View<float, 3> fitted;
  };

  int radius;
  Rect region;
  bool adds;  ///< If `adds` is set, the results are added to what `fitted` holds.
  int term_count;
  /// Each term is [8][y][x], and all have the same strides.
  View<const float, 3> terms[max_terms];
  int sum_count;
  Sum sums[max_sums];

  Shape<2> size() const { return {terms[0].shape(1), terms[0].shape(2)}; }
};

/// Returns the bytes of the table that the context keeps for each radius.
Index fit_table_bytes(int radius);

namespace cpu {
Index fit_bytes(const Context& context, const Shape<2>& region, int radius);
void compute_fits(Context& context, const ParabolaProblem& problem);
void fit_sums(Context& context, const SummedFit& problem);
}  // namespace cpu
namespace cuda {
void compute_fits(Context& context, const ParabolaProblem& problem);
void fit_sums(Context& context, const SummedFit& problem);
}  // namespace cuda

}  // namespace damascene::detail
