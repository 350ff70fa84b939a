#include <damascene/eigensolver.hpp>

#include <numbers>

#include <Eigen/Eigenvalues>

#include "eigensolver/for_images.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr EigenOptions tight{.tolerance = 1e-4};

struct HostGraph {
  std::vector<Offset> offsets;
  Array<float, 3> weights;
  float self_weight = 0;

  Index nodes() const { return weights[0].size(); }

  /// Calls `visit(node, other, weight)` for each link inside the grid.
  template <class Visit>
  void for_each_link(const Visit& visit) const {
    const auto [planes, height, width] = weights.shape();
    for (Index plane = 0; plane < planes; ++plane) {
      for (Index node = 0; node < nodes(); ++node) {
        const Index y = node / width + offsets[plane].dy;
        const Index x = node % width + offsets[plane].dx;
        if (detail::within(y, height) && detail::within(x, width))
          visit(node, y * width + x, weights[plane].data()[node]);
      }
    }
  }

  VectorXd multiply(const VectorXd& vector) const {
    VectorXd product = self_weight * vector;
    for_each_link([&](Index a, Index b, float weight) {
      product(a) += weight * vector(b);
      product(b) += weight * vector(a);
    });
    return product;
  }
};

HostGraph uniform_graph(const std::vector<Offset>& offsets, Index height, Index width) {
  return {offsets, random_array(Shape<3>{std::ssize(offsets), height, width}, 0, 1, 1)};
}

HostGraph random_disc_graph(Index height, Index width, unsigned seed) {
  std::vector<Offset> offsets;
  for (int dy = 0; dy <= 5; ++dy) {
    for (int dx = dy == 0 ? 1 : -5; dx <= 5; ++dx) {
      // Either of two opposite offsets may be given.
      const int sign = (dy + dx) % 3 == 0 ? -1 : 1;
      if (dy * dy + dx * dx <= 25) offsets.push_back({sign * dy, sign * dx});
    }
  }
  return {offsets, random_array(Shape<3>{40, height, width}, seed, 0.01, 0.3), 1};
}

/// Scales the links between different regions.
template <class Region>
void weaken_between(const HostGraph& graph, float factor, const Region& region) {
  const Index width = graph.weights.shape(2);
  graph.for_each_link([&](Index a, Index b, float& weight) {
    if (region(a / width, a % width) != region(b / width, b % width)) weight *= factor;
  });
}

std::vector<double> dense_eigenvalues(const HostGraph& graph, Index count) {
  MatrixXd weights = graph.self_weight * MatrixXd::Identity(graph.nodes(), graph.nodes());
  graph.for_each_link(
      [&](Index a, Index b, float weight) { weights(a, b) = weights(b, a) = weight; });
  const VectorXd scale = weights.rowwise().sum().cwiseSqrt().cwiseInverse();
  weights = -(scale.asDiagonal() * weights * scale.asDiagonal());
  const VectorXd values = Eigen::SelfAdjointEigenSolver<MatrixXd>(weights, Eigen::EigenvaluesOnly)
                              .eigenvalues()
                              .array() +
                          1;
  return {values.data(), values.data() + count};
}

struct Solution {
  EigenResult result;
  Array<float, 3> vectors;
};

Solution solve(Context& context, const HostGraph& graph, Index count,
               const EigenOptions& options = tight) {
  const auto weights = upload(context, graph.weights);
  const Array<float, 3> vectors(context, {count, weights.shape(1), weights.shape(2)});
  EigenResult result =
      smallest_eigenpairs(context, {graph.offsets, weights, graph.self_weight}, vectors, options);
  return {std::move(result), download(context, vectors)};
}

