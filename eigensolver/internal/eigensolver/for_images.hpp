#pragma once
#include <damascene/eigensolver.hpp>

namespace damascene::detail {

/// Works like `smallest_eigenpairs`, but takes eigenvalues below 1e-6 as float32 gives them. Those
/// belong to an image's closed regions, whose contours show in any mixture of their vectors.
EigenResult float32_eigenpairs(Context& context, const StencilGraph& graph, View<float, 3> vectors,
                               const EigenOptions& options);

/// At this `density` every pixel may be cut off from its neighbours, so no graph needs more.
inline constexpr Index greatest_density = 1000;

/// Returns the workspace of `float32_eigenpairs` for a stencil graph on a grid of this size. The
/// coarse graph grows with the number of contours, so `density` says how many times denser they lie
/// than in a photograph at full scale.
Index stencil_solver_bytes(const Context& context, const Shape<2>& size, Index pairs,
                           Index density);

}  // namespace damascene::detail
