#include "eigensolver/small_dense.hpp"

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using detail::Matrix;

Matrix symmetric_noise(Index order, unsigned seed) {
  const auto noise = random_array<double>(Shape<2>{order, order}, seed, -1, 1);
  const Matrix matrix = Eigen::Map<const Matrix>(noise.data(), order, order);
  return matrix + matrix.transpose();
}

void expect_decomposes(const Matrix& matrix) {
  const detail::Eigenpairs pairs = detail::small_eigenpairs(matrix);
  const double bound = 1e-13 * matrix.norm();
  EXPECT_TRUE(Matrix(pairs.vectors.transpose() * pairs.vectors).isIdentity(1e-13));
  EXPECT_LE((matrix * pairs.vectors - pairs.vectors * pairs.values.asDiagonal()).norm(), bound);
  EXPECT_TRUE(std::is_sorted(pairs.values.begin(), pairs.values.end()));
  const Index few = matrix.rows() / 2;
  EXPECT_EQ(detail::small_eigenpairs(matrix, few).vectors, pairs.vectors.leftCols(few));
}

TEST(SmallDense, DecomposesRandomMatricesOfEveryOrder) {
  for (unsigned order = 0; order <= 70; ++order) expect_decomposes(symmetric_noise(order, order));
}

TEST(SmallDense, DecomposesDegenerateAndGradedMatrices) {
  constexpr Index order = 21;
  expect_decomposes(Matrix::Zero(order, order));
  expect_decomposes(Matrix::Identity(order, order));
  expect_decomposes(Matrix::Ones(order, order));
  Matrix near_pairs = Matrix::Zero(order, order);
  Matrix graded = symmetric_noise(order, 1);
  for (Index i = 0; i < order; ++i) {
    near_pairs(i, i) = static_cast<double>(std::abs(i - order / 2));
    if (i > 0) near_pairs(i, i - 1) = near_pairs(i - 1, i) = 1;
    graded.row(i) *= std::pow(0.1, i);
    graded.col(i) *= std::pow(0.1, i);
  }
  expect_decomposes(near_pairs);
  expect_decomposes(graded);
  expect_decomposes(graded.reverse());
}

TEST(SmallDense, ReducesByAFactor) {
  for (const Index order : {1, 7, 24, 62}) {
    const Matrix matrix = symmetric_noise(order, 2);
    const Matrix factor = symmetric_noise(order, 3) + 20 * Matrix::Identity(order, order);
    const Matrix lower = factor.triangularView<Eigen::Lower>();
    const Matrix reduced = detail::reduce_by_factor(matrix, factor);
    EXPECT_LE((lower * reduced * lower.transpose() - matrix).norm(), 1e-13 * matrix.norm());
    const Matrix right = matrix.leftCols((order + 1) / 2);
    EXPECT_LE((lower.transpose() * detail::solve_transposed(factor, right) - right).norm(),
              1e-13 * right.norm());
  }
}

TEST(SmallDense, FactorsTheIndependentColumnsAndThePreferredOnesFirst) {
  Matrix basis = symmetric_noise(30, 4).leftCols(9);
  basis.col(2) = basis.col(0) - basis.col(1);
  basis.col(7) = 3 * basis.col(3);
  const Matrix gram = basis.transpose() * basis;
  const auto [order, preferred, factor] = detail::pivoted_factor(gram, 4, 1e-4);
  ASSERT_EQ(order.size(), 7);
  EXPECT_EQ(preferred, 3);
  EXPECT_THAT(std::vector(order.begin() + 3, order.end()),
              testing::UnorderedElementsAre(4, 5, 6, 8));
  const Matrix lower = factor.triangularView<Eigen::Lower>();
  EXPECT_TRUE((lower * lower.transpose()).isApprox(gram(order, order), 1e-13));
}

}  // namespace
}  // namespace damascene::test
