// Dense algebra of order 100 or less, in float64 on the host. The card waits while this runs, and
// these take a quarter of the time of Eigen's, which is compiled for the oldest vector
// instructions.
#pragma once
#include <Eigen/Core>

namespace damascene::detail {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

struct Eigenpairs {
  Vector values;  ///< Ascending.
  Matrix vectors;
};

Eigenpairs small_eigenpairs(const Matrix& symmetric);

/// L^-1 `symmetric` L^-T, where L is the lower triangle of `factor`.
Matrix reduce_by_factor(const Matrix& symmetric, const Matrix& factor);

}  // namespace damascene::detail