/// Expects that the vectors are D-orthonormal, and have the residuals that the solver reports.
void expect_valid_eigenpairs(const HostGraph& graph, const Solution& solution) {
  const Index count = solution.vectors.shape(0);
  const MatrixXd vectors =
      Eigen::Map<Eigen::MatrixXf>(solution.vectors.data(), graph.nodes(), count).cast<double>();
  const VectorXd degrees = graph.multiply(VectorXd::Ones(graph.nodes()));
  for (Index pair = 0; pair < count; ++pair) {
    const VectorXd weighted = degrees.cwiseProduct(vectors.col(pair));
    for (Index other = 0; other <= pair; ++other)
      EXPECT_NEAR(weighted.dot(vectors.col(other)), other == pair ? 1 : 0, 1e-3);
    const VectorXd residual =
        (1 - solution.result.eigenvalues[pair]) * weighted - graph.multiply(vectors.col(pair));
    EXPECT_NEAR(residual.cwiseQuotient(degrees.cwiseSqrt()).norm(), solution.result.residuals[pair],
                5e-7 + 1e-3 * solution.result.residuals[pair]);
    EXPECT_GE(vectors.col(pair).maxCoeff(), -vectors.col(pair).minCoeff());
  }
}

void expect_spectrum(Context& context, const HostGraph& graph,
                     const std::vector<double>& expected) {
  const Solution solution = solve(context, graph, std::ssize(expected));
  EXPECT_TRUE(solution.result.converged);
  EXPECT_LE(max_difference(solution.result.eigenvalues, expected), 2e-7 + 1e-5 * expected.back());
  expect_valid_eigenpairs(graph, solution);
}

std::vector<double> path_spectrum(Index nodes, Index count, Index copies = 1) {
  std::vector<double> values;
  for (Index i = 0; i < count; ++i) {
    const Index k = i / copies;
    values.push_back(
        1 - std::cos(std::numbers::pi * static_cast<double>(k) / static_cast<double>(nodes - 1)));
  }
  return values;
}

ON_BOTH_BACKENDS(Eigensolver);

TEST_P(Eigensolver, FindsAPathsSpectrum) {
  expect_spectrum(context(), uniform_graph({{0, 1}}, 1, 100), path_spectrum(100, 17));
  expect_spectrum(context(), uniform_graph({{-1, 0}}, 100, 1), path_spectrum(100, 5));
  expect_spectrum(context(), uniform_graph({{0, 1}}, 1, 1001), path_spectrum(1001, 9));
}

TEST_P(Eigensolver, FindsTheTinyEigenvaluesOfALongPath) {
  const HostGraph path = uniform_graph({{0, -1}}, 1, 10001);
  const EigenResult result =
      smallest_eigenpairs(context(), {path.offsets, path.weights}, Array<float, 3>({3, 1, 10001}));
  EXPECT_TRUE(result.converged);
  for (const int k : {1, 2})
    EXPECT_NEAR(result.eigenvalues[k] / (1 - std::cos(std::numbers::pi * k / 10000)), 1, 0.01);
}

TEST_P(Eigensolver, FindsAPathsWholeSpectrum) {
  expect_spectrum(context(), uniform_graph({{0, 1}}, 1, 100), path_spectrum(100, 100));
}

TEST_P(Eigensolver, FindsEachEigenvalueOfThreeSeparatePathsThrice) {
  expect_spectrum(context(), uniform_graph({{0, 1}}, 3, 200), path_spectrum(200, 12, 3));
}

TEST_P(Eigensolver, FindsASquaresRepeatedEigenvalues) {
  const HostGraph square = uniform_graph({{0, 1}, {1, 0}}, 18, 18);
  const std::vector<double> expected = dense_eigenvalues(square, 10);
  ASSERT_NEAR(expected[1], expected[2], 1e-12);
  expect_spectrum(context(), square, expected);
}

