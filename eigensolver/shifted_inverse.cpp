#include "shifted_inverse.hpp"

#include <memory>

#include <Eigen/SparseCholesky>

namespace damascene::detail {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

Sparse shifted_laplacian(const HostGraph& graph, double shift) {
  const Vector& roots = graph.root_degrees();
  Vector diagonal = Vector::Constant(graph.nodes(), shift);
  std::vector<Eigen::Triplet<double>> entries;
  graph.for_each_link([&](Index a, Index b, double weight) {
    if (a == b) return;
    diagonal(a) += weight / roots(a) / roots(a);
    diagonal(b) += weight / roots(b) / roots(b);
    entries.emplace_back(std::min(a, b), std::max(a, b), -weight / roots(a) / roots(b));
  });
  for (Index node = 0; node < graph.nodes(); ++node)
    entries.emplace_back(node, node, diagonal(node));
  Sparse upper(graph.nodes(), graph.nodes());
  upper.setFromTriplets(entries.begin(), entries.end());
  return upper;
}

/// Counts along the elimination tree, and stops early, since a graph without small cuts has factors
/// that are nearly dense.
bool is_affordable(const Sparse& upper, double columns, double operations_left) {
  std::vector<Index> parents(upper.rows(), -1);
  std::vector<Index> last_rows(upper.rows());
  std::vector<double> counts(upper.rows());
  for (Index row = 0; row < upper.rows() && operations_left > 0; ++row) {
    last_rows[row] = row;
    for (Sparse::InnerIterator entry(upper, row); entry; ++entry) {
      for (Index node = entry.index(); last_rows[node] != row; node = parents[node]) {
        if (parents[node] < 0) parents[node] = row;
        last_rows[node] = row;
        operations_left -= 2 * ++counts[node] + 4 * columns;
      }
    }
  }
  return operations_left > 0;
}

}  // namespace

Solver shifted_inverse(const HostGraph& graph, double shift, double columns,
                       double most_operations) {
  const Sparse upper = shifted_laplacian(graph, shift);
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::AMDOrdering<int>()(upper.selfadjointView<Eigen::Upper>(), order);
  const Eigen::PermutationMatrix<Eigen::Dynamic> places = order.inverse();
  Sparse ordered(upper.rows(), upper.cols());
  ordered.selfadjointView<Eigen::Upper>() = upper.selfadjointView<Eigen::Upper>().twistedBy(places);
  if (!is_affordable(ordered, columns, most_operations)) return {};

  using Factors = Eigen::SimplicialLDLT<Sparse, Eigen::Upper, Eigen::NaturalOrdering<int>>;
  return [factors = std::make_shared<const Factors>(ordered), order,
          places](const Matrix& block) -> Matrix { return order * factors->solve(places * block); };
}

}  // namespace damascene::detail
