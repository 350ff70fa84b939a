#pragma once
#include <functional>

#include "host_graph.hpp"

namespace damascene::detail {

/// The factors of a graph with more links than this would take too long to plan.
inline constexpr Index most_factored_links = 8'000'000;

using Solver = std::function<Matrix(const Matrix&)>;

/// Returns a function that multiplies by the inverse of the normalised Laplacian plus `shift`, from
/// its Cholesky factors. It is null if they would take more than `most_operations`, together with
/// their use on so many `columns`.
Solver shifted_inverse(const HostGraph& graph, double shift, double columns,
                       double most_operations);

}  // namespace damascene::detail
