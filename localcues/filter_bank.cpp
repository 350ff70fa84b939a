#include "filter_bank.hpp"

#include <bit>

#include "core/kernel_math.hpp"

namespace damascene::detail {
namespace {

constexpr double elongation = 3;

/// A `Profile` samples a function at the integers from -radius to radius,
/// and interpolates linearly.
class Profile {
 public:
  template <class Value>
  Profile(int radius, const Value& value) : radius_(radius) {
    for (int i = -radius; i <= radius; ++i) samples_.push_back(value(i));
  }

  void remove_mean() { samples_ = with_zero_mean(samples_); }

  double operator()(double position) const {
    const double index = min(max(position + radius_, 0.0), 2.0 * radius_);
    const auto left = min(static_cast<std::size_t>(index), samples_.size() - 2);
    return std::lerp(samples_[left], samples_[left + 1], index - static_cast<double>(left));
  }

 private:
  int radius_;
  std::vector<double> samples_;
};

double second_derivative(int position, double sigma) {
  return (position * position / (sigma * sigma) - 1) * gaussian(position * position, sigma);
}

/// Returns the discrete Hilbert transform of the Gaussian's second derivative, sampled on
/// [-half_period, half_period). It is a circular convolution with a cotangent at the odd distances.
double hilbert_of_second_derivative(int position, double sigma, int half_period) {
  double sum = 0;
  for (int source = -half_period; source < half_period; ++source) {
    const int distance = position - source;
    if (distance % 2 == 0) continue;
    sum += second_derivative(source, sigma) /
           std::tan(std::numbers::pi * distance / (2 * half_period));
  }
  return sum / half_period;
}

std::vector<double> oriented_filter(double sigma, int radius, int orientation, bool odd) {
  const BoundaryFrame frame(orientation);
  const int extent =
      orientation % 4 == 0
          ? radius
          : static_cast<int>(std::ceil(radius * (std::abs(frame.cos) + std::abs(frame.sin))));
  const auto half_period = static_cast<int>(std::bit_ceil(static_cast<unsigned>(extent) + 1));
  const Profile along(extent, [&](int i) { return gaussian(i * i, sigma); });
  Profile across(extent, [&](int i) {
    return odd ? hilbert_of_second_derivative(i, sigma / elongation, half_period)
               : second_derivative(i, sigma / elongation);
  });
  across.remove_mean();
  return tabulate_square(radius, [&](int dy, int dx) {
    return along(frame.along(dy, dx)) * across(frame.across(dy, dx));
  });
}

std::vector<double> centre_surround_filter(double sigma, int radius) {
  const auto blob = [&](double width) {
    return l1_normalised(tabulate_square(
        radius, [&](int dy, int dx) { return gaussian(dy * dy + dx * dx, width); }));
  };
  std::vector<double> filter = blob(sigma);
  const std::vector<double> centre = blob(sigma / std::numbers::sqrt2);
  for (std::size_t i = 0; i < filter.size(); ++i) filter[i] -= centre[i];
  return filter;
}

}  // namespace

std::vector<double> texton_filter(int filter) {
  const bool large = filter >= filters_per_scale;
  const double sigma = large ? 2 * std::numbers::sqrt2 : 2;
  const int radius = large ? large_filter_radius : small_filter_radius;
  const int kind = filter % filters_per_scale;
  return l1_normalised(with_zero_mean(
      kind == 2 * orientations
          ? centre_surround_filter(sigma, radius)
          : oriented_filter(sigma, radius, kind % orientations, kind >= orientations)));
}

std::vector<FilterTap> filter_taps() {
  std::vector<FilterTap> taps;
  std::size_t first_tap = 0;
  for (int filter = 0; filter < filter_count; ++filter) {
    const std::vector<double> square = texton_filter(filter);
    const std::size_t half = square.size() / 2;
    if (filter % filters_per_scale == 0) {
      first_tap = taps.size();
      taps.resize(first_tap + half);
    }
    for (std::size_t i = 0; i < half; ++i) {
      taps[first_tap + i].weights[filter % filters_per_scale] =
          static_cast<float>(square[half + 1 + i]);
    }
  }
  return taps;
}

}  // namespace damascene::detail
