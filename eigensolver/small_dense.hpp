// These routines handle dense matrices of order about 100 or less, in float64 on the host. The GPU
// waits for them, and they take a quarter of the time of Eigen's, which are compiled for the
// baseline instruction set.
#pragma once
#include <Eigen/Core>

namespace damascene::detail {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

struct Eigenpairs {
  Vector values;  ///< The eigenvalues ascend.
  Matrix vectors;
};

Eigenpairs small_eigenpairs(const Matrix& symmetric);

/// Returns L^-1 `symmetric` L^-T, where L is the lower triangle of `factor`.
Matrix reduce_by_factor(const Matrix& symmetric, const Matrix& factor);

}  // namespace damascene::detail