TEST_P(Eigensolver, MatchesADenseSolverOnSmallGrids) {
  unsigned seed = 0;
  for (const auto& [height, width, count] : {Shape<3>{1, 1, 1},
                                             {1, 2, 2},
                                             {3, 3, 9},
                                             {5, 5, 17},
                                             {2, 13, 17},
                                             {7, 7, 17},
                                             {9, 11, 25},
                                             {3, 90, 4},
                                             {17, 19, 9}}) {
    SCOPED_TRACE(testing::Message() << height << 'x' << width);
    const HostGraph graph = random_disc_graph(height, width, ++seed);
    expect_spectrum(context(), graph, dense_eigenvalues(graph, count));
  }
}

TEST_P(Eigensolver, MatchesADenseSolverOnSeparateAndNearlySeparateRegions) {
  for (const float factor : {0.0F, 1e-4F}) {
    const HostGraph graph = random_disc_graph(15, 23, 7);
    weaken_between(graph, factor,
                   [](Index y, Index x) { return y == 6 && x == 6 ? -1 : (x + y) / 13; });
    const std::vector<double> expected = dense_eigenvalues(graph, 6);
    ASSERT_EQ(expected[3] < 1e-12, factor == 0);
    expect_spectrum(context(), graph, expected);
  }
}

TEST_P(Eigensolver, CopesWithMorePiecesThanVectors) {
  for (const Index side : {3, 6, 9, 11}) {
    const HostGraph graph = random_disc_graph(37, 41, 8);
    weaken_between(graph, 0, [&](Index y, Index x) { return y / side * 100 + x / (side + 1); });
    expect_spectrum(context(), graph, std::vector<double>(9));
    EXPECT_LE(solve(context(), graph, 9).result.iterations, 20) << side;
  }
}

// Links only between neighbouring cells make the coarse graph bipartite, with the eigenvalue 2.
TEST_P(Eigensolver, CopesWithACoarseSpectrumThatIsLongerThanAPhotographs) {
  const HostGraph graph = uniform_graph({{0, 4}, {4, 0}, {0, 1}, {1, 0}}, 64, 80);
  for (Index plane = 2; plane < 4; ++plane)
    std::fill_n(graph.weights[plane].data(), graph.nodes(), 0.05F);
  const Solution solution = solve(context(), graph, 5, {});
  EXPECT_TRUE(solution.result.converged);
  EXPECT_LT(solution.result.eigenvalues.back(), 0.05);
  expect_valid_eigenpairs(graph, solution);
}

TEST_P(Eigensolver, TakesAPixelWithoutWeightsAsAPieceOfItsOwn) {
  const HostGraph graph = uniform_graph({{0, 1}}, 1, 101);
  graph.weights(0, 0, 99) = 0;
  std::vector<double> expected = path_spectrum(100, 4);
  expected.insert(expected.begin(), 0);
  EXPECT_LE(max_difference(solve(context(), graph, 5).result.eigenvalues, expected), 2e-7);
}

TEST_P(Eigensolver, ConvergesInFewIterationsOnOddSizes) {
  const HostGraph graph = random_disc_graph(61, 97, 9);
  weaken_between(graph, 0.01F, [](Index y, Index x) { return std::hypot(y - 30, x - 40) < 22; });
  for (const Index count : {2, 9, 17, 25}) {
    const Solution solution = solve(context(), graph, count, {});
    EXPECT_TRUE(solution.result.converged);
    EXPECT_LE(solution.result.iterations, 10);
    EXPECT_THAT(solution.result.residuals,
                testing::Each(testing::Le(0.05 * solution.result.eigenvalues.back())));
    expect_valid_eigenpairs(graph, solution);
  }
}

