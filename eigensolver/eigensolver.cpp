#include <damascene/eigensolver.hpp>

#include <limits>

#include "block_ops.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"
#include "csr.hpp"
#include "eigensolver/for_images.hpp"
#include "lobpcg.hpp"
#include "tiny_eigenvalues.hpp"
#include "two_level.hpp"

namespace damascene {
namespace {

using namespace detail;

constexpr double most = std::numeric_limits<std::int32_t>::max();

template <class Operator, class Graph>
EigenResult solve(Context& context, const Graph& graph, View<float, 3> vectors,
                  const EigenOptions& options, Purpose purpose) {
  const Index wanted = vectors.shape(0);
  const auto nodes = static_cast<double>(vectors[0].size());
  require_range(eigensolver_stage, "the number of nodes", nodes, 1, most);
  require_range(eigensolver_stage, "the number of eigenpairs", static_cast<double>(wanted), 1,
                min(nodes, 256));
  require_range(eigensolver_stage, "tolerance", options.tolerance, 0, 1);
  require_range(eigensolver_stage, "max_iterations", options.max_iterations, 0, most);

  Operator op(context, graph);
  BlockSolution solution = lobpcg(context, op, wanted, options, purpose);
  const auto largest_entries =
      plane_maxima(context, {divide_up(wanted, block_step), vectors.shape(1), vectors.shape(2)},
                   ExtractVectors{solution.vectors, op.root_degrees(), vectors});
  for_each(context, vectors.shape(), FixSigns{largest_entries.data(), vectors});
  EigenResult& result = solution.result;
  if (purpose == Purpose::detector) return std::move(result);

  context.synchronize();
  const Index links = graph.weights.size();
  if (result.converged && has_tiny_eigenvalues(result, links, options.tolerance)) {
    const Array<float, 3> on_host = download(context, vectors);
    settle_in_float64(HostGraph(context, graph), links, solution.next_value, options, result,
                      {on_host.data(), {wanted, on_host[0].size()}});
    copy(context, on_host, vectors);
    context.synchronize();
  }
  return std::move(result);
}

EigenResult solve_on_grid(Context& context, const StencilGraph& graph, View<float, 3> vectors,
                          const EigenOptions& options, Purpose purpose) {
  StencilGraph staged = graph;
  const Staging staging(context, staged.weights, vectors);
  require_view(context, eigensolver_stage, "vectors", vectors);
  require_view(context, eigensolver_stage, "weights", staged.weights,
               {std::ssize(graph.offsets), vectors.shape(1), vectors.shape(2)});
  return solve<TwoLevelOperator>(context, staged, vectors, options, purpose);
}

}  // namespace

Index detail::stencil_solver_bytes(const Context& context, const Shape<2>& size, Index pairs,
                                   Index density) {
  return TwoLevelOperator::bytes(size, density, lobpcg_width(pairs)) +
         lobpcg_bytes(context, size[0] * size[1], pairs);
}

EigenResult detail::float32_eigenpairs(Context& context, const StencilGraph& graph,
                                       View<float, 3> vectors, const EigenOptions& options) {
  return solve_on_grid(context, graph, vectors, options, Purpose::detector);
}

EigenResult smallest_eigenpairs(Context& context, const StencilGraph& graph, View<float, 3> vectors,
                                const EigenOptions& options) {
  return solve_on_grid(context, graph, vectors, options, Purpose::stage);
}

EigenResult smallest_eigenpairs(Context& context, const CsrGraph& graph, View<float, 2> vectors,
                                const EigenOptions& options) {
  CsrGraph staged = graph;
  const Staging staging(context, staged.row_starts, staged.columns, staged.weights, vectors);
  const auto [wanted, nodes] = vectors.shape();
  require_view(context, eigensolver_stage, "vectors", vectors);
  require_view(context, eigensolver_stage, "row_starts", staged.row_starts, {nodes + 1});
  require_shape(eigensolver_stage, "weights", staged.weights.shape(), staged.columns.shape());
  if (!staged.columns.empty()) {
    require_view(context, eigensolver_stage, "columns", staged.columns);
    require_view(context, eigensolver_stage, "weights", staged.weights);
  }
  require_range(eigensolver_stage, "the number of links",
                static_cast<double>(staged.columns.size()), 0, most - static_cast<double>(nodes));
  const View<float, 3> rows(vectors.data(), {wanted, 1, nodes},
                            {vectors.stride(0), 0, vectors.stride(1)}, vectors.memory());
  return solve<CsrOperator>(context, staged, rows, options, Purpose::stage);
}

}  // namespace damascene
