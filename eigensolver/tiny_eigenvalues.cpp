#include "tiny_eigenvalues.hpp"

#include <algorithm>
#include <optional>

#include <Eigen/QR>

#include "core/interruption.hpp"
#include "lobpcg.hpp"
#include "shifted_inverse.hpp"

namespace damascene::detail {
namespace {

/// An eigenvalue is resolved if its residual is at most this fraction of it.
constexpr double resolving_fraction = 0.05;
/// Nearly separate pieces have eigenvalues as small as their links, and are accepted to this error.
constexpr double least_error = 1e-9;
constexpr double least_float64_residual = 1e-13;
/// This keeps the Laplacian positive definite in spite of rounding.
constexpr double shift = 1e-12;
/// One core takes about ten seconds for this many operations.
constexpr double most_operations = 4e10;
constexpr double usual_iterations = 6;

struct Pairs {
  Vector values;
  Matrix vectors;
  Vector residuals;
};

/// Returns the Ritz pairs within the span of `block`.
Pairs pairs_within(const HostGraph& graph, const Matrix& block) {
  const Matrix basis =
      block.householderQr().householderQ() * Matrix::Identity(block.rows(), block.cols());
  const Matrix products = graph.apply(basis);
  const Matrix reduced = basis.transpose() * products;
  const auto [values, rotation] = small_eigenpairs((reduced + reduced.transpose()) / 2);
  Pairs pairs{values.cwiseMax(0), basis * rotation, {}};
  pairs.residuals = (products * rotation - pairs.vectors * values.asDiagonal()).colwise().norm();
  return pairs;
}

/// Returns random vectors that are constant on each group of nodes, before the normalisation.
Matrix random_block(const HostGraph& graph, Index columns, std::uint64_t seed,
                    const std::function<Index(Index)>& group_of) {
  return Matrix::NullaryExpr(graph.nodes(), columns, [&](Index node, Index column) {
    return graph.root_degrees()(node) *
           (random_unit(seed, group_of(node) * columns + column) - 0.5);
  });
}

/// Runs inverse subspace iteration, until each residual is small beside its own eigenvalue.
std::optional<Pairs> solve_by_factors(const HostGraph& graph, Index wanted,
                                      const EigenOptions& options) {
  const Index width = min(2 * wanted + 4, graph.nodes());
  const double columns = usual_iterations * static_cast<double>(width);
  const double left = most_operations - 10 * columns * static_cast<double>(graph.nodes() * width);
  const Solver solve = left > 0 ? shifted_inverse(graph, shift, columns, left) : Solver();
  if (!solve) return {};
  Pairs pairs{{}, random_block(graph, width, options.seed, std::identity()), {}};
  for (int iteration = 0; iteration < 5 * usual_iterations; ++iteration) {
    Interruptible::poll();
    pairs = pairs_within(graph, solve(pairs.vectors));
    const Vector bounds = (options.tolerance * pairs.values).cwiseMax(least_float64_residual);
    if ((pairs.residuals.array() <= bounds.array()).head(wanted).all()) return pairs;
  }
  return {};
}

/// An eigenvalue is off by at most its squared residual over the gap to those beyond the block.
bool is_accurate(const Pairs& pairs, double next_value, double tolerance) {
  const auto gaps = next_value - pairs.values.array();
  const auto errors = (tolerance * pairs.values.array()).max(least_error);
  return (gaps > 0 && pairs.residuals.array().square() <= errors * gaps).all();
}

bool is_resolved(const EigenResult& result, double tolerance) {
  return std::ranges::max(result.residuals) <=
         max(tolerance, resolving_fraction) * result.eigenvalues.back();
}

}  // namespace

bool has_tiny_eigenvalues(const EigenResult& result, Index links, double tolerance) {
  if (!is_resolved(result, tolerance)) return true;
  return links <= most_factored_links && result.eigenvalues.size() > 1 &&
         result.eigenvalues[1] < least_float32_residual;
}

void settle_in_float64(const HostGraph& graph, Index links, double next_value,
                       const EigenOptions& options, EigenResult& result, View<float, 2> vectors) {
  const Index wanted = vectors.shape(0);
  const bool resolved = is_resolved(result, options.tolerance);
  const std::vector<std::int32_t> pieces = graph.pieces();
  const Index zeros = min(Index{std::ranges::max(pieces)} + 1, wanted);
  std::fill_n(result.eigenvalues.begin(), zeros, 0.0);
  if (resolved && zeros < wanted && result.eigenvalues[zeros] >= least_float32_residual) return;

  Eigen::Map<Eigen::MatrixXf> columns(vectors.data(), graph.nodes(), wanted);
  Pairs pairs = pairs_within(
      graph, zeros == wanted ? random_block(graph, wanted, options.seed,
                                            [&](Index node) { return pieces[node]; })
                             : Matrix(graph.root_degrees().asDiagonal() * columns.cast<double>()));
  if (zeros < wanted && !is_accurate(pairs, next_value, options.tolerance)) {
    std::optional<Pairs> solved;
    if (links <= most_factored_links) solved = solve_by_factors(graph, wanted, options);
    result.converged = solved || resolved;
    if (!solved) return;
    pairs = std::move(*solved);
  }
  for (Index pair = 0; pair < wanted; ++pair) {
    result.eigenvalues[pair] = pair < zeros ? 0 : pairs.values(pair);
    result.residuals[pair] = pairs.residuals(pair);
    auto column = columns.col(pair);
    column = pairs.vectors.col(pair).cwiseQuotient(graph.root_degrees()).cast<float>();
    if (column.maxCoeff() < -column.minCoeff()) column = -column;
  }
}

}  // namespace damascene::detail
