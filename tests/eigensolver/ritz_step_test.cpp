#include "eigensolver/ritz_step.hpp"

#include <Eigen/Dense>

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using detail::RitzVerdict;
using Eigen::MatrixXd;

struct OneThread {
  template <class Body>
  void for_each(int rows, int columns, const Body& body) const {
    for (int i = 0; i < rows * columns; ++i) body(i / columns, i % columns);
  }
  template <class Make>
  auto seats(int count, const Make& make) const {
    std::vector<decltype(make(0))> all(count);
    for (int thread = 0; thread < count; ++thread) all[thread] = make(thread);
    return all;
  }
  template <class Seats, class Body>
  void with(const Seats& seats, const Body& body) const {
    for (const auto& seat : seats) body(seat);
  }
};

/// A is diagonal with a photograph's spectrum, and X has errors in its higher modes.
struct SmallProblem {
  static constexpr int nodes = 150;

  SmallProblem(int columns, int pairs, unsigned seed)
      : width(columns), wanted(pairs), a(nodes), values(width), coefficients(4 * width * width) {
    for (int i = 0; i < nodes; ++i) a(i) = i < 2 * width ? 1e-4 * i : 0.01 * i;
    const auto noise = random_array<double>(Shape<2>{width, nodes}, seed, -1, 1);
    x = Eigen::Map<const MatrixXd>(noise.data(), nodes, width);
    for (int i = width; i < nodes; ++i) x.row(i) *= 2e-5 / a(i);
  }

  /// Takes the first step if `w` is empty.
  RitzVerdict::Outcome step(const MatrixXd& w, float tolerance) {
    const MatrixXd ax = a.asDiagonal() * x;
    std::vector<double> products;
    const auto add = [&](const MatrixXd& left, const MatrixXd& right) {
      const MatrixXd transposed = right.transpose() * left;
      products.insert(products.end(), transposed.data(), transposed.data() + transposed.size());
    };
    const bool is_first = w.size() == 0;
    add(x, x);
    add(x, is_first ? ax : r);
    if (!is_first) {
      const MatrixXd aw = a.asDiagonal() * w;
      for (const auto& [left, right] : {std::pair<MatrixXd, MatrixXd>{r, r},
                                        {x, w},
                                        {x, aw},
                                        {w, w},
                                        {w, aw},
                                        {r, aw},
                                        {aw, aw}})
        add(left, right);
    }
    RitzVerdict verdict{};
    std::make_unique<detail::RitzSolver>()->solve(
        OneThread(), {width, wanted, wanted + 2, tolerance, products.data(),
                      is_first ? nullptr : products.data() + std::ptrdiff_t{3} * width * width,
                      values.data(), coefficients.data(), &verdict});
    MatrixXd basis(nodes, 2 * width);
    basis << x, is_first ? ax : w;
    const MatrixXd made = basis * Eigen::Map<Eigen::MatrixXf>(
                                      coefficients.data(), is_first ? 2 * width : width, 2 * width)
                                      .cast<double>()
                                      .transpose();
    x = made.leftCols(width);
    r = a.asDiagonal() * x - x * values.cast<double>().asDiagonal();
    if (is_first && verdict.outcome == RitzVerdict::moved) {
      EXPECT_LE((made.rightCols(width) - r).norm(), 1e-7);
    }
    return verdict.outcome;
  }

  MatrixXd correction() const { return (a.array() + 2e-3).inverse().matrix().asDiagonal() * r; }
  float residual_over_value() const {
    return static_cast<float>(r.leftCols(wanted).colwise().norm().maxCoeff() / values(wanted - 1));
  }

  void expect_ritz_pairs_of(const MatrixXd& basis) const {
    const Eigen::GeneralizedSelfAdjointEigenSolver<MatrixXd> exact(
        basis.transpose() * a.asDiagonal() * basis, basis.transpose() * basis);
    EXPECT_LE((exact.eigenvalues().head(width) - values.cast<double>()).lpNorm<Eigen::Infinity>(),
              1e-6);
    EXPECT_TRUE(MatrixXd(x.transpose() * x).isIdentity(1e-3));
    EXPECT_LE((x.transpose() * r).lpNorm<Eigen::Infinity>(), 2e-6);
  }

  int width, wanted;
  Eigen::VectorXd a;
  MatrixXd x, r;
  Eigen::VectorXf values;
  std::vector<float> coefficients;
};

TEST(RitzStep, FindsTheRitzPairsAndForeseesTheirResiduals) {
  unsigned seed = 0;
  for (const auto& [width, wanted] : {std::pair{24, 17}, {24, 22}, {16, 9}, {8, 2}}) {
    SCOPED_TRACE(wanted);
    SmallProblem problem(width, wanted, ++seed);
    const MatrixXd guess = problem.x;
    ASSERT_EQ(problem.step({}, 0), RitzVerdict::moved);
    problem.expect_ritz_pairs_of(guess);

    const MatrixXd w = problem.correction();
    MatrixXd basis(SmallProblem::nodes, width + wanted + 2);
    basis << problem.x, w.leftCols(wanted + 2);
    SmallProblem next = problem;
    ASSERT_EQ(next.step(w, 0), RitzVerdict::moved);
    next.expect_ritz_pairs_of(basis);
    for (const float factor : {0.7F, 0.95F, 1.05F, 1.5F}) {
      const float tolerance = factor * next.residual_over_value();
      SmallProblem tried = problem;
      const bool has_converged = tried.step(w, tolerance) == RitzVerdict::converged;
      EXPECT_EQ(has_converged, tried.residual_over_value() <= tolerance) << factor;
    }
  }
}

TEST(RitzStep, DeclinesDependentColumnsAndThenChangesNothing) {
  SmallProblem twice(8, 4, 1);
  twice.x.col(5) = twice.x.col(2);
  const MatrixXd guess = twice.x;
  EXPECT_EQ(twice.step({}, 0), RitzVerdict::declined);
  EXPECT_EQ(twice.x, guess);

  SmallProblem problem(8, 4, 2);
  problem.step({}, 0);
  const SmallProblem before = problem;
  EXPECT_EQ(problem.step(problem.x + 1e-3 * problem.correction(), 0), RitzVerdict::declined);
  EXPECT_EQ(problem.x, before.x);
  EXPECT_EQ(problem.values, before.values);
}

}  // namespace
}  // namespace damascene::test
