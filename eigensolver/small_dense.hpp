// These routines handle dense matrices of order about 100 or less, in float64 on the host. The GPU
// waits for them, and they take a quarter of the time of Eigen's, which are compiled for the
// baseline instruction set.
#pragma once
#include <vector>

#include <Eigen/Core>

#include <damascene/view.hpp>

namespace damascene::detail {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

inline constexpr Index all_vectors = INT32_MAX;

struct Eigenpairs {
  Vector values;  ///< The eigenvalues ascend.
  Matrix vectors;
};

/// Returns all eigenvalues, and the first `wanted` vectors.
Eigenpairs small_eigenpairs(const Matrix& symmetric, Index wanted = all_vectors);

struct PivotedFactor {
  std::vector<Index> order;  ///< These columns are used.
  Index preferred_used = 0;
  Matrix lower;  ///< Its lower triangle is the Cholesky factor over those columns.
};

/// Takes the most independent column next, from the `preferred` first ones while there are any. A
/// column is left out if it keeps less than `min_fraction` of its squared norm.
PivotedFactor pivoted_factor(const Matrix& gram, Index preferred, double min_fraction);

/// Returns L^-T `right`, where L is the lower triangle of `factor`.
Matrix solve_transposed(const Matrix& factor, const Matrix& right);

/// Returns L^-1 `symmetric` L^-T, where L is the lower triangle of `factor`.
Matrix reduce_by_factor(const Matrix& symmetric, const Matrix& factor);

}  // namespace damascene::detail
