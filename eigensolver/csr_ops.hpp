#pragma once
#include <damascene/eigensolver.hpp>

#include "core/launch_plan.hpp"
#include "sparse.hpp"

namespace damascene::detail {

/// Each field is one more than the last node with that fault, or 0 if no node has it.
struct CsrFaults {
  std::uint64_t row_start, column, weight, symmetry;
};

struct SumCsrDegrees {
  static constexpr KernelName name{"eigensolver", "sum_csr_degrees"};
  CsrGraph graph;
  View<float, 1> root_degrees;
  View<float, 1> added_loops;  ///< A node without any weight gets a self-loop of weight 1.
  CsrFaults* faults;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index node) const {
    const Index first = graph.row_starts(node);
    const Index end = graph.row_starts(node + 1);
    const Index links = graph.columns.size();
    if (first < 0 || first > end || end > links || (node == 0 && first != 0) ||
        (node + 1 == root_degrees.size() && end != links)) {
      return atomic_max(faults->row_start, node + 1);
    }
    double degree = 0;
    for (Index link = first, before = -1; link < end; before = graph.columns(link++)) {
      const float weight = graph.weights(link);
      if (graph.columns(link) <= before || graph.columns(link) >= root_degrees.size())
        atomic_max(faults->column, node + 1);
      if (!(weight >= 0 && weight <= largest_weight)) atomic_max(faults->weight, node + 1);
      degree += weight;
    }
    root_degrees(node) = degree > 0 ? static_cast<float>(sqrt(degree)) : 1.0F;
    added_loops(node) = degree > 0 ? 0.0F : 1.0F;
  }
};

/// `NormaliseCsr` writes D^-1/2 W D^-1/2. Each row begins with its added self-loop, which may be 0.
struct NormaliseCsr {
  static constexpr KernelName name{"eigensolver", "normalise_csr"};
  CsrGraph graph;
  View<const float, 1> root_degrees;
  View<const float, 1> added_loops;
  SparseView matrix;
  CsrFaults* faults;

  DAMASCENE_PORTABLE float weight_between(Index row, Index column) const {
    Index low = graph.row_starts(row);
    for (Index high = graph.row_starts(row + 1); low < high;) {
      const Index middle = (low + high) / 2;
      if (graph.columns(middle) == column) return graph.weights(middle);
      if (graph.columns(middle) < column) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return 0;
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index node) const {
    const Index first = graph.row_starts(node);
    const Index end = graph.row_starts(node + 1);
    matrix.rows[node] = {static_cast<std::uint32_t>(first + node),
                         static_cast<std::uint32_t>(end - first + 1)};
    matrix.entries[first + node] = {static_cast<std::int32_t>(node), added_loops(node)};
    for (Index link = first; link < end; ++link) {
      const std::int32_t other = graph.columns(link);
      const float weight = graph.weights(link);
      if (fabsf(weight - weight_between(other, node)) > 1e-4F * weight)
        atomic_max(faults->symmetry, node + 1);
      matrix.entries[link + node + 1] = {other, weight / root_degrees(node) / root_degrees(other)};
    }
  }
};

/// `SparseProduct` serves the few products outside the polynomials, which have tuned kernels.
struct SparseProduct {
  static constexpr KernelName name{"eigensolver", "sparse_product"};
  SparseView matrix;
  Product product;

  static DAMASCENE_PORTABLE float load(const float* place) { return *place; }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index node, Index column) const {
    const SparseRow row = matrix.rows[node];
    const auto x_at = [&](Index other) { return product.x[other * product.width + column]; };
    double links = 0;  // The sum is a double because a hub may have thousands of links.
    for (std::uint32_t entry = row.first; entry < row.first + row.count; ++entry)
      links += matrix.entries[entry].weight * x_at(matrix.entries[entry].node);
    product.out[node * product.width + column] = product.result<SparseProduct>(
        node, static_cast<int>(column), x_at(node), static_cast<float>(x_at(node) - links));
  }
};

}  // namespace damascene::detail
