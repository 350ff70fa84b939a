// In float32 every vector whose eigenvalue is below about 1e-6 looks converged. The host finds out
// in float64 whether such eigenvalues belong to separate pieces, to nearly separate ones, or to a
// graph that is merely long, which it then solves anew.
#pragma once
#include "host_graph.hpp"

namespace damascene::detail {

/// Returns whether a converged result, for a graph with so many links, needs `settle_in_float64`.
bool has_tiny_eigenvalues(const EigenResult& result, Index links, double tolerance);

/// Improves `result` and `vectors` [pair][node], which lie in host memory and are D-orthonormal.
/// `next_value` estimates the first eigenvalue that is not wanted.
void settle_in_float64(const HostGraph& graph, Index links, double next_value,
                       const EigenOptions& options, EigenResult& result, View<float, 2> vectors);

}  // namespace damascene::detail
