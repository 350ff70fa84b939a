#include <map>
#include <numbers>

#include <Eigen/Eigenvalues>

#include <damascene/eigensolver.hpp>

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

/// A `Graph` lies in host memory, so a CUDA context must copy it.
class Graph {
 public:
  explicit Graph(int nodes) : rows_(nodes) {}

  void link(int a, int b, float weight = 1) { rows_[a][b] = rows_[b][a] = weight; }

  CsrGraph pack() {
    starts = {0};
    columns.clear();
    weights.clear();
    for (const auto& row : rows_) {
      for (const auto& [column, weight] : row) {
        columns.push_back(column);
        weights.push_back(weight);
      }
      starts.push_back(static_cast<std::int32_t>(columns.size()));
    }
    return {{starts.data(), {std::ssize(starts)}},
            {columns.data(), {std::ssize(columns)}},
            {weights.data(), {std::ssize(weights)}}};
  }

  Eigen::MatrixXd dense() const {
    Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(std::ssize(rows_), std::ssize(rows_));
    for (Index row = 0; row < matrix.rows(); ++row) {
      for (const auto& [column, weight] : rows_[row]) matrix(row, column) = weight;
      if (matrix.row(row).sum() == 0) matrix(row, row) = 1;
    }
    return matrix;
  }

  std::vector<std::int32_t> starts;
  std::vector<std::int32_t> columns;
  std::vector<float> weights;

 private:
  std::vector<std::map<int, float>> rows_;
};

ON_BOTH_BACKENDS(CsrGraphs);

TEST_P(CsrGraphs, ARingHasItsKnownEigenvalues) {
  for (const int nodes : {9, 200, 3000}) {
    Graph ring(nodes);
    for (int node = 0; node < nodes; ++node) ring.link(node, (node + 1) % nodes);
    const EigenResult result = smallest_eigenpairs(
        context(), ring.pack(), Array<float, 2>({7, nodes}), {.tolerance = 1e-3});
    std::vector<double> expected;
    for (const int waves : {0, 1, 1, 2, 2, 3, 3})
      expected.push_back(1 - std::cos(2 * std::numbers::pi * waves / nodes));
    EXPECT_TRUE(result.converged) << nodes;
    EXPECT_THAT(result.eigenvalues, Pointwise(DoubleNear(1e-4 * expected.back() + 2e-7), expected))
        << nodes;
  }
}

/// Links `length` nodes from `first` on into a chain, and returns its first `count` eigenvalues.
std::vector<double> add_chain(Graph& graph, int first, int length, int count) {
  for (int node = first + 1; node < first + length; ++node) graph.link(node - 1, node);
  std::vector<double> values(count);
  for (int k = 0; k < count; ++k)
    values[k] = 2 * std::pow(std::sin(std::numbers::pi * k / (2 * (length - 1))), 2);
  return values;
}

/// Links `size` nodes from `first` on into a ring with random chords, which has no small cut.
void add_tangle(Graph& graph, int first, int size, std::mt19937& generator) {
  for (int node = 0; node < size; ++node) {
    graph.link(first + node, first + (node + 1) % size);
    for (int chord = 0; chord < 3; ++chord)
      graph.link(first + node, first + static_cast<int>(generator() % size));
  }
}

MATCHER_P(WithinFraction, fraction, "") {
  return std::abs(std::get<0>(arg) - std::get<1>(arg)) <= fraction * std::get<1>(arg);
}

TEST_P(CsrGraphs, ALongChainHasItsKnownEigenpairs) {
  for (const auto& [nodes, count] : {std::pair{30000, 4}, {3000, 2}, {6000, 14}}) {
    Graph chain(nodes);
    const std::vector<double> expected = add_chain(chain, 0, nodes, count);
    const Array<float, 2> vectors({count, nodes});
    const EigenResult result = smallest_eigenpairs(context(), chain.pack(), vectors);
    EXPECT_TRUE(result.converged) << nodes;
    EXPECT_THAT(result.eigenvalues, Pointwise(WithinFraction(1e-2), expected)) << nodes;
    const double amplitude = std::copysign(1 / std::sqrt(nodes - 1), vectors(1, 0));
    for (int node = 0; node < nodes; node += 100) {
      ASSERT_NEAR(vectors(1, node) / amplitude, std::cos(std::numbers::pi * node / (nodes - 1)),
                  0.02);
    }
  }
}

TEST_P(CsrGraphs, LongPiecesHaveOneZeroEach) {
  Graph chains(12000);
  const std::vector<double> longer = add_chain(chains, 0, 7000, 2);
  const std::vector<double> shorter = add_chain(chains, 7000, 5000, 2);
  const std::vector<double> expected{0, 0, longer[1], shorter[1]};
  for (const int count : {1, 2, 4}) {
    const Array<float, 2> vectors({count, 12000});
    const EigenResult result = smallest_eigenpairs(context(), chains.pack(), vectors);
    EXPECT_TRUE(result.converged) << count;
    EXPECT_THAT(
        result.eigenvalues,
        Pointwise(WithinFraction(1e-2), std::vector(expected.begin(), expected.begin() + count)));
    EXPECT_NEAR(vectors(0, 0), vectors(0, 6999), 1e-6) << count;
  }
}

