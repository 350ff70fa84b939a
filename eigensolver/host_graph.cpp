#include "host_graph.hpp"

#include "core/context_state.hpp"
#include "core/disjoint_sets.hpp"

namespace damascene::detail {

HostGraph::HostGraph(Context& context, const StencilGraph& graph) {
  links_ = [offsets = graph.offsets, size = graph.weights[0].shape(),
            weights = download_vector(context, graph.weights)](const Visitor& visit) {
    const float* weight = weights.data();
    const auto [height, width] = size;
    for (const auto& [dy, dx] : offsets) {
      for (Index y = 0; y < height; ++y) {
        for (Index x = 0; x < width; ++x, ++weight) {
          if (within(y + dy, height) && within(x + dx, width) && *weight > 0)
            visit(y * width + x, (y + dy) * width + x + dx, *weight);
        }
      }
    }
  };
  sum_degrees(graph.weights.shape(1) * graph.weights.shape(2), graph.self_weight);
}

HostGraph::HostGraph(Context& context, const CsrGraph& graph) {
  links_ = [starts = download_vector(context, graph.row_starts),
            columns = download_vector(context, graph.columns),
            weights = download_vector(context, graph.weights)](const Visitor& visit) {
    for (Index row = 0; row + 1 < std::ssize(starts); ++row) {
      for (Index link = starts[row]; link < starts[row + 1]; ++link) {
        // The other half comes with the entry across the diagonal.
        if (weights[link] > 0) visit(row, columns[link], 0.5 * weights[link]);
      }
    }
  };
  sum_degrees(graph.row_starts.size() - 1, 0);
}

void HostGraph::sum_degrees(Index nodes, double self_weight) {
  Vector degrees = Vector::Constant(nodes, self_weight);
  for_each_link([&](Index a, Index b, double weight) {
    degrees(a) += weight;
    degrees(b) += weight;
  });
  root_degrees_ = (degrees.array() > 0).select(degrees.cwiseSqrt(), 1);
}

std::vector<std::int32_t> HostGraph::pieces() const {
  DisjointSets sets(nodes());
  for_each_link([&](Index a, Index b, double /*weight*/) {
    sets.join(static_cast<std::int32_t>(a), static_cast<std::int32_t>(b));
  });
  return sets.numbered();
}

Matrix HostGraph::apply(const Matrix& block) const {
  const Vector inverse_roots = root_degrees_.cwiseInverse();
  const Matrix by_node = block.transpose() * inverse_roots.asDiagonal();
  Matrix flows = Matrix::Zero(by_node.rows(), by_node.cols());
  for_each_link([&](Index a, Index b, double weight) {
    flows.col(a) += weight * (by_node.col(a) - by_node.col(b));
    flows.col(b) += weight * (by_node.col(b) - by_node.col(a));
  });
  return inverse_roots.asDiagonal() * flows.transpose();
}

}  // namespace damascene::detail
