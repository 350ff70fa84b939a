// These functors measure the points: their magnitudes, and their distances to their centres.
#pragma once
#include "core/launch_plan.hpp"

namespace damascene::detail {

struct ColumnMagnitude {
  static constexpr KernelName name{"kmeans", "column_magnitude"};
  View<const float, 2> matrix;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index column, Index /*y*/, Index row) const {
    return sort_key(fabsf(matrix(row, column)));
  }
};

/// `FoldRows` shortens a matrix and keeps its columns' magnitudes. Unlike `ColumnMagnitude`, it
/// reads along the rows.
struct FoldRows {
  static constexpr KernelName name{"kmeans", "fold_rows"};
  static constexpr Index rows_per_row = 32;
  View<const float, 2> matrix;
  View<float, 2> folded;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index row, Index column) const {
    std::uint32_t largest = 0;
    DAMASCENE_UNROLL
    for (Index i = 0; i < rows_per_row; ++i) {
      const float value = matrix(min(row * rows_per_row + i, matrix.shape(0) - 1), column);
      largest = max(largest, sort_key(fabsf(value)));
    }
    folded(row, column) = from_sort_key(largest);
  }
};

/// `SumSquaredErrors` sums runs of points, for each dimension apart.
struct SumSquaredErrors {
  static constexpr KernelName name{"kmeans", "sum_squared_errors"};
  static constexpr Index run = 64;
  View<const float, 2> points;
  View<const float, 2> centres;
  View<const std::int32_t, 1> labels;
  View<double, 2> sums;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index row, Index dimension) const {
    double sum = 0;
    for (Index point = row * run; point < min((row + 1) * run, labels.size()); ++point) {
      const double error = double{points(point, dimension)} - centres(labels(point), dimension);
      sum += error * error;
    }
    sums(row, dimension) = sum;
  }
};

/// `FoldSums` adds up the values whose indices are equal modulo the number of its sums.
struct FoldSums {
  static constexpr KernelName name{"kmeans", "fold_sums"};
  View<const double, 1> values;
  View<double, 1> sums;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index first) const {
    double sum = 0;
    for (Index i = first; i < values.size(); i += sums.size()) sum += values(i);
    sums(first) = sum;
  }
};

}  // namespace damascene::detail