TEST_P(CsrGraphs, AWeakLinkBetweenTanglesSetsTheSecondEigenvalue) {
  for (const float weight : {1e-3F, 1e-20F}) {
    std::mt19937 generator(1);
    Graph graph(20000);
    add_tangle(graph, 0, 10000, generator);
    add_tangle(graph, 10000, 10000, generator);
    graph.link(0, 10000, weight);
    const EigenResult result =
        smallest_eigenpairs(context(), graph.pack(), Array<float, 2>({2, 20000}));
    EXPECT_TRUE(result.converged) << weight;
    // Each half has a volume of nearly 80,000.
    EXPECT_NEAR(result.eigenvalues[1], weight / 40000, 1e-10) << weight;
  }
}

TEST_P(CsrGraphs, SaysThatItCannotSolveALongChainFromALargeTangle) {
  std::mt19937 generator(1);
  Graph graph(30000);
  add_tangle(graph, 0, 20000, generator);
  add_chain(graph, 19999, 10001, 0);
  EXPECT_FALSE(smallest_eigenpairs(context(), graph.pack(), Array<float, 2>({3, 30000})).converged);
}

TEST_P(CsrGraphs, RandomOddGraphsAgreeWithADenseSolver) {
  std::mt19937 generator(1);
  for (int trial = 0; trial < 16; ++trial) {
    const auto draw = [&](int count) { return static_cast<int>(generator() % count); };
    const int nodes = 1 + draw(trial < 3 ? 6 : 150);
    Graph graph(nodes);
    // The graphs range from edgeless to dense, with loops, hubs and weights over several decades.
    for (int links = trial == 0 ? 0 : nodes * (1 << trial % 6) / 2; links > 0; --links)
      graph.link(draw(trial % 4 == 1 ? std::min(nodes, 2) : nodes), draw(nodes),
                 std::exp2(static_cast<float>(-draw(12))));
    const Index count = std::min(nodes, trial == 9 ? 35 : 1 + draw(12));
    const Array<float, 2> by_node({nodes, count});
    const EigenResult result = smallest_eigenpairs(
        context(), graph.pack(), {by_node.data(), {count, nodes}, {1, count}}, {.tolerance = 1e-3});

    const Eigen::MatrixXd weights = graph.dense();
    const Eigen::MatrixXd degrees = weights.rowwise().sum().asDiagonal();
    const Eigen::VectorXd exact =
        Eigen::GeneralizedSelfAdjointEigenSolver<Eigen::MatrixXd>(degrees - weights, degrees)
            .eigenvalues();
    EXPECT_TRUE(result.converged) << trial;
    EXPECT_THAT(result.eigenvalues,
                Pointwise(DoubleNear(1e-4), std::vector(exact.data(), exact.data() + count)))
        << trial;
    const Eigen::MatrixXd vectors =
        Eigen::Map<Eigen::MatrixXf>(by_node.data(), count, nodes).cast<double>();
    EXPECT_TRUE((vectors * degrees * vectors.transpose()).isIdentity(1e-3)) << trial;
    EXPECT_LT((vectors * (degrees - weights) * vectors.transpose() -
               Eigen::MatrixXd(exact.head(count).asDiagonal()))
                  .cwiseAbs()
                  .maxCoeff(),
              1e-3)
        << trial;
  }
}

TEST_P(CsrGraphs, ABadRowIsNamed) {
  Graph path(4);
  for (int node = 0; node < 3; ++node) path.link(node, node + 1);
  const Array<float, 2> vectors({2, 4});
  const auto expect_refusal = [&](auto& list, int place, auto value, const char* words) {
    const CsrGraph graph = path.pack();
    list[place] = value;
    EXPECT_ERROR(InvalidArgument, words, smallest_eigenpairs(context(), graph, vectors));
  };
  expect_refusal(path.starts, 0, 1, "row 0, row_starts must ascend");
  expect_refusal(path.starts, 2, 99, "row 2, row_starts must ascend");
  expect_refusal(path.starts, 4, 5, "row 3, row_starts must ascend");
  expect_refusal(path.columns, 0, -1, "row 0, the columns");
  expect_refusal(path.columns, 2, 0, "row 1, the columns");
  expect_refusal(path.columns, 5, 4, "row 3, the columns");
  expect_refusal(path.weights, 1, NAN, "row 1, the weights");
  expect_refusal(path.weights, 1, -1.0F, "row 1, the weights");
  expect_refusal(path.weights, 1, 1.01F, "row 1, the matrix must be symmetric");
  expect_refusal(path.columns, 0, 3, "symmetric");
  EXPECT_ERROR(InvalidArgument, "row_starts has the shape 5",
               smallest_eigenpairs(context(), path.pack(), Array<float, 2>({2, 3})));
}

}  // namespace
}  // namespace damascene::test
