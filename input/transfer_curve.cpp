#include "input/transfer_curve.hpp"

#include <algorithm>
#include <cmath>

namespace damascene::detail {

std::vector<float> curve_if_it_matters(std::vector<float> curve) {
  constexpr float tolerance = 0.045F;
  // A curve that does not rise from dark to bright is bad metadata.
  if (curve.size() < 2 || !(curve.back() - curve.front() > 0.5F)) return {};
  const auto last = static_cast<float>(curve.size() - 1);
  for (std::size_t step = 0; step < curve.size(); ++step) {
    if (std::abs(curve[step] - static_cast<float>(step) / last) > tolerance) return curve;
  }
  return {};
}

std::vector<float> curve_of_intensities(std::vector<float> intensities) {
  for (float& value : intensities) {
    value = value <= 0.0031308F ? 12.92F * value
                                : std::min(1.055F * std::pow(value, 1 / 2.4F) - 0.055F, 1.0F);
  }
  return curve_if_it_matters(std::move(intensities));
}

std::vector<float> curve_of_gamma(double gamma) {
  if (!(gamma > 0.1 && gamma < 10) || std::abs(gamma - 1 / 2.2) < 0.01) return {};
  // Every byte then falls on a step.
  constexpr int last = 16 * 255;
  std::vector<float> intensities(last + 1);
  for (int step = 0; step <= last; ++step)
    intensities[step] = static_cast<float>(std::pow(static_cast<double>(step) / last, 1 / gamma));
  return curve_of_intensities(std::move(intensities));
}

}  // namespace damascene::detail