TEST_P(Eigensolver, GivesADetectorWhatItGivesAsAStageOnOddSizes) {
  const HostGraph graph = random_disc_graph(75, 91, 3);
  weaken_between(graph, 0.01F, [](Index y, Index x) { return (y + x / 3) / 29 * 9 + x / 37; });
  const VectorXd degrees = graph.multiply(VectorXd::Ones(graph.nodes()));
  for (const Index count : {9, 17}) {
    const EigenResult expected = solve(context(), graph, count, {}).result;
    const auto vectors = output(Shape<3>{count, 75, 91});
    const EigenResult found = detail::float32_eigenpairs(
        context(), {graph.offsets, put(graph.weights), graph.self_weight}, vectors, {});
    ASSERT_TRUE(found.converged);
    EXPECT_EQ(found.iterations, expected.iterations);
    EXPECT_LE(max_difference(found.eigenvalues, expected.eigenvalues),
              1e-3 * expected.eigenvalues.back());
    const auto on_host = get(vectors);
    for (Index pair = 0; pair < count; ++pair) {
      const VectorXd vector =
          Eigen::Map<Eigen::VectorXf>(on_host[pair].data(), graph.nodes()).cast<double>();
      const VectorXd residual =
          (1 - found.eigenvalues[pair]) * degrees.cwiseProduct(vector) - graph.multiply(vector);
      EXPECT_LE(residual.cwiseQuotient(degrees.cwiseSqrt()).norm(),
                0.05 * found.eigenvalues.back());
    }
  }
}

TEST_P(Eigensolver, FindsManyPairsAsItFindsFew) {
  const HostGraph graph = random_disc_graph(47, 59, 10);
  const Solution many = solve(context(), graph, 45);
  EXPECT_TRUE(many.result.converged);
  expect_valid_eigenpairs(graph, many);
  expect_spectrum(context(), graph,
                  {many.result.eigenvalues.begin(), many.result.eigenvalues.begin() + 17});
}

TEST_P(Eigensolver, SaysWhenItHasNotConvergedAndStaysSoundAtTheLimitOfPrecision) {
  const HostGraph graph = random_disc_graph(40, 50, 11);
  const Solution early = solve(context(), graph, 9, {.tolerance = 1e-4, .max_iterations = 1});
  EXPECT_FALSE(early.result.converged);
  EXPECT_EQ(early.result.iterations, 1);
  expect_valid_eigenpairs(graph, early);
  const Solution exact = solve(context(), graph, 9, {.tolerance = 0});
  EXPECT_TRUE(exact.result.converged);
  expect_valid_eigenpairs(graph, exact);
}

TEST_P(Eigensolver, TellsADetectorWhenItHasNotConverged) {
  const HostGraph graph = random_disc_graph(40, 50, 11);
  const auto vectors = output(Shape<3>{9, 40, 50});
  const auto weights = put(graph.weights);
  for (const int iterations : {1, 100}) {
    const EigenResult found =
        detail::float32_eigenpairs(context(), {graph.offsets, weights, graph.self_weight}, vectors,
                                   {.tolerance = 1e-4, .max_iterations = iterations});
    EXPECT_EQ(found.converged, iterations > 1);
  }
}

TEST_P(Eigensolver, RepeatsItselfWithAnyNumberOfThreads) {
  const HostGraph graph = random_disc_graph(45, 70, 12);
  Context other({.backend = GetParam(), .threads = 3});
  EXPECT_EQ(
      max_difference(solve(context(), graph, 9, {}).vectors, solve(other, graph, 9, {}).vectors),
      0);
}

TEST_P(Eigensolver, NamesWhatIsWrongWithItsInput) {
  EXPECT_ERROR(InvalidArgument, "(4, 4) must be",
               solve(context(), uniform_graph({{4, 4}}, 9, 9), 2));
  EXPECT_ERROR(InvalidArgument, "twice",
               solve(context(), uniform_graph({{0, 1}, {0, -1}}, 9, 9), 2));
  EXPECT_ERROR(InvalidArgument, "eigenpairs is 5",
               solve(context(), uniform_graph({{0, 1}}, 2, 2), 5));
  for (const float bad : {-1.0F, NAN, INFINITY}) {
    const HostGraph graph = uniform_graph({{0, 1}}, 9, 9);
    graph.weights(0, 3, 4) = bad;
    EXPECT_ERROR(InvalidArgument, "row 3", solve(context(), graph, 2));
  }
}

}  // namespace
}  // namespace damascene::test
