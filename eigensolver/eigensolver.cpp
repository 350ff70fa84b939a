#include <damascene/eigensolver.hpp>

#include <limits>

#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "eigensolver/block_ops.hpp"
#include "eigensolver/lobpcg.hpp"

namespace damascene {

EigenResult smallest_eigenpairs(Context& context, const StencilGraph& graph, View<float, 3> vectors,
                                const EigenOptions& options) {
  using namespace detail;
  constexpr const char* stage = "eigensolver";
  constexpr double most = std::numeric_limits<std::int32_t>::max();
  const auto [wanted, height, width] = vectors.shape();
  require_view(context, stage, "vectors", vectors);
  require_view(context, stage, "weights", graph.weights,
               {std::ssize(graph.offsets), height, width});
  const auto pixels = static_cast<double>(height * width);
  require_range(stage, "the number of pixels", pixels, 1, most);
  require_range(stage, "the number of eigenpairs", static_cast<double>(wanted), 1,
                smaller(pixels, 256));
  require_range(stage, "tolerance", options.tolerance, 0, 1);
  require_range(stage, "max_iterations", options.max_iterations, 0, most);

  TwoLevelOperator op(context, graph);
  BlockSolution solution = lobpcg(context, op, wanted, options);
  const auto largest_entries =
      plane_maxima(context, vectors.shape(),
                   ExtractVectors{solution.vectors, op.fine().root_degrees(), vectors});
  for_each(context, vectors.shape(), FixSigns{largest_entries.data(), vectors});
  return std::move(solution.result);
}

}  // namespace damascene
