#include <algorithm>

#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "parabola.hpp"

namespace damascene::detail::cpu {
namespace {

constexpr Index band_rows = 16;
constexpr Index max_lanes = 16;

/// A `Band` holds some rows of one sum and orientation, padded with zeros beyond the image.
class Band {
 public:
  static Index pitch_for(const Rect& region, Index halo_x) {
    return round_up(region.width, max_lanes) + 2 * round_up(halo_x, max_lanes);
  }

  Band(const SummedFit& problem, const ParabolaFit& fit, const SummedFit::Sum& sum, int orientation,
       Index first_row, float* scratch)
      : problem_(problem),
        fit_(fit),
        orientation_(orientation),
        first_row_(first_row),
        rows_(min(band_rows, problem.region.height - first_row)),
        pitch_(pitch_for(problem.region, fit.halo_x[orientation])),
        fitted_(sum.fitted[orientation]) {
    const Index halo_y = fit.halo_y[orientation];
    const Index margin = round_up<Index>(fit.halo_x[orientation], max_lanes);
    const Index left = problem.region.x - margin;
    const Index first_x = max(left, 0);
    const Index length = min(left + pitch_, problem.size()[1]) - first_x;
    for (Index row = 0; row < rows_ + 2 * halo_y; ++row) {
      float* padded = scratch + row * pitch_;
      std::fill_n(padded, pitch_, 0.0F);
      const Index y = problem.region.y + first_row + row - halo_y;
      if (!within(y, problem.size()[0])) continue;
      for (int term = 0; term < problem.term_count; ++term) {
        const View<const float, 1> source = problem.terms[term][orientation][y];
        const float weight = sum.weights[term];
        for (Index i = 0; i < length; ++i)
          padded[first_x - left + i] += weight * source(first_x + i);
      }
    }
    centres_ = scratch + halo_y * pitch_ + margin;
  }

  /// Fits the band one strip of columns at a time, so that the strip's rows stay in the L1 cache.
  template <class Unit>
  void fit() const {
    constexpr int vectors = Unit::registers > 16 ? 4 : 3;
    const Index width = problem_.region.width;
    Index x = 0;
    for (; x + (vectors - 1) * Unit::lanes < width; x += vectors * Unit::lanes) {
      for (Index row = 0; row < rows_; ++row) fit_pixels<Unit::lanes, vectors>(row, x);
    }
    for (; x < width; x += Unit::lanes) {
      for (Index row = 0; row < rows_; ++row) fit_pixels<Unit::lanes, 1>(row, x);
    }
  }

 private:
  template <int Lanes, int Vectors>
  void fit_pixels(Index row, Index x) const {
    using Values = Floats<Lanes>;
    const float* centres = centres_ + row * pitch_ + x;
    Moments<Values> moments[Vectors];
    DAMASCENE_UNROLL
    for (Index i = 0; i < Vectors; ++i) moments[i].sum = load<Values>(centres + i * Lanes);
    for (int index = fit_.first_tap[orientation_]; index < fit_.first_tap[orientation_ + 1];
         ++index) {
      const EllipseTap& tap = fit_.taps[index];
      const Index offset = tap.dy * pitch_ + tap.dx;
      DAMASCENE_UNROLL
      for (Index i = 0; i < Vectors; ++i) {
        const float* centre = centres + i * Lanes;
        moments[i].add(tap, in_register(load<Values>(centre + offset)),
                       in_register(load<Values>(centre - offset)));
      }
    }
    DAMASCENE_UNROLL
    for (Index i = 0; i < Vectors; ++i)
      finish<Lanes>(moments[i], centres + i * Lanes, first_row_ + row, x + i * Lanes);
  }

  template <int Lanes>
  void finish(const Moments<Floats<Lanes>>& moments, const float* centres, Index y, Index x) const {
    const Rect& region = problem_.region;
    const Index count = min(region.width - x, Lanes);
    const auto weights_at = [&](Index lane) {
      return &fit_.weights_at(orientation_, region.y + y, region.x + x + lane, problem_.size());
    };
    float sums[3][Lanes];
    store(sums[0], moments.sum);
    store(sums[1], moments.first);
    store(sums[2], moments.second);
    float earlier[Lanes] = {};
    for (Index lane = 0; problem_.adds && lane < count; ++lane)
      earlier[lane] = fitted_(y, x + lane);
    const auto value = [&](const FitWeights& weights, Index lane) {
      return earlier[lane] +
             weights.apply(centres[lane], sums[0][lane], sums[1][lane], sums[2][lane]);
    };
    const FitWeights weights = *weights_at(0);
    // Away from the left and right borders all pixels have the same weights.
    if (count == Lanes && weights_at(0) == weights_at(Lanes - 1) && weights.sum != 0) {
      float values[Lanes];
      DAMASCENE_KEEP_LOOP
      for (Index lane = 0; lane < Lanes; ++lane) values[lane] = value(weights, lane);
      write_run<Lanes>(values, Lanes, &fitted_(y, x), fitted_.stride(1));
    } else {
      for (Index lane = 0; lane < count; ++lane)
        fitted_(y, x + lane) = value(*weights_at(lane), lane);
    }
  }

  const SummedFit& problem_;
  const ParabolaFit& fit_;
  int orientation_;
  Index first_row_;
  Index rows_;
  Index pitch_;
  View<float, 2> fitted_;
  const float* centres_ = nullptr;  ///< `centres_` points to the band's first pixel in the region.
};

Index band_count(Index region_height) {
  return divide_up(region_height, band_rows) * orientations;
}

std::size_t band_bytes(const Rect& region, Index halo_y, Index halo_x) {
  return sizeof(float) * (band_rows + 2 * halo_y) * Band::pitch_for(region, halo_x);
}

}  // namespace

Index fit_bytes(const Context& context, const Shape<2>& region, int radius) {
  return scratch_bytes(context, band_count(region[0]),
                       band_bytes({0, 0, region[0], region[1]}, radius, radius));
}

void fit_sums(Context& context, const SummedFit& problem) {
  const ParabolaFit fit = parabola_fit(context, problem.radius, problem.size());
  const std::size_t bytes =
      band_bytes(problem.region, std::ranges::max(fit.halo_y), std::ranges::max(fit.halo_x));
  const auto fit_band = [&](Index task, void* scratch) {
    vectorised([&]<class Unit>(Unit) {
      for (int sum = 0; sum < problem.sum_count; ++sum) {
        const Band band(problem, fit, problem.sums[sum], static_cast<int>(task % orientations),
                        task / orientations * band_rows, static_cast<float*>(scratch));
        band.fit<Unit>();
      }
    });
  };
  parallel_with_scratch(context, band_count(problem.region.height), bytes, fit_band);
}

void compute_fits(Context& context, const ParabolaProblem& problem) {
  for (Index scale = 0; scale < std::ssize(problem.radii); ++scale) {
    fit_sums(context, {.radius = problem.radii[scale],
                       .region = problem.region,
                       .term_count = 1,
                       .terms = {problem.gradients[scale]},
                       .sum_count = 1,
                       .sums = {{{1}, problem.fitted[scale]}}});
  }
}

}  // namespace damascene::detail::cpu
