#include "calibration_fit.hpp"

#include "examples.hpp"

namespace damascene::detail {

void CalibrationFit::add(View<const float, 2> contours, const bsds::GroundTruth& truth) {
  constexpr Index nearness = 2;
  const Array<float, 2> fractions =
      agreement(truth, nearness, [](Index /*squared*/) { return 1.0F; });
  for (Index y = 0; y < contours.shape(0); ++y) {
    for (Index x = 0; x < contours.shape(1); ++x) {
      if (contours(y, x) > 0 && !std::isnan(fractions(y, x)))
        samples_.push_back({Calibration::logit_of(contours(y, x)), fractions(y, x)});
    }
  }
}

Calibration CalibrationFit::result() const {
  // A prior pulls the fit towards the default, which matters if the samples are few or all correct.
  constexpr double prior = 10;
  constexpr int newton_steps = 40;
  double slope = 1, offset = 0;
  for (int step = 0; step < newton_steps; ++step) {
    double by_slope = prior * (slope - 1), by_offset = prior * offset;
    double squares = prior, mixed = 0, weights = prior;
    for (const auto [logit, fraction] : samples_) {
      const double fitted = 1 / (1 + std::exp(-slope * logit - offset));
      const double weight = fitted * (1 - fitted);
      by_slope += (fitted - fraction) * logit;
      by_offset += fitted - fraction;
      squares += weight * logit * logit;
      mixed += weight * logit;
      weights += weight;
    }
    const double determinant = squares * weights - mixed * mixed;
    const double slope_step = (weights * by_slope - mixed * by_offset) / determinant;
    const double offset_step = (squares * by_offset - mixed * by_slope) / determinant;
    const double damping = 1 + std::hypot(slope_step, offset_step);
    slope = std::clamp(slope - slope_step / damping, 0.5, 3.0);
    offset = std::clamp(offset - offset_step / damping, -6.0, 6.0);
  }
  return {static_cast<float>(slope), static_cast<float>(offset)};
}

}  // namespace damascene::detail
