// The code that builds convolution kernels shares these helpers.
#pragma once
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "core/portable.hpp"

namespace damascene::detail {

/// A `BoundaryFrame` splits an offset into its components along and across an oriented boundary.
struct BoundaryFrame {
  explicit BoundaryFrame(int orientation)
      : cos(std::cos(orientation * std::numbers::pi / orientations)),
        sin(std::sin(orientation * std::numbers::pi / orientations)) {}

  double along(double dy, double dx) const { return dy * cos + dx * sin; }
  double across(double dy, double dx) const { return dx * cos - dy * sin; }

  double cos;
  double sin;
};

inline double gaussian(double squared_distance, double sigma) {
  return std::exp(-squared_distance / (2 * sigma * sigma));
}

/// Returns `value(dy, dx)` for offsets from -radius to radius, row by row.
template <class Value>
std::vector<double> tabulate_square(int radius, const Value& value) {
  std::vector<double> table;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) table.push_back(value(dy, dx));
  }
  return table;
}

inline std::vector<double> with_zero_mean(std::vector<double> values) {
  const double mean =
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (double& value : values) value -= mean;
  return values;
}

/// Returns `values` scaled to an L1 norm of 1.
inline std::vector<double> l1_normalised(std::vector<double> values) {
  double mass = 0;
  for (const double value : values) mass += std::abs(value);
  for (double& value : values) value /= mass;
  return values;
}

}  // namespace damascene::detail
